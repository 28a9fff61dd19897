# Kernels from NVIDIA's compiler: right ones against NumPy, and each planted fault.
# REQUIRES: nvcc
# RUN: nvcc -ptx -arch=sm_90 %S/Inputs/kernels.cu -o %t.ptx
# RUN: %python %s %t.ptx

import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
from driver import counters, download, fails, function, launch, load, start, upload

start()
module = load(Path(sys.argv[1]).read_text())
random = np.random.default_rng(0)


def run(name, x, *args, **shape):
    y = upload(np.zeros_like(x))
    launch(function(module, name), upload(x), y, *args, **shape)
    return download(y, x.shape, x.dtype)


def run_softmax(name, x):
    return run(name, x, x.shape[1], grid=x.shape[0], block=128)


def softmax(x):
    e = np.exp(x.astype(np.float64))
    return e / e.sum(axis=1, keepdims=True)


def from_bf16(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)


scores = random.standard_normal((5, 1001), np.float32)
before = counters()
np.testing.assert_allclose(run_softmax("softmaxF32", scores), softmax(scores), rtol=2e-6)
assert list(counters() - before) == [1, 3 * scores.nbytes, scores.nbytes]

half = scores.astype(np.float16)
np.testing.assert_allclose(run_softmax("softmaxF16", half), softmax(half), rtol=2**-11, atol=2**-25)
bf16 = (scores.view(np.uint32) >> 16).astype(np.uint16)
result = from_bf16(run_softmax("softmaxBF16", bf16))
np.testing.assert_allclose(result, softmax(from_bf16(bf16)), rtol=2**-8)

with fails("ILLEGAL_ADDRESS", r"overrun, block \(4,0,0\) thread \(105,0,0\).*offset 20020"):
    run_softmax("overrun", scores)
with fails("LAUNCH_FAILED", "uninitialised read"):
    run_softmax("uninitialised", scores)
with fails("LAUNCH_FAILED", "divergent barrier"):
    run_softmax("divergentBarrier", scores)
with fails("LAUNCH_FAILED", "divergent shuffle"):
    run_softmax("divergentShuffle", scores)

tile = random.standard_normal((100, 4), np.float32)
assert (run("reverseTile", tile, block=100, shared=1600) == tile[::-1]).all()
with fails("ILLEGAL_ADDRESS", r"out of bounds of tile \(1599 bytes\)"):
    run("reverseTile", tile, block=100, shared=1599)
with fails("MISALIGNED_ADDRESS", "16 bytes"):
    run("misaligned", tile, block=99, shared=1600)
with fails("LAUNCH_FAILED", "shared-memory race"):
    run("noBarrier", tile, block=32, shared=1600)

numbers = random.integers(-1000, 1000, (3, 4), np.int32)
clusters = {"grid": 12, "block": 64, "cluster": 4}
assert (run("clusterSum", numbers, **clusters) == numbers.sum(axis=1, keepdims=True)).all()
with fails("LAUNCH_FAILED", "may not have started"):
    run("noStartBarrier", numbers, **{**clusters, "block": 1})
with fails("LAUNCH_FAILED", "may have exited"):
    run("noExitBarrier", numbers, **clusters)

rows = random.integers(-1000, 1000, (50, 24), np.int32)
pointer = upload(rows)
launch(function(module, "sortRows"), pointer, 24, block=50)
assert (download(pointer, rows.shape, np.int32) == np.sort(rows)).all()
with fails("ILLEGAL_ADDRESS", "local write of 4 bytes at offset 96"):
    launch(function(module, "sortRows"), pointer, 25, block=8)

x = np.linspace(-2, 700, 256)
pointer = upload(x)
launch(function(module, "softplus"), pointer, block=256)
# To 28 digits. The last bits of NumPy's own exp and log depend on the processor.
exact = [float((1 + Decimal(each).exp()).ln()) for each in x]
np.testing.assert_allclose(download(pointer, 256, np.float64), exact, rtol=1e-15)
