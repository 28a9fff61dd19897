"""PyTorch's `softmax`, `log_softmax` and `logsumexp`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..._libraries import MAX_RANK
from .. import _functions
from .._tracing import in_graph
from ._operands import FLOATS, as_axis, is_autocast, is_dense


def _along(function: Callable[..., Tensor], x: Tensor, axis: int, dtype: torch.dtype) -> Tensor:
    """A rank that no kernel has becomes 3, with the axis in the middle, and the result keeps it."""
    if not 0 < x.ndim <= MAX_RANK:
        parts = x.shape[:axis], x.shape[axis : axis + 1], x.shape[axis + 1 :]
        x, axis = x.reshape([math.prod(part) for part in parts]), 1
    if x.dtype is dtype:
        return function(x, axis)
    # PyTorch converts first. A kernel can do that as it reads, unless it rounds.
    widens = x.dtype in FLOATS and x.dtype.itemsize < dtype.itemsize
    return function(x, axis, dtype=dtype) if widens else function(x.to(dtype), axis)


def _result_type(x: Tensor) -> torch.dtype:
    """Autocast leaves these three functions alone on a CPU."""
    return torch.float32 if x.is_cuda and is_autocast(x) else x.dtype


def _normalize(
    function: Callable[..., Tensor], x: Tensor, dim: Any, stacklevel: int, dtype: Any
) -> Tensor:
    if is_dense(x):
        rank = x.ndim
        if dim is None:
            level = stacklevel + 2  # For this frame and that of `in_graph`.
            dim = F._get_softmax_dim(function.__name__, rank, level)  # type: ignore[attr-defined]
        axis = as_axis(dim, rank)
        real = _result_type(x) if dtype is None else torch.float64 if dtype is float else dtype
        if axis is not None and real in FLOATS:
            result = _along(function, x, axis, real)
            return (result if result.ndim == rank else result.reshape(x.shape)).contiguous()
    refused: Tensor = getattr(F, function.__name__)(x, dim, stacklevel + 3, dtype)
    return refused


@in_graph
def softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: torch.dtype | None = None
) -> Tensor:
    """`torch.nn.functional.softmax`."""
    return _normalize(_functions.softmax, input, dim, _stacklevel, dtype)


@in_graph
def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: torch.dtype | None = None
) -> Tensor:
    """`torch.nn.functional.log_softmax`."""
    return _normalize(_functions.log_softmax, input, dim, _stacklevel, dtype)


def _reduced_axes(dim: Any, rank: int, keepdim: bool) -> list[int] | None:
    """In rising order. To PyTorch an empty list means all, but it raises unless they are kept."""
    dims = dim if isinstance(dim, (tuple, list)) else [dim]
    if not dims:
        return list(range(rank or 1)) if keepdim or not rank else None
    axes = {axis for each in dims if (axis := as_axis(each, rank)) is not None}
    return sorted(axes) if len(axes) == len(dims) else None


@in_graph
def logsumexp(
    input: Tensor,
    dim: int | tuple[int, ...] | list[int],
    keepdim: bool = False,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`torch.logsumexp`."""
    axes = None
    if is_dense(input) and isinstance(keepdim, bool):
        is_integer = not (input.is_floating_point() or input.is_complex())
        dtype = torch.get_default_dtype() if is_integer else _result_type(input)
        axes = _reduced_axes(dim, input.ndim, keepdim) if dtype in FLOATS else None
    if axes is None:
        return torch.logsumexp(input, dim, keepdim, out=out)

    if isinstance(out, Tensor) and out.dtype in FLOATS:
        dtype = torch.promote_types(dtype, out.dtype)
    rows, first, last = input, axes[0], axes[0] + len(axes) - 1
    if last > first:
        rows = input.movedim(axes, list(range(first, last + 1))).flatten(first, last)
    result = _along(_functions.logsumexp, rows, first, dtype)
    sizes = enumerate(input.shape)
    shape = tuple(1 if n in axes else size for n, size in sizes if keepdim or n not in axes)
    result = (result if result.shape == shape else result.reshape(shape)).contiguous()
    # Unlike `copy_`, an op with `out=` resizes it, and refuses what PyTorch's logsumexp does.
    return result if out is None else torch.mul(result, 1, out=out)
