"""PyTorch's functions that make a new tensor."""

from __future__ import annotations

from typing import Any

import torch

from . import elementwise, views
from .numbers import example, is_number
from .proxy import Operation, listed_numbers
from .torch_types import (
    cast,
    check_device,
    dtype_of,
    element_of,
    sample,
    traced_device,
)
from .trace import Traced, current


def _arange(*bounds: Any, dtype: Any = None, device: Any = None, **named: Any) -> Traced:
    if len(bounds) == 1 and "end" not in named:
        bounds = (0, *bounds)
    given = {"start": 0, "step": 1, **dict(zip(("start", "end", "step"), bounds)), **named}
    if len(given) != 3:
        raise TypeError("sm.jit supports only start, end, step, dtype and device")
    check_device(device)
    is_whole = all(isinstance(example(bound), int) for bound in given.values())
    element = element_of(dtype, torch.int64 if is_whole else torch.get_default_dtype())
    return elementwise.arange(given["start"], given["end"], given["step"], element)


def _full(size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Traced:
    check_device(device)
    default = torch.as_tensor(sample(fill_value)).dtype
    return elementwise.full(size, fill_value, element_of(dtype, default))


def _new_full(
    input: Traced, size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None
) -> Traced:
    return _full(size, fill_value, dtype=dtype or dtype_of(input), device=device)


def _filled(name: str, value: float) -> dict[str, Operation]:
    def new(input: Traced, *sizes: Any, size: Any = (), **options: Any) -> Traced:
        return _new_full(input, views.spread(sizes) or size, value, **options)

    return {
        name: lambda *size, **options: _full(views.spread(size), value, **options),
        f"new_{name}": new,
        f"{name}_like": lambda input, **options: _new_full(input, input.shape, value, **options),
    }


def _eye(n: Any, m: Any = None, *, dtype: Any = None, device: Any = None) -> Traced:
    check_device(device)
    diagonal = elementwise.call("eq", [elementwise.diagonals(n, n if m is None else m), 0], "i64")
    return cast(diagonal, dtype or torch.get_default_dtype())


def tensor(data: Any, dtype: Any = None, device: Any = None) -> Traced:
    check_device(device)
    if isinstance(data, Traced):
        return cast(data, dtype)
    if is_number(data):
        return _full((), data, dtype=dtype, device=device)
    constant = torch.tensor(listed_numbers(data), dtype=dtype, device=traced_device())
    return current().input(constant, current().tape.constant(constant))


OPERATIONS: dict[str, Operation] = {
    **_filled("zeros", 0.0),
    **_filled("ones", 1.0),
    "arange": _arange,
    "eye": _eye,
    "full": _full,
    "full_like": lambda input, fill_value, **kw: _new_full(input, input.shape, fill_value, **kw),
    "new_full": _new_full,
    "tensor": tensor,
}
