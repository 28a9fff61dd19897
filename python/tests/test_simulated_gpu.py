"""The CUDA path, in a process whose libcuda.so.1 is the simulator."""

from pathlib import Path

import softmax_mlir as sm
from support import ROOT, run_python


def test_device_arrays(tmp_path):
    driver = tmp_path / "libcuda.so.1"
    driver.symlink_to(Path(sm._native.__file__).parent / "lib/libsoftmax-cuda-sim.so")
    run_python(
        *("-m", "pytest", "-q", "-p", "no:cacheprovider", Path(__file__).with_name("simulated.py")),
        *("-o", f"pythonpath={ROOT / 'test/CudaSim/Inputs'}"),
        LD_LIBRARY_PATH=str(tmp_path),
        LIBRARY_UNDER_TEST=str(driver),
    )
