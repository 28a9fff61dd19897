"""Reads arguments as PyTorch does. None stands for one that it refuses."""

from __future__ import annotations

import operator
from typing import Any

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor

from ..._arguments import is_number

FLOATS = frozenset((torch.float16, torch.bfloat16, torch.float32, torch.float64))

# Any other subclass, such as a sharded tensor or a causal bias, gives ops a meaning of its own.
_PLAIN = frozenset((Tensor, torch.nn.Parameter, FakeTensor, FunctionalTensor))


def is_dense(x: Any) -> bool:
    """Whether it is an ordinary tensor, on a device that has kernels."""
    is_strided = type(x) in _PLAIN and x.layout is torch.strided and not x.is_nested
    return bool(is_strided and (x.is_cpu or x.is_cuda or x.is_meta))


def are_dense(first: Any, *others: Any) -> bool:
    """Whether all are dense and on one device."""
    return is_dense(first) and all(is_dense(x) and x.device == first.device for x in others)


def as_integer(value: Any) -> int | None:
    if type(value) is int:
        return value
    try:
        return None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        return None


def as_number(value: Any) -> Any:
    if is_number(value):
        return value
    if isinstance(value, Tensor) and value.ndim == 0 and not value.requires_grad:
        return as_number(value.item())
    return None


def as_axis(dim: Any, rank: int) -> int | None:
    """Counts from the front. A tensor of rank 0 has one axis."""
    dim, rank = as_integer(dim), rank or 1
    return dim % rank if dim is not None and -rank <= dim < rank else None


def is_autocast(x: Tensor) -> bool:
    """Whether an op that autocast covers would convert it."""
    is_enabled = not x.is_meta and torch.is_autocast_enabled("cpu" if x.is_cpu else "cuda")
    return is_enabled and x.is_floating_point() and x.dtype is not torch.float64
