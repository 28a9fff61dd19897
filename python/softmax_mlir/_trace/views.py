"""Operations that change a tensor's shape. All but a reshape only change how it is indexed."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from .numbers import Number, Size, example, is_static_one
from .trace import Traced, copy, current, step


def normalize(axis: Any, rank: int) -> int:
    if axis is None:
        raise TypeError("it needs an axis")
    axis = operator.index(axis)
    if not -rank <= axis < rank:
        raise IndexError(f"axis {axis} is out of range for {rank} dimensions")
    return int(axis % rank)


def as_tuple(items: Any) -> tuple[Any, ...]:
    return tuple(items) if isinstance(items, (tuple, list, range)) else (items,)


def spread(items: tuple[Any, ...]) -> tuple[Any, ...]:
    """For a function that takes either `(2, 3)` or `2, 3`."""
    return as_tuple(items[0]) if len(items) == 1 else items


def normalize_all(axes: Any, rank: int) -> list[int]:
    """`axes` is one, several, or None for all."""
    found = list(range(rank)) if axes is None else [normalize(a, rank) for a in as_tuple(axes)]
    if len(set(found)) < len(found):
        raise ValueError(f"an axis is repeated in {example(axes)}")
    return found


def check_sizes(shape: Any) -> tuple[Size, ...]:
    sizes = as_tuple(shape)
    if any(operator.index(example(size)) < 0 for size in sizes):
        raise ValueError(f"the shape {example(sizes)} has a negative size")
    return tuple(size if type(size) is Number else int(size) for size in sizes)


def view(x: Traced, shape: Iterable[Size], origins: Sequence[int | None]) -> Traced:
    """Dimension n is x's `origins[n]`, or new. Those of x that go unnamed are read at 0."""
    dims = tuple(origins.index(d) if d is not None and d in origins else None for d in x.dims)
    return Traced(tuple(shape), x.dtype, x.buffer, dims)


def rearrange(x: Traced, origins: Sequence[int | None]) -> Traced:
    return view(x, (1 if dim is None else x.shape[dim] for dim in origins), origins)


def permute(x: Traced, order: Sequence[Any]) -> Traced:
    if len(order) != x.rank:
        raise ValueError(f"{example(order)} is no order of {x.rank} dimensions")
    return rearrange(x, normalize_all(order, x.rank))


def reverse(x: Traced) -> Traced:
    return rearrange(x, range(x.rank)[::-1])


def swap(x: Traced, first: Any, second: Any) -> Traced:
    order, a, b = list(range(x.rank)), normalize(first, x.rank), normalize(second, x.rank)
    order[a], order[b] = b, a
    return rearrange(x, order)


def move(x: Traced, source: Any, destination: Any) -> Traced:
    moved, places = normalize_all(source, x.rank), normalize_all(destination, x.rank)
    if len(moved) != len(places):
        raise ValueError("source and destination must have as many axes")
    order = [dim for dim in range(x.rank) if dim not in moved]
    for place, dim in sorted(zip(places, moved)):
        order.insert(place, dim)
    return rearrange(x, order)


def unsqueeze(x: Traced, axes: Any) -> Traced:
    rank, old = x.rank + len(as_tuple(axes)), iter(range(x.rank))
    new = normalize_all(axes, rank)
    return rearrange(x, [None if dim in new else next(old) for dim in range(rank)])


def squeeze(x: Traced, axes: Any) -> Traced:
    """Drops those of these dimensions that have size 1."""
    chosen = normalize_all(axes, x.rank)
    return rearrange(x, [d for d in range(x.rank) if d not in chosen or x.shape[d] != 1])


def common_size(first: Size, second: Size) -> Size | None:
    """What two sizes broadcast to. A size of 1 is guarded only if it meets another size."""
    if is_static_one(first) or is_static_one(second):
        return second if is_static_one(first) else first
    if current().unify(first, second):
        return first
    if example(second) == 1:
        first, second = second, first
    return second if first == 1 else None


def common_shape(*shapes: Sequence[Size]) -> tuple[Size, ...]:
    result: list[Size] = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for dim, size in enumerate(shape, len(result) - len(shape)):
            common = common_size(result[dim], size)
            if common is None:
                listed = " and ".join(str(example(tuple(shape))) for shape in shapes)
                raise ValueError(f"the shapes {listed} do not broadcast")
            result[dim] = common
    return tuple(result)


