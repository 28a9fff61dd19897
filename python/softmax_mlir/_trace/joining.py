"""Tensors laid end to end, and the slices that take one of them back out."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from .._builder import Tensor
from . import views
from .numbers import Number, Size, derive, example
from .trace import Traced, copy, current, wide


class _FixedSum(int):
    """A length that is known, and has `terms` as a `Number` does."""

    terms: tuple[Size, ...]


def _total(*lengths: int) -> int:
    return sum(lengths)


def _sum_of(lengths: Sequence[Size]) -> Any:
    total = derive(_total, *lengths)
    if type(total) is not Number and len(lengths) > 1:
        total = _FixedSum(total)
    if type(total) is not int:
        total.terms = tuple(lengths)
    return total


def _check_arrays(parts: Any) -> None:
    is_list = isinstance(parts, (list, tuple))
    if not (is_list and parts and all(isinstance(x, Traced) for x in parts)):
        raise TypeError("it needs a list or a tuple of arrays, with at least one")


def _others(shape: Sequence[Size], dim: int) -> list[Size]:
    return [*shape[:dim], *shape[dim + 1 :]]


def concatenate(parts: Sequence[Traced], axis: Any, promote: Callable[..., str]) -> Traced:
    """`promote` gives the result's dtype for the parts."""
    _check_arrays(parts)
    first, dtype = parts[0], promote(*parts)
    dim = views.normalize(axis, first.rank)
    for x in parts:
        sizes = _others(first.shape, dim), _others(x.shape, dim)
        if x.rank != first.rank or not all(map(current().unify, *sizes)):
            shapes = example(first.shape), example(x.shape)
            raise ValueError("the shapes {} and {} differ off the axis".format(*shapes))
    element = dtype if all(x.buffer.element == dtype for x in parts) else wide(dtype)
    # A kernel needs no axis for a part that it knows to be of length 1.
    lengths = [1 if example(x.shape[dim]) == 1 == x.shape[dim] else x.shape[dim] for x in parts]

    def shape(length: Size) -> tuple[Size, ...]:
        return (*first.shape[:dim], length, *first.shape[dim + 1 :])

    def store(x: Traced, length: Size) -> Tensor:
        static = tuple(None if type(size) is Number else size for size in shape(length))
        if x.is_whole_buffer and (x.buffer.element, x.buffer.shape) == (element, static):
            return x.buffer
        return copy(views.broadcast(x, shape(length)), element).buffer

    head, *rest = map(store, parts, lengths)
    joined = head.concatenate(rest, dim)
    return Traced(shape(_sum_of(lengths)), dtype, joined, tuple(range(first.rank)))


def stack(parts: Sequence[Traced], axis: Any, promote: Callable[..., str]) -> Traced:
    _check_arrays(parts)
    return concatenate([views.unsqueeze(x, operator.index(axis)) for x in parts], axis, promote)


def take_part(x: Traced, dim: int, start: Size, length: Size) -> Traced | None:
    """The slice of x, if it is where one tensor was put in a concatenation of that length.

    Its bounds are then given as that tensor's, which lets fusion see that it is.
    """
    trace, size = current(), x.shape[dim]
    terms = getattr(size, "terms", ()) if dim in x.dims else ()
    for number, term in enumerate(terms):
        offset = _sum_of(terms[:number])
        if example((start, length)) == example((offset, term)) and (start, length) == (
            offset,
            term,
        ):
            buffer = x.buffer.slice(x.dims.index(dim), trace.extent(offset), trace.extent(term))
            return Traced((*x.shape[:dim], term, *x.shape[dim + 1 :]), x.dtype, buffer, x.dims)
    return None
