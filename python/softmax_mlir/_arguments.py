"""Checks a call's arguments, and turns them into the types that select its program."""

from __future__ import annotations

import functools
import numbers
import operator
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from . import _native
from ._builder import FLOATS
from ._compile import Kernel
from ._libraries import DTYPE_NAMES
from ._programs import LARGEST_SETTING, SMALLEST_SETTING, Broadcast, Rows, Score


class AnyArray(Protocol):
    """A NumPy array, a PyTorch tensor, or any other array with `__dlpack__`."""

    @property
    def shape(self) -> Sequence[int]: ...
    def __dlpack_device__(self) -> Any: ...


Array = TypeVar("Array", bound=AnyArray)


_TORCH_ELEMENTS: dict[object, str] = {}


def type_of(array: Any) -> tuple[str, int]:
    """The element type and the rank, also of a tensor that is fake, batched or traced."""
    dtype = getattr(array, "dtype", None)
    if type(dtype).__module__ != "torch":
        return _native.type_of(array)
    if not _TORCH_ELEMENTS:
        torch = sys.modules["torch"]
        _TORCH_ELEMENTS.update({getattr(torch, name): e for e, name in DTYPE_NAMES.items()})
    if dtype not in _TORCH_ELEMENTS:
        raise TypeError(
            f"an array has dtype {dtype}, but kernels take float16, bfloat16, float32, float64, "
            "bool and signed integers"
        )
    return _TORCH_ELEMENTS[dtype], array.ndim


class Call(NamedTuple):
    """A checked call, which has not run yet."""

    # A function that gives the program's text, and then what it takes.
    program: tuple[Any, ...]
    arguments: tuple[Any, ...]


@functools.lru_cache(maxsize=1024)
def kernel_for(program: Callable[..., str], *types: Hashable) -> Kernel:
    """The kernel for `program(*types)`. It runs on whichever device its arrays are."""
    return Kernel(_native.Kernel(program(*types).encode()))


def check_float(element: str, name: str) -> str:
    if element not in FLOATS:
        raise TypeError(
            f"{name} must be float16, bfloat16, float32 or float64, not {DTYPE_NAMES[element]}"
        )
    return element


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise np.exceptions.AxisError(axis, rank)
    return operator.index(axis) % rank


def rows_of(array_type: tuple[str, int], axis: int, name: str = "x") -> Rows:
    element, rank = array_type
    return Rows(check_float(element, name), rank, normalize_axis(axis, rank))


def row_shape(shape: Sequence[int], axis: int) -> tuple[int, ...]:
    return (*shape[:axis], *shape[axis + 1 :])


def result_element(dtype: Any, default: str) -> str:
    """`dtype` is NumPy's, PyTorch's, a name, or None."""
    if dtype is None:
        return default
    name = str(dtype).removeprefix("torch.")
    if name not in DTYPE_NAMES.values():
        name = np.dtype(dtype).name
    for element in FLOATS:
        if DTYPE_NAMES[element] == name:
            return element
    raise TypeError(f"dtype must be float16, bfloat16, float32 or float64, not {name}")


def broadcast(array: Any, shape: Sequence[int], name: str) -> Broadcast:
    element, rank = type_of(array)
    own = tuple(array.shape)
    if rank > len(shape) or any(n not in (1, m) for n, m in zip(own[::-1], shape[::-1])):
        raise ValueError(f"{name} has shape {own}, which does not broadcast to {tuple(shape)}")
    return Broadcast(element, tuple(size != 1 for size in own))


def is_number(value: object) -> bool:
    if isinstance(value, (float, int, numbers.Real)):
        return True
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, (torch.SymFloat, torch.SymInt))


def check_positive(value: Any, name: str) -> None:
    if not SMALLEST_SETTING <= value <= LARGEST_SETTING:
        raise ValueError(
            f"{name} must be positive, in the range of float32 (2^-126 to 2^127), not {value}"
        )


def is_on_host(array: AnyArray) -> bool:
    """Values elsewhere go unchecked, because reading them would wait for the GPU."""
    return array.__dlpack_device__()[0] in (1, 3)  # kDLCPU and kDLCUDAHost


