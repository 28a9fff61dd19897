"""The simulator's tensor cores, on Triton's kernels. The driver's state needs its own process."""

from pathlib import Path

import softmax_mlir as sm
from support import run_python


def test_triton_kernels(tmp_path):
    run_python(
        *("-m", "pytest", "-q", "-p", "no:cacheprovider"),
        Path(__file__).with_name("triton_kernels.py"),
        LIBRARY_UNDER_TEST=str(Path(sm._native.__file__).parent / "lib/libsoftmax-cuda-sim.so"),
        TRITON_CACHE_DIR=str(tmp_path),
    )
