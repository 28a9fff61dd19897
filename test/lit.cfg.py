"""lit's view of the tests. `lit -Dlarge build/test` adds those that need 20 GiB of memory."""

import ctypes
import os
import shutil
from pathlib import Path

import lit.formats


def has_cuda_device():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return driver.cuInit(0) == driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


source, build = Path(config.source_root), Path(config.build_root)

config.name = "softmax"
config.test_format = lit.formats.ShTest()
config.excludes = ["Inputs", "lit.cfg.py", "harness.py", "reference.py", "programs.py", "gpu.py"]
config.excludes += ["drawn_calls.py", "drawn_kernels.py", "emulated.py"]
config.suffixes = [".mlir", ".test", ".py", ".c"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

includes = f"-I{source}/include -I{source}/runtime/include"
config.substitutions += [
    ("%python", config.python),
    ("%cxx", config.cxx),
    ("%cc", f"{config.cc} -Wall -Wextra -pedantic -Werror"),
    ("%libsoftmax", f"{includes} -L{build}/lib -Wl,-rpath,{build}/lib -lsoftmax -lm"),
    ("%libruntime", f"{includes} {build}/lib/libSoftmaxRuntime.a -lstdc++ -lm"),
    ("%bare_cc", config.cc.split()[0]),
    ("%cmake", config.cmake),
    ("%build", str(build)),
    ("%examples", str(source / "examples")),
    ("%root", str(source)),
    ("%llvm_tools", config.llvm_tools_dir),
    ("%lib", str(build / "lib")),
]

config.environment.update(
    {name: value for name, value in os.environ.items() if name.startswith(("SOFTMAX_", "CUDA_"))},
    PATH=os.pathsep.join([str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]),
    PYTHONPATH=str(source / "test" / "Integration"),
    PYTHONDONTWRITEBYTECODE="1",
    # Tests neither read nor write the user's own.
    SOFTMAX_CACHE_DIR="off",
    SOFTMAX_TUNING_FILE="off",
    # The shared LLVM is not instrumented, so it never lifts the poison that our inlined copies of
    # its allocators would lay.
    ASAN_OPTIONS="allow_user_poisoning=0:allocator_may_return_null=1",
)

config.available_features |= set(filter(shutil.which, ("nvcc", "ptxas", "qemu-aarch64", "bochs")))
if has_cuda_device():
    config.available_features.add("cuda")
    config.environment.setdefault("SOFTMAX_TEST_TARGETS", "cpu,cuda-sim,cuda")
if "large" in lit_config.params:
    config.available_features.add("large")
if "-fsanitize" in config.cxx:
    config.available_features.add("sanitizer")
