"""Operations along axes, in the plain safe form. `axes` is one, several, or None for all."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .._builder import FLOATS, Axis, Value, exp, log, where
from .._programs import log_total, probability
from . import elementwise, views
from .numbers import example
from .trace import Traced, step, wide

Collective = Callable[[Value, Axis], Value]


def _reduce(
    x: Traced, collective: Collective, axes: Any, keep: bool, dtype: str, type: str | None = None
) -> Traced:
    """One kernel for each axis, from the last. It reads x as `type`, by default `dtype`."""
    dims = sorted(views.normalize_all(axes, x.rank), reverse=True)
    if not dims:
        return _reduce(views.unsqueeze(x, 0), collective, 0, False, dtype, type)
    for dim in dims:
        with step() as s:
            indices = s.indices(x.shape, swept=[dim])
            value = s.read(x, indices, wide(type or dtype))
            shape = x.shape[:dim] + x.shape[dim + 1 :]
            x = s.write(collective(value, indices.pop(dim)).to(wide(dtype)), indices, shape, dtype)
    return views.unsqueeze(x, dims) if keep else x


def _count(x: Traced, axes: Any) -> Any:
    return math.prod(x.shape[dim] for dim in views.normalize_all(axes, x.rank))


def _check_not_empty(x: Traced, axes: Any) -> None:
    if _count(x, axes) == 0:
        raise ValueError(f"the shape {example(x.shape)} has nothing to choose from")


def _check_float(x: Traced) -> None:
    if x.dtype not in FLOATS:
        raise TypeError("the dtype must be a floating-point one")


def total(x: Traced, axes: Any, keep: bool, dtype: str) -> Traced:
    return (
        logical(x, "or", axes, keep) if dtype == "i1" else _reduce(x, Value.sum, axes, keep, dtype)
    )


def mean(x: Traced, axes: Any, keep: bool, dtype: str) -> Traced:
    summed = total(x, axes, keep, dtype)
    _check_float(summed)
    return elementwise.call("div", [summed, _count(x, axes)], dtype)


def variance(x: Traced, axes: Any, keep: bool, correction: Any, dtype: str) -> Traced:
    centred = elementwise.call("sub", [x, mean(x, axes, True, dtype)], dtype)
    squares = total(elementwise.call("square", [centred], dtype), axes, keep, dtype)
    operands = [squares, _count(x, axes), correction]
    return elementwise.apply(lambda s, n, c: s / where(n > c, n - c, 0), operands, dtype)


def norm(x: Traced, order: Any, axes: Any, keep: bool) -> Traced:
    _check_float(x)
    if order == 2:
        return elementwise.root(
            total(elementwise.call("square", [x], x.dtype), axes, keep, x.dtype)
        )
    if order not in (1, math.inf):
        raise ValueError(f"sm.jit supports the orders 1, 2 and inf, but not {order!r}")
    sizes = elementwise.call("abs", [x], x.dtype)
    return total(sizes, axes, keep, x.dtype) if order == 1 else extreme(sizes, "max", axes, keep)


def linalg_norm(x: Traced, order: Any, axes: Any, keep: bool) -> Traced:
    """An order over two axes is that of a matrix."""
    if order not in (None, "fro") and len(views.normalize_all(axes, x.rank)) != 1:
        raise ValueError("sm.jit supports no norm of a matrix but Frobenius's")
    return norm(x, 2 if order in (None, "fro") else order, axes, keep)


def logical(x: Traced, kind: str, axes: Any, keep: bool) -> Traced:
    """`kind` is "and" or "or"."""
    return _reduce(x, lambda value, j: value.reduce(kind, j), axes, keep, "i1")


def extreme(x: Traced, kind: str, axes: Any, keep: bool, may_be_empty: bool = False) -> Traced:
    """`kind` is "max" or "min"."""
    if not may_be_empty:
        _check_not_empty(x, axes)
    if x.dtype == "i1":
        return logical(x, "or" if kind == "max" else "and", axes, keep)
    return _reduce(x, lambda value, j: value.reduce(kind, j), axes, keep, x.dtype)


def position(x: Traced, kind: str, axis: Any, keep: bool) -> Traced:
    """Where the first "max" or "min" is. With no axis, it counts through all of x."""

    def find(value: Value, j: Axis) -> Value:
        if value.is_float:
            return (value if kind == "max" else -value).reduce("argmax", j)
        is_best = value == value.reduce(kind, j)
        return where(is_best, j.to("i64"), j.extent.to("i64")).reduce("min", j)

    _check_not_empty(x, axis)
    type = x.dtype if x.dtype in FLOATS else "i64"
    if axis is not None:
        return _reduce(x, find, views.normalize(axis, x.rank), keep, "i64", type)
    flat = _reduce(views.flatten(x), find, 0, False, "i64", type)
    return views.unsqueeze(flat, range(x.rank)) if keep else flat


def logsumexp(x: Traced, axes: Any, keep: bool, dtype: str) -> Traced:
    return _reduce(x, log_total, axes, keep, dtype)


def _map_rows(x: Traced, function: Collective, axis: Any) -> Traced:
    _check_float(x)
    dim = views.normalize(axis, x.rank)
    with step() as s:
        indices = s.indices(x.shape, swept=[dim])
        value = function(s.read(x, indices, wide(x.dtype)), indices[dim])
        return s.write(value, indices, x.shape, x.dtype)


def softmax(x: Traced, axis: Any, zero_masked_rows: bool = False) -> Traced:
    return _map_rows(x, lambda s, j: probability(s, j, zero_masked_rows), axis)


def log_softmax(x: Traced, axis: Any) -> Traced:
    def log_probability(s: Value, j: Axis) -> Value:
        shifted = s - s.max(j)
        return shifted - log(exp(shifted).sum(j))

    return _map_rows(x, log_probability, axis)


def top_k(x: Traced, k: int, axis: Any, largest: bool = True) -> tuple[Traced, Traced]:
    _check_float(x)
    dim = views.normalize(axis, x.rank)
    if not 0 <= k <= 1024 or x.shape[dim] < k:  # type: ignore[operator]
        length = example(x.shape[dim])
        raise ValueError(f"k is {k}, but must be from 0 to 1024 and at most the row's {length}")
    shape = (*x.shape[:dim], k, *x.shape[dim + 1 :])
    with step() as s:
        indices = s.indices(x.shape, swept=[dim])
        value, j, rank = s.read(x, indices, wide(x.dtype)), indices[dim], s.axis(k)
        # A NaN must come last among the smallest, but would be the largest of the negated values.
        key = value if largest else where(value != value, -math.inf, -value)
        best, column = key.top_k(j, rank)
        indices[dim] = rank
        values = s.write(best if largest else value.pick(column, j), indices, shape, x.dtype)
        return values, s.write(column.to("i64"), indices, shape, "i64")
