"""What the extension must know of an array library that DLPack does not tell it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ._native import GradientError

DTYPE_NAMES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "i1": "bool",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
}
MAX_RANK = 8
# DLPack's numbers for device memory and managed memory.
CUDA_DEVICE_TYPES = (2, 13)
# What `__dlpack__` calls the stream that CUDA calls 0.
LEGACY_STREAM = 1


class Library:
    """Any DLPack producer. `export` and `stream` serve where it lacks the C exchange API.

    One that also has `empty` gets results of its own kind on any device.
    """

    # With it, the library has `prepare_read`, for arrays that are negated or require grad.
    is_negated: Callable[[Any], bool] | None = None

    def export(self, array: Any, stream: int | None) -> object:
        """On a GPU, `stream` waits for the array. None stands for the library's own."""
        options = {}
        locate = getattr(array, "__dlpack_device__", None)
        kind, device = locate() if locate else (None, 0)
        if kind in CUDA_DEVICE_TYPES:
            options["stream"] = (self.stream(device) if stream is None else stream) or LEGACY_STREAM
        try:
            return array.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # The protocol's way to find a producer that is older.
            return array.__dlpack__(**options)

    def stream(self, device: int) -> int:
        """The protocol does not tell a producer's stream, so this is the default one."""
        return 0

    def prepare_write(self, array: Any) -> None:
        # JAX's arrays are immutable, but export as writable. Their `at` gives them away.
        if not hasattr(array, "__setitem__") or hasattr(array, "at"):
            raise ValueError(f"out is a {type(array).__name__}, which cannot be changed")


class Torch(Library):
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.is_negated = torch.Tensor.is_neg

    def empty(self, model: Any, shape: list[int], strides: list[int], element: str) -> object:
        dtype = getattr(self.torch, DTYPE_NAMES[element])
        return model.new_empty_strided(shape, strides, dtype=dtype)

    def export(self, array: Any, stream: int | None) -> object:
        if array.is_cuda and stream not in (None, self.stream(array.device.index)):
            # `__dlpack__` refuses a tensor that requires grad or is on another device.
            with self.torch.cuda.device(array.device):
                return super().export(array.detach(), stream)
        return self.torch.utils.dlpack.to_dlpack(array)

    def stream(self, device: int) -> int:
        return int(self.torch.cuda.current_stream(device).cuda_stream)

    def prepare_read(self, array: Any) -> object:
        self._refuse_gradient(array, "an argument")
        return array.resolve_neg()

    def prepare_write(self, array: Any) -> None:
        self._refuse_gradient(array, "out")
        if array.is_neg():
            raise ValueError("out is a lazily negated view")
        # Autograd must learn that a tensor which it saved has changed.
        self.torch.autograd.graph.increment_version(array)

    def _refuse_gradient(self, array: Any, role: str) -> None:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise GradientError(
                f"{role} requires grad, but this call has no gradient; "
                "detach the tensor, or call under torch.no_grad()"
            )


def library_of(array_type: type) -> Library:
    torch = sys.modules.get("torch")
    if torch is not None and issubclass(array_type, torch.Tensor):
        return Torch(torch)
    if hasattr(array_type, "__dlpack__"):
        return Library()
    raise TypeError(
        "expected a NumPy array, a PyTorch tensor or another array with __dlpack__, "
        f"not {array_type.__name__}"
    )
