"""Run by test_simulator.py. Triton's kernels are right on cards, so they judge the simulator."""

import re

import driver
import numpy as np
import pytest
import triton
import triton.language as tl
from matrices import check_attention, check_product
from triton_attention import POINTERS, Tiles, compile_attention, compile_for_sm_80

MAX_DYNAMIC_SHARED_SIZE = 8


@triton.jit
def multiply(a, b, c, depth, ROWS: tl.constexpr, COLUMNS: tl.constexpr, STEP: tl.constexpr):
    """The grid covers c exactly. `depth` counts sixteens."""
    depth *= 16
    width = tl.num_programs(0) * COLUMNS
    row = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for first in range(0, depth, STEP):
        k = first + tl.arange(0, STEP)
        left = tl.load(a + row * depth + k[None, :], mask=k[None, :] < depth, other=0.0)
        right = tl.load(b + k[:, None] * width + column, mask=k[:, None] < depth, other=0.0)
        sums = tl.dot(left, right, sums)
    tl.store(c + row * width + column, sums)


@pytest.fixture(autouse=True, scope="module")
def context():
    driver.start()


def prepare(ptx, shared, tiles, grid, *scalars):
    """Gives a function that launches the kernel on its pointers."""
    for instruction in ("cp.async.cg", "ldmatrix", ".trans", "mma.sync.aligned.m16n8k16"):
        assert instruction in ptx
    kernel = driver.function(driver.load(ptx), re.search(r"\.entry (\w+)", ptx)[1])
    driver.call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_SIZE, shared)
    shape = {"grid": (*grid, 1), "block": 32 * tiles.warps, "shared": shared}
    # The last two are scratch buffers that these kernels do not use.
    return lambda *pointers: driver.launch(kernel, *pointers, *scalars, 0, 0, **shape)


@pytest.mark.parametrize("element", POINTERS)
def test_product(element):
    tiles, rows, depth, columns = Tiles(64, 64, 4, 3), 128, 208, 192
    types = [POINTERS[element]] * 2 + ["*fp32", "i32"]
    ptx, shared = compile_for_sm_80(multiply, types, {"ROWS": 64, "COLUMNS": 64, "STEP": 32}, tiles)
    grid = columns // 64, rows // 64
    for chip in (80, 90):
        driver.call("cudaSimSetChip", chip)
        check_product(prepare(ptx, shared, tiles, grid, depth // 16), element, rows, depth, columns)

    hasty = re.sub(r"cp\.async\.wait_group\s+[1-9];", "cp.async.wait_group 9;", ptx)
    with driver.fails("LAUNCH_FAILED", "no wait"):
        check_product(
            prepare(hasty, shared, tiles, grid, depth // 16), element, rows, depth, columns
        )


@pytest.mark.parametrize(("element", "depth", "causal"), [("f16", 64, False), ("bf16", 128, True)])
def test_attention(element, depth, causal):
    tiles, heads, length = Tiles(64, 32, 4, 3), 2, 203
    ptx, shared = compile_attention(element, depth, causal, tiles)
    scalars = length, int(np.float32(depth**-0.5).view(np.uint32))
    run = prepare(ptx, shared, tiles, (triton.cdiv(length, tiles.queries), heads), *scalars)
    before = driver.read_counters()
    check_attention(run, element, (heads, length, depth), causal)
    # Triton swizzles shared memory so that a card meets none.
    assert (driver.read_counters() - before)["bank_conflicts"] == 0
