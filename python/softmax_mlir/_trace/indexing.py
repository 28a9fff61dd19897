"""Subscripts and gathers. An index in a tensor that is out of range gives NaN, or 0."""

from __future__ import annotations

import operator
from typing import Any

from .._builder import FLOATS, Axis, Value, where
from . import elementwise, joining, views
from .numbers import derive, example, is_number, is_static_one
from .trace import Traced, current, step, wide


def _check_integers(index: Traced) -> None:
    if index.dtype == "i1":
        raise TypeError("a boolean index makes a size depend on values; use `where`")
    if index.dtype in FLOATS:
        raise TypeError("an index must hold integers")


def _from_either_end(index: Value, axis: Axis) -> Value:
    return where(index < 0, index + axis.extent.to("i64"), index)


def gather(x: Traced, axis: Any, index: Traced, wraps: bool) -> Traced:
    """x at `index` along an axis; the other dimensions broadcast. With `wraps`, -1 is the last."""
    _check_integers(index)
    dim = views.normalize(axis, x.rank)
    if index.rank != x.rank:
        shapes = f"{example(x.shape)} and {example(index.shape)}"
        raise ValueError(f"the shapes {shapes} must have as many dimensions")
    rows = views.common_shape(*((*t.shape[:dim], 1, *t.shape[dim + 1 :]) for t in (x, index)))
    x, index = (
        views.broadcast(t, (*rows[:dim], t.shape[dim], *rows[dim + 1 :])) for t in (x, index)
    )
    with step() as s:
        indices, j = s.indices(index.shape), s.axis(x.shape[dim])
        value = s.read(x, [*indices[:dim], j, *indices[dim + 1 :]], wide(x.dtype))
        column = s.read(index, indices, "i64")
        picked = value.pick(_from_either_end(column, j) if wraps else column, j)
        return s.write(picked, indices, index.shape, x.dtype)


def _clip(bound: int | None, size: int, default: int) -> int:
    """By comparisons alone, which leave a symbolic size of PyTorch's symbolic."""
    return default if bound is None else max(bound + size, 0) if bound < 0 else min(bound, size)


def _slice_start(size: int, start: int | None, stop: int | None, step: int | None) -> int:
    return _clip(start, size, 0) if step is None else range(size)[start:stop:step].start


def _slice_length(size: int, start: int | None, stop: int | None, step: int | None) -> int:
    if step is not None:
        return len(range(size)[start:stop:step])
    return max(_clip(stop, size, size) - _clip(start, size, 0), 0)


def _position(size: int, index: int) -> int:
    if not -size <= operator.index(index) < size:
        raise IndexError(f"index {index} is out of range for a size of {size}")
    return int(index % size)


def _slice_of(array: Any, dim: int, *bounds: int | None) -> Any:
    return array[(*[slice(None)] * dim, slice(*bounds))]


def take_slice(x: Traced, dim: int, part: slice) -> Traced:
    bounds = (part.start, part.stop, part.step)
    if all(bound is None for bound in bounds):
        return x
    if not all(bound is None or is_number(bound) for bound in bounds):
        raise TypeError("the bounds of a slice must be numbers, since they decide a size")
    slice(*example(bounds)).indices(0)  # Raises unless they are integers.
    if dim in x.dims and x.buffer in current().arrays:
        # A kernel reads the library's view in whole vectors, but a pick an element at a time.
        part_of = current().view_input(x.buffer, _slice_of, x.dims.index(dim), *bounds)
        sizes = dict(zip(x.dims, part_of.shape))
        shape = tuple(sizes.get(d, size) for d, size in enumerate(x.shape))
        return Traced(shape, x.dtype, part_of.buffer, x.dims)

    start, length = (derive(f, x.shape[dim], *bounds) for f in (_slice_start, _slice_length))
    if part.step is None and (whole_part := joining.take_part(x, dim, start, length)):
        return whole_part
    shape = (*x.shape[:dim], length, *x.shape[dim + 1 :])
    if dim not in x.dims or is_static_one(x.shape[dim]):
        return views.view(x, shape, [None if d == dim else d for d in range(x.rank)])
    with step() as s:
        indices, j = s.indices(shape, swept=[dim]), s.axis(x.shape[dim])
        value = s.read(x, [*indices[:dim], j, *indices[dim + 1 :]], wide(x.dtype))
        stride = s.read(1 if part.step is None else part.step, [], "index")
        column = s.read(start, [], "index") + indices[dim] * stride
        return s.write(value.pick(column, j), indices, shape, x.dtype)


