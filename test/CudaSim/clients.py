# What an ordinary client of the driver calls, and that the manual lists just what there is.
# RUN: llvm-nm --dynamic --defined-only --just-symbol-name %lib/libsoftmax-cuda-sim.so > %t.names
# RUN: %python %s %t.names %root/docs/simulator.md %t.ptx

import ctypes
import re
import sys
from pathlib import Path

import numpy as np
from driver import call, download, fails, function, get, launch, upload, wrap

exported, manual, ptx = map(Path, sys.argv[1:])
section = manual.read_text().split("## Entry points")[1].split("\n## ")[0]
listed = re.findall(r"`(cu\w+)`", "".join(re.findall(r"^\|.*", section, re.MULTILINE)))
assert sorted(listed) == sorted(exported.read_text().split())

call("cuInit", 0)
first = get("cuCtxCreate_v2", 0, 0)
assert get("cuCtxGetCurrent") == first
ptx.write_text(wrap("ld.u32 %r0, [%buffer]; add.u32 %r0, %r0, 1; st.u32 [%buffer], %r0;"))
from_text = function(get("cuModuleLoadData", ptx.read_bytes()), "k")
from_file = function(get("cuModuleLoad", bytes(ptx)), "k")
with fails("FILE_NOT_FOUND"):
    get("cuModuleLoad", bytes(ptx) + b".absent")

words, stream = get("cuMemAlloc_v2", 16), get("cuStreamCreate", 0)
call("cuMemsetD8_v2", words, 7, 16)
call("cuMemsetD16_v2", words + 4, 0x0102, 1)
call("cuMemsetD32Async", words + 8, 9, 2, stream)
launch(from_text, words, block=1)
launch(from_file, words + 12, block=1)
assert list(download(words, 4, np.uint32)) == [0x07070708, 0x07070102, 9, 10]
with fails("INVALID_VALUE", "out of bounds"):
    call("cuMemsetD32_v2", words, 0, 5)
with fails("INVALID_VALUE", "cannot fill"):
    call("cuMemsetD32_v2", words + 2, 0, 1)

pinned, event = get("cuMemAllocHost_v2", 4), get("cuEventCreate", 0)
call("cuMemcpyDtoD_v2", words, words + 12, 4)
call("cuEventRecord", event, 0)
call("cuStreamWaitEvent", stream, event, 0)
call("cuMemcpyDtoHAsync_v2", pinned, words, 4, stream)
call("cuEventQuery", event)
call("cuStreamQuery", stream)
assert ctypes.c_uint32.from_address(pinned).value == 10
call("cuMemFreeHost", pinned)
with fails("INVALID_VALUE", "not from cuMemAllocHost"):
    call("cuMemFreeHost", pinned)


def count_used_bytes():
    total = ctypes.c_uint64()
    available = get("cuMemGetInfo_v2", ctypes.byref(total))
    assert total.value == get("cuDeviceTotalMem_v2", 0) == 80 << 30
    return total.value - available


# A context has its own handles, and takes its memory with it.
second = get("cuCtxCreate_v4", None, 0, 0)
upload(np.zeros(100, np.uint8))
assert count_used_bytes() == 116
with fails("INVALID_HANDLE", "function of this context"):
    launch(from_text, words, block=1)
with fails("INVALID_HANDLE", "stream of this context"):
    call("cuStreamSynchronize", stream)
call("cuCtxDestroy_v2", second)
assert get("cuCtxGetCurrent") == first and count_used_bytes() == 16
with fails("INVALID_CONTEXT", "not a context"):
    call("cuCtxPushCurrent_v2", second)
call("cuCtxPushCurrent_v2", first)
call("cuCtxDestroy_v2", first)
with fails("CONTEXT_IS_DESTROYED"):
    get("cuMemAlloc_v2", 4)
