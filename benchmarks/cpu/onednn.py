"""oneDNN's softmax, through its C API."""

from __future__ import annotations

import ctypes
import functools
import weakref
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p

import torch

# From dnnl_types.h and dnnl_common_types.h.
_UNIMPLEMENTED = 3
_CPU = 1
_IN_ORDER = 1
_FORWARD_INFERENCE = 96
_SOFTMAX_ACCURATE = 0x30000
_SOURCE, _DESTINATION = 1, 17
_DATA_TYPES = {torch.bfloat16: 2, torch.float32: 3}
_Dims = c_int64 * 12


class _Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libdnnl.so.3")


def version() -> str:
    function = _library().dnnl_version
    function.restype = ctypes.POINTER(c_int)
    return ".".join(map(str, function()[:3]))


def set_threads(threads: int) -> None:
    _library().omp_set_num_threads(threads)


def _create(function: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    status = _library()[f"dnnl_{function}"](byref(handle), *arguments)
    if status == _UNIMPLEMENTED:
        raise NotImplementedError("it has no softmax of this type for this CPU")
    if status != 0:
        raise RuntimeError(f"dnnl_{function} failed with status {status}")
    return handle


@functools.cache
def _engine_and_stream() -> tuple[c_void_p, c_void_p]:
    engine = _create("engine_create", _CPU, c_size_t(0))
    return engine, _create("stream_create", engine, _IN_ORDER)


def softmax(x: torch.Tensor, y: torch.Tensor, axis: int) -> functools.partial[object]:
    """With OpenMP the call returns when the work is done, so it needs no wait on the stream."""
    library = _library()
    engine, stream = _engine_and_stream()
    tensor = x.ndim, _Dims(*x.shape), _DATA_TYPES[x.dtype], _Dims(*x.stride())
    layout = _create("memory_desc_create_with_strides", *tensor)
    problem = _FORWARD_INFERENCE, _SOFTMAX_ACCURATE, layout, layout, axis, None
    plan = _create("softmax_forward_primitive_desc_create", engine, *problem)
    primitive = _create("primitive_create", plan)
    source = _create("memory_create", layout, engine, c_void_p(x.data_ptr()))
    destination = _create("memory_create", layout, engine, c_void_p(y.data_ptr()))
    library.dnnl_primitive_desc_destroy(plan)
    library.dnnl_memory_desc_destroy(layout)

    arguments = (_Argument * 2)(_Argument(_SOURCE, source), _Argument(_DESTINATION, destination))
    call = functools.partial(library.dnnl_primitive_execute, primitive, stream, 2, arguments)
    weakref.finalize(call, library.dnnl_primitive_destroy, primitive)
    for memory in (source, destination):
        weakref.finalize(call, library.dnnl_memory_destroy, memory)
    return call