def check_temperatures(array: Any) -> None:
    if is_on_host(array) and 0 not in array.shape:
        # NumPy cannot import another library's bfloat16, so each finds its own extremes.
        values = array if hasattr(array, "min") else np.from_dlpack(array)
        for extreme in (values.min(), values.max()):
            check_positive(extreme.item(), "temperature")


def check_labels(labels: Any, classes: int, ignore_index: int) -> Any:
    """Gives them back. On a GPU they go unchecked, because reading them would wait for it."""
    if getattr(ignore_index, "ndim", 0):
        raise TypeError("ignore_index must be an integer, not an array; class weights are weight=")
    row = _native.find_wrong_label(labels, classes, operator.index(ignore_index))
    if row is not None:
        label = np.from_dlpack(labels)[tuple(row)]
        raise IndexError(f"label {label} at {tuple(row)} is out of range for {classes} classes")
    return labels


class Checks(NamedTuple):
    """Those that read an array's values. A traced tensor has none, and needs others."""

    temperatures: Callable[[Any], None] = check_temperatures
    labels: Callable[[Any, int, int], Any] = check_labels


EAGER = Checks()
_PLAIN = Score()


def score_of(
    shape: Sequence[int],
    axis: int,
    temperature: Any,
    softcap: float | None,
    mask: Any,
    checks: Checks = EAGER,
) -> tuple[Score, tuple[object, ...]]:
    """The options as part of a program's type, and as its further arguments."""
    if temperature is None and softcap is None and mask is None:
        return _PLAIN, ()
    temperature_type: Broadcast | bool = temperature is not None
    if temperature is not None and is_number(temperature):
        check_positive(temperature, "temperature")
    elif temperature is not None:
        rank = type_of(temperature)[1]
        if 0 < rank < len(shape) - 1:
            raise ValueError(
                f"temperature has shape {tuple(temperature.shape)}, but needs a dimension for "
                f"each of {row_shape(shape, axis)}; one of size 1 is broadcast"
            )
        kept = (*shape[:axis], 1, *shape[axis + 1 :])
        per_row = kept if rank == len(shape) else row_shape(shape, axis)
        temperature_type = broadcast(temperature, per_row, "temperature")
        check_float(temperature_type.element, "temperature")
        checks.temperatures(temperature)
    if softcap is not None:
        check_positive(softcap, "softcap")
    mask_type = None if mask is None else broadcast(mask, shape, "mask")
    if mask_type and mask_type.element not in ("i1", *FLOATS):
        raise TypeError(
            "mask must be bool, to keep where it is true, or float, to be added, "
            f"not {DTYPE_NAMES[mask_type.element]}"
        )
    arguments = tuple(value for value in (temperature, softcap, mask) if value is not None)
    return Score(temperature_type, softcap is not None, mask_type), arguments


def loss_dtype(dtype: Any, logits: Any, other: Any = None) -> Any:
    """Under PyTorch's autocast a loss is at least float32, unless its `dtype` is given."""
    torch = sys.modules.get("torch")
    if dtype is None and torch and isinstance(logits, torch.Tensor):
        device = "cuda" if logits.is_cuda else "cpu"
        if torch.is_autocast_enabled(device):
            is_wide = torch.float64 in (logits.dtype, getattr(other, "dtype", None))
            return torch.float64 if is_wide else torch.float32
    return dtype


def with_autograd(error: Exception, name: str, x: object, out: object, **options: Any) -> Any:
    """Repeats through the custom ops a call that could not be recorded, as under `torch.func`."""
    import torch

    from . import torch as differentiable

    if out is not None or not isinstance(x, torch.Tensor):
        raise error
    if options.get("dtype") is not None:
        options["dtype"] = getattr(torch, DTYPE_NAMES[result_element(options["dtype"], "")])
    for option, value in options.items():
        if isinstance(value, np.ndarray):
            options[option] = torch.tensor(value.copy())
    return getattr(differentiable, name)(x, **options)
