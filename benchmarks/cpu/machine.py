"""The host: what it is, and how fast it can copy and multiply."""

from __future__ import annotations

import ctypes
import functools
import os
import subprocess
import tempfile
from pathlib import Path

import torch

from .timing import Call

# In the order of `Method` in limits.c.
COPIES = ("memcpy", "cached stores", "streaming stores")


def count_cores() -> int:
    return len(os.sched_getaffinity(0))


def largest_cache_bytes() -> int:
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return 1024 * max(int(size.read_text().strip().removesuffix("K")) for size in sizes)


def describe() -> str:
    listing = subprocess.check_output(["lscpu"], text=True, env={**os.environ, "LC_ALL": "C"})
    model = listing.partition("Model name:")[2].partition("\n")[0].strip()
    vectors = torch.backends.cpu.get_cpu_capability()
    return f"{model}, {vectors}, {count_cores()} cores, {largest_cache_bytes() >> 20} MiB of cache"


def others_cpu_seconds() -> float:
    """A clock of the time that other processes and virtual machines have had on the cores."""
    ticks = Path("/proc/stat").read_text().split()[1:9]
    user, nice, system, _, _, _, _, stolen = map(int, ticks)
    return (user + nice + system + stolen) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def keep_freed_memory() -> None:
    """Spares the peers' temporaries a page fault on every call, as a caching allocator would."""
    trim_threshold, mmap_max = -1, -4  # From malloc.h.
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


@functools.cache
def _limits() -> ctypes.CDLL:
    source = Path(__file__).with_name("limits.c")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/limits.so"
        flags = ["-O2", "-march=native", "-shared", "-fPIC", "-lpthreadpool"]
        subprocess.run(["clang-22", source, *flags, "-o", path], check=True)
        library = ctypes.CDLL(path)
    library.setThreads.argtypes = [ctypes.c_size_t]
    library.copy.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    library.multiplyAndAdd.restype = ctypes.c_double
    return library


def set_threads(threads: int) -> None:
    _limits().setThreads(threads)


def copy(x: torch.Tensor, y: torch.Tensor, method: str) -> Call:
    arguments = y.data_ptr(), x.data_ptr(), x.nbytes, COPIES.index(method)
    call = functools.partial(_limits().copy, *arguments)
    y.zero_()
    call()
    if not torch.equal(x, y):
        raise RuntimeError(f"the copy by {method} is wrong")
    return call


def multiply_and_add() -> float:
    """Runs FMAs on every thread, and gives the number of floating-point operations done."""
    return float(_limits().multiplyAndAdd())