def broadcast(x: Traced, shape: Sequence[Size]) -> Traced:
    new = len(shape) - x.rank
    origins: list[int | None] = [None] * new
    for dim, (own, size) in enumerate(zip(x.shape, shape[new:])):
        if not is_static_one(own) and current().unify(size, own):
            origins.append(dim)
        elif own == 1:
            origins.append(None)
    if new < 0 or len(origins) < len(shape):
        raise ValueError(f"the shape {example(x.shape)} does not broadcast to {example(shape)}")
    return view(x, shape, origins)


def flatten(x: Traced, first: Any = 0, last: Any = -1) -> Traced:
    if x.rank == 0:
        return unsqueeze(x, 0)
    start, end = normalize(first, x.rank), normalize(last, x.rank) + 1
    if start >= end:
        raise ValueError("the first dimension comes after the last")
    return reshape(x, (*x.shape[:start], _product(x.shape[start:end]), *x.shape[end:]))


def reshape(x: Traced, shape: Any) -> Traced:
    sizes = list(as_tuple(shape))
    unknown = [dim for dim, size in enumerate(sizes) if example(size) == -1 and size == -1]
    known = check_sizes([size for dim, size in enumerate(sizes) if dim not in unknown[:1]])
    have, want = math.prod(example(x.shape)), math.prod(example(known))
    if (want == 0 or have % want) if unknown else have != want:
        raise ValueError(f"the shape {example(x.shape)} cannot become {example(tuple(sizes))}")
    target: list[Size | None] = list(known)
    if unknown:
        target.insert(unknown[0], None)

    # Dimensions of size 1 come and go by indexing.
    x = rearrange(x, [dim for dim, size in enumerate(x.shape) if not is_static_one(size)])
    ones = [dim for dim, size in enumerate(target) if size is not None and is_static_one(size)]
    return unsqueeze(_regroup(x, [s for dim, s in enumerate(target) if dim not in ones]), ones)


def _product(sizes: Iterable[Size]) -> Any:
    return math.prod(sizes)


def _count_shared(old: Sequence[Size], new: Sequence[Size | None]) -> int:
    for count, (own, size) in enumerate(zip(old, new)):
        # A product that equals one of its factors does so by chance.
        is_product = type(size) is Number and size.factors and size is not own
        if size is None or is_product or not current().unify(own, size):
            return count
    return min(len(old), len(new))


def _repeat_each(x: Traced, start: int, end: int, total: Size) -> Traced:
    """Merges a dimension with broadcast ones after it, as for grouped heads, by a divided index."""
    trace, shape = current(), (*x.shape[:start], total, *x.shape[end:])
    repeats = trace.function.index(trace.extent(_product(x.shape[start + 1 : end])))
    with step() as s:
        indices = s.indices(shape, swept=[start])
        merged = [indices[start].floordiv(repeats), *[0] * (end - start - 1)]
        value = s.read(x, [*indices[:start], *merged, *indices[start + 1 :]], x.buffer.element)
        return s.write(value, indices, shape, x.dtype)


def _regroup(x: Traced, target: list[Size | None]) -> Traced:
    """Merges the dimensions between those that stay at either end, and splits them anew."""
    start = _count_shared(x.shape, target)
    kept = _count_shared(x.shape[start:][::-1], target[start:][::-1])
    end, parts = x.rank - kept, target[start : len(target) - kept]
    total, known = _product(x.shape[start:end]), _product(s for s in parts if s is not None)
    rest = total if is_static_one(known) else total // known if known != 0 else 0
    sizes = [rest if size is None else size for size in parts]
    before, after = x.shape[:start], x.shape[end:]
    if _product(sizes) != total:
        raise ValueError(f"the empty shape {example(x.shape)} cannot be regrouped this way")
    if start == end or not sizes:
        origins = [*range(start), *[None] * len(sizes), *range(end, x.rank)]
        return view(x, (*before, *sizes, *after), origins)
    if end - start == len(sizes) == 1:
        return x
    is_repeated = start in x.dims and set(x.dims).isdisjoint(range(start + 1, end))
    if is_repeated and len(sizes) == 1 and total != 0:
        return _repeat_each(x, start, end, total)

    buffer = (x if x.is_whole_buffer else copy(x, x.buffer.element)).buffer
    if end - start > 1:
        groups = [[dim] for dim in range(x.rank)]
        buffer = buffer.collapse([*groups[:start], range(start, end), *groups[end:]])
    if len(sizes) > 1:
        split = [*([size] for size in before), sizes, *([size] for size in after)]
        buffer = buffer.expand([[current().extent(size) for size in group] for group in split])
    shape = (*before, *(sizes if len(sizes) > 1 else [total]), *after)
    return Traced(shape, x.dtype, buffer, tuple(range(len(shape))))
