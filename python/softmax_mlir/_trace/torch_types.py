"""PyTorch's rules for the dtypes and the device of traced tensors."""

from __future__ import annotations

import functools
from typing import Any

import torch

from .._libraries import DTYPE_NAMES
from . import elementwise
from .numbers import example
from .proxy import Operation, element_named
from .trace import Traced, current


def dtype_of(x: Traced) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, DTYPE_NAMES[x.dtype])
    return dtype


def element_of(dtype: Any, default: Any = None) -> str:
    dtype = {float: torch.float64, int: torch.int64, bool: torch.bool}.get(dtype, dtype)
    return element_named(str(default if dtype is None else dtype).removeprefix("torch."))


def cast(x: Traced, dtype: Any) -> Traced:
    return elementwise.cast(x, element_of(dtype, dtype_of(x)))


def traced_device() -> torch.device:
    """That of the call's first tensor, where the whole program runs."""
    trace = current()
    for buffer, array in trace.arrays.items():
        if isinstance(array, torch.Tensor):
            trace.tape.guard_equal(
                trace.tape.step("{}.device", trace.sources[buffer]), array.device
            )
            return array.device
    return torch.device("cpu")


def check_device(device: Any) -> None:
    if device is not None:
        wanted, own = torch.device(device), traced_device()
        if wanted.type != own.type or wanted.index not in (None, own.index or 0):
            raise ValueError(f"the function runs on {own}, and cannot use {wanted}")


def sample(x: Any) -> Any:
    if not isinstance(x, Traced):
        return example(x)
    return torch.ones((1,) * min(x.rank, 1), dtype=dtype_of(x), device="cpu")


def result_of(function: Operation, *operands: Any) -> str:
    """PyTorch's own answer for the dtype, from a call on one element."""
    with torch.autocast("cpu", enabled=False):
        return element_of(function(*map(sample, operands)).dtype)


def is_autocast() -> bool:
    tape, kind = current().tape, traced_device().type
    state = tape.call(torch.is_autocast_enabled, tape.constant(kind))
    tape.guard_same(state, torch.is_autocast_enabled(kind))
    return torch.is_autocast_enabled(kind)


def promoted_type(*operands: Traced) -> str:
    return element_of(functools.reduce(torch.promote_types, map(dtype_of, operands)))


def product_type(*operands: Traced) -> str:
    """Autocast lets the dtypes differ. A product's is then the widest, since none is rounded."""
    if len({x.dtype for x in operands}) > 1 and not is_autocast():
        names = " and ".join(DTYPE_NAMES[x.dtype] for x in operands)
        raise TypeError(f"the operands must have one dtype, but have {names}")
    return promoted_type(*operands)
