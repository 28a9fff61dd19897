"""Element-wise operations, and new tensors. The caller's library decides each result's dtype."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

from .. import _builder as scalar
from .._builder import FLOATS, Value
from . import views
from .numbers import Number, Size, derive, example, force, is_number
from .scalar_functions import ARITHMETIC, LOGIC, ON_BOOLEANS, POWERS, PREDICATES, Scalars
from .trace import Operand, Traced, copy, current, step, wide

NAMES = (*ARITHMETIC, *PREDICATES, *LOGIC, "pow")


def apply(
    function: Scalars, operands: Sequence[Operand], dtype: str, types: Sequence[str] = ()
) -> Traced:
    """Broadcasts the operands, and reads them as `types`: by default, as the result's type."""
    for x in operands:
        if not isinstance(x, Traced) and not is_number(x):
            raise TypeError(f"an operand is a {type(x).__name__}, but must be an array or a number")
    shape = views.common_shape(*(x.shape for x in operands if isinstance(x, Traced)))
    operands = [views.broadcast(x, shape) if isinstance(x, Traced) else x for x in operands]
    with step() as s:
        indices = s.indices(shape)
        types = types or [dtype] * len(operands)
        values = [s.read(x, indices, wide(type)) for x, type in zip(operands, types)]
        return s.write(function(*values).to(wide(dtype)), indices, shape, dtype)


def call(name: str, operands: Sequence[Operand], dtype: str) -> Traced:
    """One of `NAMES`. For a predicate, `dtype` is the operands' common one."""
    if name == "pow":
        return power(operands[0], operands[1], dtype)
    if name in LOGIC:
        return apply(LOGIC[name], operands, "i1")
    if name in PREDICATES:
        # A number may be out of a narrow integer's range, and true must be above false.
        is_exact = dtype in FLOATS or (dtype != "i1" and all(type(x) is Traced for x in operands))
        types = [dtype if is_exact else "i64"] * len(operands)
        return apply(PREDICATES[name], operands, "i1", types)
    on_booleans = ON_BOOLEANS.get(name) if dtype == "i1" else None
    return apply(on_booleans or ARITHMETIC[name], operands, dtype)


def power(base: Any, exponent: Any, dtype: str) -> Traced:
    if dtype not in FLOATS:
        exponent = force(exponent)
        if isinstance(exponent, Traced) or not 0 <= exponent < 64:
            raise ValueError("the exponent of integers must be a number from 0 to 63")
        factors = [base] * int(exponent) or [base, 1]
        return apply(lambda *x: math.prod(x[1:], start=x[0]) if exponent else x[1], factors, dtype)
    if type(exponent) in (int, float) and exponent in POWERS:
        return apply(POWERS[exponent], [base], dtype)
    if type(base) in (int, float) and base == 2:
        return apply(ARITHMETIC["exp2"], [exponent], dtype)
    return apply(functools.partial(scalar.math, "powf"), [base, exponent], dtype)


def where(condition: Operand, if_true: Operand, if_false: Operand, dtype: str) -> Traced:
    return apply(scalar.where, [condition, if_true, if_false], dtype, ["i1", dtype, dtype])


def clamp(x: Operand, low: Operand | None, high: Operand | None, dtype: str) -> Traced:
    """As in PyTorch, a value on a bound shares its gradient with a tensor, and has none on a
    number. A NaN anywhere gives NaN."""
    if dtype in FLOATS and (isinstance(low, Traced) or isinstance(high, Traced)):
        bounds = -math.inf if low is None else low, math.inf if high is None else high
        return apply(_between, [x, *bounds], dtype)
    result = x if isinstance(x, Traced) and x.dtype == dtype else apply(_same, [x], dtype)
    for bound, is_beyond in ((low, operator.le), (high, operator.ge)):
        if bound is not None:
            result = apply(functools.partial(_limit, is_beyond), [result, bound], dtype)
    return result


def _between(x: Value, low: Value, high: Value) -> Value:
    unshared = scalar.where(x < low, low, scalar.where(x > high, high, x))
    return scalar.where(low == high, unshared, scalar.minimum(scalar.maximum(x, low), high))


def _limit(is_beyond: Scalars, x: Value, bound: Value) -> Value:
    return scalar.where(is_beyond(x, bound) | (bound != bound), bound, x)


def _same(x: Value) -> Value:
    return x


def root(x: Traced) -> Traced:
    """The square root of a sum of squares. Its gradient at 0 is 0."""
    return apply(lambda v: scalar.where(v == 0, 0, scalar.math("sqrt", v)), [x], x.dtype)


def round_to(x: Traced, decimals: Any) -> Traced:
    if decimals == 0 or (decimals > 0 and x.dtype not in FLOATS):
        return call("round", [x], x.dtype)
    there, back = ("mul", "div") if decimals > 0 else ("div", "mul")
    scale, dtype = 10.0 ** abs(decimals), x.dtype if x.dtype in FLOATS else "f64"
    whole = call("round", [call(there, [x, scale], dtype)], dtype)
    return cast(call(back, [whole, scale], dtype), x.dtype)


def replace_non_finite(x: Traced, nan: Operand, high: Operand, low: Operand) -> Traced:
    def replace(v: Value, nan: Value, high: Value, low: Value) -> Value:
        finite = scalar.where(v == math.inf, high, scalar.where(v == -math.inf, low, v))
        return scalar.where(v != v, nan, finite)

    return apply(replace, [x, nan, high, low], x.dtype) if x.dtype in FLOATS else x


def cast(x: Traced, dtype: str | None) -> Traced:
    """Unlike arithmetic, a cast to 16 bits rounds."""
    if dtype is None or dtype == x.dtype:
        return x
    return dataclasses.replace(copy(x, dtype), dtype=dtype)


def detach(x: Traced) -> Traced:
    return apply(Value.detach, [x], x.dtype) if x.dtype in FLOATS else x


def full(shape: Any, value: Operand, dtype: str) -> Traced:
    return views.broadcast(apply(_same, [value], dtype), views.check_sizes(shape))


def _count(start: float, stop: float, stride: float) -> int:
    return max(math.ceil((stop - start) / stride), 0)


def arange(start: Any, stop: Any, stride: Any, dtype: str) -> Traced:
    if not all(map(is_number, (start, stop, stride))):
        raise TypeError("the bounds must be numbers, since they decide a size")
    is_counter = type(start) is type(stride) is int and (start, stride) == (0, 1)
    is_size = is_counter and type(example(stop)) is int and stop >= 0
    size: Size = stop if is_size else derive(_count, start, stop, stride)
    is_whole = all(isinstance(example(x), int) for x in (start, stride))
    type_ = "i64" if is_whole else "f64"
    with step() as s:
        i = s.axis(size)
        value = i.to(type_)
        if not is_counter:
            value = s.read(start, [], type_) + value * s.read(stride, [], type_)
        result = s.write(value.to(wide(dtype)), [i], [size], dtype)
    if is_counter and dtype in ("i32", "i64"):
        current().counters.add(result.buffer)
    return result


def diagonals(rows: Size, columns: Size) -> Traced:
    """Each element's column less its row."""
    row = views.unsqueeze(arange(0, rows, 1, "i64"), 1)
    return call("sub", [arange(0, columns, 1, "i64"), row], "i64")


def triangle(x: Traced, comparison: str, diagonal: int | Number) -> Traced:
    """Keeps the diagonals that are "le" or "ge" this one."""
    if x.rank < 2:
        raise ValueError(f"the shape {example(x.shape)} has fewer than two dimensions")
    return where(call(comparison, [diagonals(*x.shape[-2:]), diagonal], "i64"), x, 0, x.dtype)
