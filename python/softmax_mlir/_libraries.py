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


class Library:
    """Any DLPack producer. `export` and `stream` serve where it lacks the C exchange API.

    One that also has `empty` gets results of its own kind on any device.
    """

    # With it, the library has `prepare_read`, for arrays that are negated or require grad.
    is_negated: Callable[[Any], bool] | None = None

    def export(self, array: Any) -> object:
        try:
            return array.__dlpack__(max_version=(1, 0))
        except TypeError:  # The protocol's way to find a producer that is older.
            return array.__dlpack__()

    def stream(self, device: int) -> int:
        """`__dlpack__` has made the default stream wait for the array."""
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

    def export(self, array: Any) -> object:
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
