"""The driver API through ctypes, for the simulator's own tests."""

import contextlib
import ctypes
import os
import re
from collections import Counter
from ctypes import byref, c_char_p, c_uint, c_uint64, c_void_p

import numpy as np

library = ctypes.CDLL(os.environ["LIBRARY_UNDER_TEST"])


class DriverError(Exception):
    pass


class LaunchAttribute(ctypes.Structure):
    _fields_ = [("id", c_uint64), ("value", c_uint * 16)]


class LaunchConfig(ctypes.Structure):
    _fields_ = [
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared", c_uint),
        ("stream", c_uint64),
        ("attributes", ctypes.POINTER(LaunchAttribute)),
        ("count", c_uint),
    ]


def call(name, *args):
    """Passes an int as 64 bits and an array by its address."""
    values = [a.ctypes.data if isinstance(a, np.ndarray) else a for a in args]
    result = getattr(library, name)(*[c_uint64(a) if isinstance(a, int) else a for a in values])
    if result:
        error, text = c_char_p(), c_char_p()
        library.cuGetErrorName(result, byref(error))
        library.cuGetErrorString(result, byref(text))
        raise DriverError(f"{error.value.decode()}: {text.value.decode()}")


def get(name, *args, kind=c_uint64):
    """Calls an entry point whose first argument is its result."""
    result = kind()
    call(name, byref(result), *args)
    return result.value


@contextlib.contextmanager
def fails(error, pattern=""):
    try:
        yield
    except DriverError as caught:
        assert re.fullmatch(f"CUDA_ERROR_{error}: .*{pattern}.*", str(caught)), caught
    else:
        raise AssertionError(f"expected {error}: {pattern}")


def start():
    call("cuInit", 0)
    context = get("cuDevicePrimaryCtxRetain", 0)
    call("cuCtxPushCurrent_v2", context)
    return context


def counters():
    values = np.zeros(3, np.uint64)
    library.cudaSimGetCounters(c_void_p(values.ctypes.data))
    return values


def read_counters():
    library.cudaSimReadCounter.restype = c_char_p
    counts, value = Counter(), c_uint64()
    while name := library.cudaSimReadCounter(len(counts), byref(value)):
        counts[name.decode()] = value.value
    return counts


def upload(array):
    pointer = get("cuMemAlloc_v2", array.nbytes)
    call("cuMemcpyHtoD_v2", pointer, np.ascontiguousarray(array), array.nbytes)
    return pointer


def download(pointer, shape, dtype):
    array = np.empty(shape, dtype)
    call("cuMemcpyDtoH_v2", array, pointer, array.nbytes)
    return array


def load(ptx):
    return get("cuModuleLoadDataEx", ptx.encode(), 0, None, None)


def function(module, name):
    return get("cuModuleGetFunction", module, name.encode())


def launch(kernel, *args, grid=1, block=32, shared=0, cluster=None, stream=0):
    """Each argument is an integer or a device pointer."""

    def dim3(size):
        return (size, 1, 1) if isinstance(size, int) else size

    config = LaunchConfig(dim3(grid), dim3(block), shared, stream)
    if cluster is not None:
        config.attributes, config.count = ctypes.pointer(LaunchAttribute(4, dim3(cluster))), 1
    values = [c_uint64(a) for a in args]
    params = (c_void_p * len(values))(*map(ctypes.addressof, values))
    call("cuLaunchKernelEx", byref(config), kernel, params, None)


def wrap(body, sm=90, directives=""):
    """A kernel `k` with a pointer in %buffer, and %thread and %block from the x axis."""
    return f""".version 8.8
.target sm_{sm}
.address_size 64
.extern .shared .align 16 .b8 dynamic[];
.visible .entry k(.param .u64 buffer) {directives} {{
  .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>, %thread, %block; .reg .b64 %d<4>, %buffer;
  ld.param.u64 %buffer, [buffer]; mov.u32 %thread, %tid.x; mov.u32 %block, %ctaid.x;
  {body}
}}"""


def kernel(body, **options):
    return function(load(wrap(body, **options)), "k")


def evaluate(instruction, result_type, *sources):
    """Runs `instruction` on arrays, a thread an element. Its operands are d, then a, b, c, e."""
    count = len(sources[0])
    arrays = dict(zip("dabce", [np.zeros(count, result_type), *sources]))
    pointers = {name: upload(array) for name, array in arrays.items()}
    lines = []
    for name, array in arrays.items():
        bits, size = 8 * array.itemsize, array.itemsize
        lines.append(f""".reg .b{max(bits, 16)} {name}; .reg .b64 {name}_at;
            mad.wide.u32 {name}_at, %r0, {size}, {pointers[name]};
            ld.global.b{bits} {name}, [{name}_at];""")
    body = f"""mad.lo.u32 %r0, %block, 96, %thread; setp.ge.u32 %p0, %r0, {count}; @%p0 ret;
        {"".join(lines)} {instruction}; st.global.b{8 * arrays["d"].itemsize} [d_at], d;"""
    launch(kernel(body, sm=100), 0, grid=-(-count // 96), block=96)
    return download(pointers["d"], count, result_type)