def _take_one(x: Traced, dim: int, index: Any) -> Traced:
    """Leaves the dimension, to be read at 0."""
    at = derive(_position, x.shape[dim], index)
    if dim in x.dims and x.buffer in current().arrays:
        return take_slice(x, dim, slice(at, at + 1))
    if dim not in x.dims or is_static_one(x.shape[dim]):
        operator.index(at)  # Guards that it is in range.
        return x
    return gather(x, dim, elementwise.full([1] * x.rank, at, "i64"), wraps=False)


def _cut_to_axis(x: Traced, dim: int, length: Any) -> Traced:
    """An argument is cut to the part that an index of attention visits, which is read in order."""
    if x.shape[dim] < length:
        sizes = example(length), example(x.shape[dim])
        raise IndexError("an index that takes {} values is out of range for {}".format(*sizes))
    is_longer = x.buffer in current().arrays and x.shape[dim] != length
    return take_slice(x, dim, slice(length)) if is_longer else x


def _take_many(x: Traced, tensors: dict[int, Traced], place: int) -> Traced:
    """Indexes some dimensions by tensors, whose common shape stands at `place` among the rest."""
    followed = {}
    for dim, index in tensors.items():
        if index.buffer in current().positions:
            axis, length = current().positions[index.buffer]
            x = _cut_to_axis(x, dim, length)
            if current().unify(length, x.shape[dim]):
                followed[dim] = axis
    common = views.common_shape(*(index.shape for index in tensors.values()))
    rest = [size for dim, size in enumerate(x.shape) if dim not in tensors]
    shape = (*rest[:place], *common, *rest[place:])
    with step() as s:
        indices = s.indices(shape)
        inner = indices[place : place + len(common)]
        outer = iter(indices[:place] + indices[place + len(common) :])
        sources, picks = [], []
        for dim, size in enumerate(x.shape):
            if dim not in tensors or dim in followed:
                sources.append(followed[dim] if dim in followed else next(outer))
                continue
            index = views.broadcast(tensors[dim], common)
            # In x[arange(n), labels] each row reads only itself, so that its kernels can fuse.
            counted = index.dims[0] if index.buffer in current().counters else None
            if counted is not None and current().unify(size, common[counted]):
                sources.append(inner[counted])
            else:
                sources.append(j := s.axis(size))
                picks.append((_from_either_end(s.read(index, inner, "i64"), j), j))
        value = s.read(x, sources, wide(x.dtype))
        for column, j in picks:
            value = value.pick(column, j)
        return s.write(value, indices, shape, x.dtype)


def _count_through(item: Any) -> Any:
    if type(item) is not range:
        return item
    return elementwise.arange(item.start, item.stop, item.step, "i64")


def subscript(x: Traced, key: Any, numbers_are_tensors: bool) -> Traced:
    """x[key]. In NumPy a number beside tensors counts as one in placing their dimensions."""
    items = [_count_through(item) for item in (key if isinstance(key, tuple) else [key])]
    for item in items:
        if isinstance(item, Traced):
            _check_integers(item)
        elif not (item is None or item is ... or type(item) is slice or is_number(item)):
            raise TypeError(f"an index of type {type(item).__name__} is not supported")
        elif isinstance(item, bool):
            raise TypeError("an index of type bool is not supported")
    joined = [
        n
        for n, item in enumerate(items)
        if isinstance(item, Traced) or (numbers_are_tensors and is_number(item))
    ]
    between = items[joined[0] : joined[-1]] if joined else []
    are_apart = any(not isinstance(item, Traced) and not is_number(item) for item in between)

    ellipses = [n for n, item in enumerate(items) if item is ...]
    missing = x.rank - sum(item is not None and item is not ... for item in items)
    if missing < 0 or len(ellipses) > 1:
        raise IndexError(f"there are too many indices for the shape {example(x.shape)}")
    at = ellipses[0] if ellipses else len(items)
    items[at : at + 1] = [slice(None)] * missing

    origins: list[int | None] = []
    tensors, dims = {}, iter(range(x.rank))
    for item in items:
        dim = None if item is None else next(dims)
        if isinstance(item, Traced):
            tensors[len(origins)] = item
        elif dim is not None and type(item) is slice:
            x = take_slice(x, dim, item)
        elif dim is not None:
            x = _take_one(x, dim, item)
            continue
        origins.append(dim)
    x = views.rearrange(x, origins)
    return _take_many(x, tensors, 0 if are_apart else min(tensors)) if tensors else x


def take(x: Traced, axis: Any, index: Any) -> Traced:
    return subscript(x, (*[slice(None)] * views.normalize(axis, x.rank), index), False)
