# Tensor-core kernels from NVIDIA's compiler: right ones against NumPy, and each planted fault.
# REQUIRES: nvcc
# RUN: nvcc -ptx -arch=sm_80 %S/Inputs/matrix_kernels.cu -o %t.ptx
# RUN: %python %s %t.ptx

import sys
from pathlib import Path

from driver import call, fails, function, launch, load, read_counters, start
from matrices import check_attention, check_product

start()
module = load(Path(sys.argv[1]).read_text())
ROWS, DEPTH, COLUMNS = 64, 160, 96
HEADS, LENGTH = 2, 96


def product(name, element="f16"):
    def run(*pointers):
        grid = (COLUMNS // 32, ROWS // 32, 1)
        launch(function(module, name), *pointers, DEPTH, COLUMNS, grid=grid, block=64)

    check_product(run, element, ROWS, DEPTH, COLUMNS)


def attention(name, element):
    def run(*pointers):
        launch(function(module, name), *pointers, LENGTH, grid=(LENGTH // 32, HEADS, 1), block=64)

    check_attention(run, element, (HEADS, LENGTH, 32), causal=True)


for chip in (80, 90):
    call("cudaSimSetChip", chip)
    for element in ("f16", "bf16"):
        product(f"product{element.upper()}", element)
        attention(f"attention{element.upper()}", element)

before = read_counters()
product("productF16")
counts = read_counters() - before
assert counts["instructions.matrix"] == ROWS * DEPTH * COLUMNS // (16 * 8 * 16), counts
# Each block reads a strip of each factor, in whole sectors.
strips = 2 * (ROWS // 32) * (COLUMNS // 32)
assert counts["global_bytes_read"] == 32 * counts["sectors_read"] == strips * 32 * DEPTH * 2, counts

with fails("LAUNCH_FAILED", "ldmatrix.*no wait with a barrier after it"):
    product("noWait")
with fails("LAUNCH_FAILED", "ldmatrix.*no wait with a barrier after it"):
    product("noBarrier")
with fails("LAUNCH_FAILED", "shared-memory race"):
    product("noBarrierBeforeRefill")
with fails("LAUNCH_FAILED", "mma.*divergent matrix instruction"):
    product("divergentProduct")
