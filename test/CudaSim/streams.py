# Contexts, host threads, events, and stream capture.
# RUN: %python %s
#
# The library also serves under the real driver's name.
# RUN: rm -rf %t && mkdir %t && ln -s %lib/libsoftmax-cuda-sim.so %t/libcuda.so.1
# RUN: env LD_LIBRARY_PATH=%t LIBRARY_UNDER_TEST=libcuda.so.1 %python %s

from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_float, c_int, c_uint64

import numpy as np
from driver import call, download, fails, function, get, launch, load, start, upload, wrap

GLOBAL, THREAD_LOCAL, RELAXED = range(3)

with fails("NOT_INITIALIZED"):
    get("cuDeviceGetCount")
context = start()
assert get("cuCtxPopCurrent_v2") == context and get("cuCtxGetCurrent") == 0
with fails("INVALID_CONTEXT", "no current context"):
    get("cuMemAlloc_v2", 4)
call("cuCtxSetCurrent", context)

module = load(wrap("ld.u32 %r0, [%buffer]; add.u32 %r0, %r0, 1; st.u32 [%buffer], %r0;"))
increment = function(module, "k")


def count_to(limit):
    with fails("INVALID_CONTEXT"):
        launch(increment, 0)
    call("cuCtxPushCurrent_v2", context)
    own = upload(np.int32([0]))
    for _ in range(limit):
        launch(increment, own, block=1)
    result = download(own, 1, np.int32)[0]
    get("cuCtxPopCurrent_v2")
    return result


with ThreadPoolExecutor(2) as pool:
    assert list(pool.map(count_to, [300, 400])) == [300, 400]

stream = get("cuStreamCreate", 0)
counter = upload(np.int32([0]))
first, last = get("cuEventCreate", 0), get("cuEventCreate", 0)
call("cuEventRecord", first, stream)
with fails("INVALID_HANDLE", "no time"):
    get("cuEventElapsedTime", first, last)
call("cuEventRecord", last, stream)
assert get("cuEventElapsedTime", first, last, kind=c_float) > 0

memory_pool, threshold = get("cuDeviceGetDefaultMemPool", 0), c_uint64()
call("cuMemPoolSetAttribute", memory_pool, 4, byref(c_uint64(1 << 40)))
call("cuMemPoolGetAttribute", memory_pool, 4, byref(threshold))
assert threshold.value == 1 << 40


def end_capture():
    graph = c_uint64()
    call("cuStreamEndCapture", stream, byref(graph))
    return graph.value


def capture_status():
    status = c_int()
    call("cuStreamIsCapturing", stream, byref(status))
    return status.value


# Captured work runs at each launch of the graph, and not before.
call("cuStreamBeginCapture_v2", stream, GLOBAL)
workspace = get("cuMemAllocAsync", 4, stream)
call("cuMemcpyDtoDAsync_v2", workspace, counter, 4, stream)
launch(increment, workspace, block=1, stream=stream)
call("cuMemcpyDtoDAsync_v2", counter, workspace, 4, stream)
call("cuMemFreeAsync", workspace, stream)
assert capture_status() == 1
graph = end_capture()
executable = get("cuGraphInstantiateWithFlags", graph, 0)
call("cuGraphDestroy", graph)
for launches in range(3):
    assert download(counter, 1, np.int32) == launches
    call("cuGraphLaunch", executable, stream)

# These are refused on the thread that captures, and in the global mode on any other.
other_stream, pooled = get("cuStreamCreate", 1), get("cuMemAllocAsync", 4, stream)
UNSAFE = [
    lambda: get("cuMemAlloc_v2", 4),
    lambda: get("cuMemAllocAsync", 4, other_stream),
    lambda: call("cuMemFreeAsync", pooled, other_stream),
    lambda: call("cuMemPoolGetAttribute", memory_pool, 4, byref(threshold)),
    lambda: call("cuMemPoolSetAttribute", memory_pool, 4, byref(threshold)),
    lambda: call("cuStreamSynchronize", other_stream),
    lambda: call("cuEventQuery", last),
    lambda: load(wrap("")),
    lambda: function(module, "k"),
    lambda: get("cuCtxCreate_v2", 0, 0),
]


def on_another_thread(work, mode=GLOBAL):
    def run():
        call("cuCtxSetCurrent", context)
        call("cuThreadExchangeStreamCaptureMode", byref(c_int(mode)))
        work()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(run).result()


for unsafe in UNSAFE:
    call("cuStreamBeginCapture_v2", stream, GLOBAL)
    with fails("STREAM_CAPTURE_UNSUPPORTED"):
        on_another_thread(unsafe)
    with fails("STREAM_CAPTURE_INVALIDATED"):
        end_capture()

for error, unsafe in [
    *(("UNSUPPORTED", unsafe) for unsafe in UNSAFE),
    ("ISOLATION", lambda: call("cuStreamWaitEvent", stream, last, 0)),
    ("UNSUPPORTED", lambda: call("cuStreamSynchronize", stream)),
    ("UNSUPPORTED", lambda: call("cuCtxSynchronize")),
    ("UNSUPPORTED", lambda: call("cuMemFree_v2", counter)),
    ("IMPLICIT", lambda: download(counter, 1, np.int32)),
]:
    call("cuStreamBeginCapture_v2", stream, THREAD_LOCAL)
    with fails("STREAM_CAPTURE_" + error):
        unsafe()
    assert capture_status() == 2
    with fails("STREAM_CAPTURE_INVALIDATED"):
        launch(increment, counter, block=1, stream=stream)
    with fails("STREAM_CAPTURE_INVALIDATED"):
        end_capture()
    assert capture_status() == 0

call("cuStreamBeginCapture_v2", stream, GLOBAL)
for unsafe in UNSAFE:
    on_another_thread(unsafe, RELAXED)
with fails("INVALID_VALUE", "no graph allocated"):
    call("cuMemFreeAsync", counter, stream)
mode = c_int(RELAXED)
call("cuThreadExchangeStreamCaptureMode", byref(mode))
assert mode.value == GLOBAL
get("cuMemAlloc_v2", 4)
end_capture()

call("cuModuleUnload", module)
with fails("INVALID_HANDLE", "not a live function"):
    call("cuGraphLaunch", executable, stream)
call("cuStreamDestroy_v2", stream)
with fails("INVALID_HANDLE", "not a live stream"):
    call("cuStreamSynchronize", stream)
call("cuDevicePrimaryCtxRelease_v2", 0)
with fails("INVALID_CONTEXT", "released"):
    download(counter, 1, np.int32)
