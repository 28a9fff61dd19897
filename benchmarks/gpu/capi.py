"""As much of libsoftmax's C API as the benchmark needs, for any version of Python."""

from __future__ import annotations

import ctypes
import json
import re
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_void_p
from typing import Any

import torch
from suite import ROOT

library = ctypes.CDLL(str(ROOT / "lib" / "libsoftmax.so"))
library.softmaxGetError.restype = c_char_p

_DL_CPU, _DL_CUDA = 1, 2
# Nothing is saved for it, and it takes no cotangents.
_GRADIENT_OF_SUM_ALONE = 3
_DL_CODES = {torch.int64: 0, torch.float32: 2, torch.bfloat16: 4}


class _Options(ctypes.Structure):
    _TEXTS = ("target", "chip", "entry", "form", "schedule", "sourceName", "tuningFile", "cacheDir")
    _fields_ = [
        ("structSize", c_size_t),
        *((name, c_char_p) for name in _TEXTS),
        ("blockSize", c_int64),
        ("device", c_int32),
        ("batchInvariant", c_int32),
    ]


class Workspace(ctypes.Structure):
    _fields_ = [("memory", c_void_p), ("bytes", c_int64), ("needed", c_int64)]


class DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


def describe(tensor: torch.Tensor, address: int) -> DLTensor:
    """A dense tensor like `tensor`, at `address` on the first GPU."""
    shape = (c_int64 * tensor.dim())(*tensor.shape)
    code, bits = _DL_CODES[tensor.dtype], 8 * tensor.element_size()
    return DLTensor(address, _DL_CUDA, 0, tensor.dim(), code, bits, 1, shape, None, 0)


def describe_number(number: ctypes.c_double | c_int64) -> DLTensor:
    code = 0 if isinstance(number, c_int64) else 2
    return DLTensor(ctypes.addressof(number), _DL_CPU, 0, 0, code, 64, 1, None, None, 0)


def _check(status: int) -> None:
    if status != 0:
        raise RuntimeError(library.softmaxGetError().decode())


def _as_arguments(*lists: Sequence[DLTensor]) -> list[Any]:
    arrays = [(DLTensor * len(each))(*each) for each in lists]
    return [value for array in arrays for value in (array, c_size_t(len(array)))]


class Program:
    """`numbers` are its last arguments, in every call."""

    def __init__(
        self, source: str, target: str, numbers: Sequence[float] = (), entry: str = ""
    ) -> None:
        self.target, self.numbers = target, numbers
        self.workspace = Workspace()
        self._held = [c_int64(n) if isinstance(n, int) else ctypes.c_double(n) for n in numbers]
        self._scalars = list(map(describe_number, self._held))
        options = _Options(
            ctypes.sizeof(_Options), target.encode(), entry=entry.encode(), tuningFile=b"off"
        )
        text, self.handle = source.encode(), c_void_p()
        _check(
            library.softmaxCompile(text, c_size_t(len(text)), byref(options), byref(self.handle))
        )

    def differentiate(self) -> Program:
        """One with the same arguments, which gives the first one's gradient of the results' sum."""
        text, wrt = c_char_p(), (byref(ctypes.c_uint32(0)), c_size_t(1))
        options = None, c_size_t(0), _GRADIENT_OF_SUM_ALONE
        _check(library.softmaxDifferentiate(self.handle, *wrt, *options, byref(text)))
        source = (text.value or b"").decode()
        library.softmaxFreeText(text)
        return Program(source, self.target, self.numbers, re.findall(r"@(\w+_backward)", source)[0])

    def run(self, inputs: Sequence[DLTensor], results: Sequence[DLTensor], stream: int) -> None:
        inputs = [*inputs, *self._scalars]
        library.softmaxRtSetWorkspace(byref(self.workspace))
        status = library.softmaxRun(self.handle, *_as_arguments(inputs, results), c_void_p(stream))
        library.softmaxRtSetWorkspace(None)
        _check(status)

    def get_schedule(self, inputs: Sequence[DLTensor], results: Sequence[DLTensor]) -> str:
        text, inputs = c_char_p(), [*inputs, *self._scalars]
        _check(library.softmaxGetStats(self.handle, *_as_arguments(inputs, results), byref(text)))
        stats = json.loads(text.value or b"")
        library.softmaxFreeText(text)
        return str(stats["kernels"][0]["schedule"])
