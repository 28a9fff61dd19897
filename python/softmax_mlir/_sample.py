"""Draws a token from each row of logits."""

from __future__ import annotations

import operator
from math import inf, nan
from typing import Any

import numpy as np

from ._arguments import (
    AnyArray,
    Array,
    broadcast,
    check_float,
    is_number,
    is_on_host,
    kernel_for,
    row_shape,
    rows_of,
)
from ._builder import Function, Value, exp, log, maximum, real_type, where
from ._libraries import DTYPE_NAMES
from ._native import type_of
from ._programs import Broadcast, Rows, read

# Each setting is from 0 to this, in the order of the program's arguments.
MOST = {"uniform": 1, "temperature": 2.0**126, "top_k": inf, "top_p": 1, "min_p": 1}


def program(x: Rows, *settings: Broadcast | None) -> str:
    """A setting is None for a number. The filters go by the logits, which nothing has rounded."""
    f, real = Function("sample"), real_type(x.element)
    with f.kernel() as kernel:
        axes, rows, j = x.make_axes(kernel)
        s = read(f, x.element, axes, real)
        given = [each.read(f, rows, real) if each else f.scalar(real) for each in settings]
        uniform, temperature, top_k, top_p, min_p = (each.detach() for each in given)
        is_valid = uniform == uniform
        for setting, most in zip(given, MOST.values()):
            is_valid &= (setting >= 0) & (setting <= most)

        is_greedy = 1 / abs(temperature) == inf
        rate = 1 / where(is_greedy, 1, given[1])
        gap = s - s.max(j).detach()
        e = exp(gap * rate)

        def up_to(value: Value, index: Value, is_wanted: Value) -> Value:
            """The outer condition is the cheaper one, and saves most exponentials."""
            return where(is_wanted, where((s > value) | (j <= index), e, 0), 0)

        count = where(is_greedy | (top_k == 0), inf, top_k)
        kth = s.threshold(f.constant(1, real), count, j)
        share = where(is_greedy, 1, top_p)
        nucleus = s.threshold(up_to(*kth, s >= kth[0]), share, j, share=True)
        least, last = (where(nucleus[0] > -inf, *pair) for pair in zip(nucleus, kth))
        widest = maximum(temperature * log(min_p), -float(np.finfo(DTYPE_NAMES[real]).max))
        widest = where(is_valid, where(is_greedy, 0, widest), nan)

        kept = up_to(least, last, (s >= least) & (gap >= widest))
        token, total = kept.search(where(is_greedy, 0, uniform), j)
        log_p = where(is_greedy, 0, gap.pick(token, j) * rate - log(total))
        results = maximum(token.to("i64"), 0), where(total > 0, log_p, nan)
        outputs = [kernel.write(each, rows) for each in results]
    return f.finish(*outputs)


def _check(name: str, value: float) -> None:
    if not 0 <= value <= MOST[name]:
        limits = "at least 0" if MOST[name] == inf else f"from 0 to {MOST[name]:g}"
        raise ValueError(f"{name} must be {limits}, not {value}")


def _setting_type(name: str, value: Any, shape: tuple[int, ...]) -> Broadcast | None:
    if is_number(value):
        _check(name, operator.index(value) if name == "top_k" else value)
        return None
    found = broadcast(value, shape, name)
    if name != "top_k":
        check_float(found.element, name)
    elif found.element not in ("i8", "i16", "i32", "i64"):
        raise TypeError(f"top_k must be signed integers, not {DTYPE_NAMES[found.element]}")
    if name != "uniform" and is_on_host(value) and 0 not in value.shape:
        values = value if hasattr(value, "min") else np.from_dlpack(value)
        for extreme in (values.min(), values.max()):
            _check(name, extreme.item())
    return found


def sample(
    logits: Array,
    uniform: float | AnyArray,
    temperature: float | AnyArray = 1.0,
    top_k: int | AnyArray = 0,
    top_p: float | AnyArray = 1.0,
    min_p: float | AnyArray = 0.0,
    *,
    axis: int = -1,
    out: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """A token for each row, as int64, and its log-probability among those that are kept.

    `uniform` has a number in [0, 1) for each row. Each setting is a number, or an array with a
    value for each row. They apply in this order, with ties to the lower index:

    temperature: divides the logits. 0 takes the argmax.
    top_k: keeps that many of the largest. 0 keeps all.
    top_p: of those, keeps the fewest largest that have this share of their probability.
    min_p: of those, keeps what has at least this share of the largest probability.

    The token is the first at which the running sum of what is kept exceeds `uniform` times its
    total. A row with a NaN or +inf, or with nothing but -inf, gives token 0 and NaN.
    """
    rows = rows_of(type_of(logits), axis, "logits")
    if logits.shape[rows.axis] == 0:
        raise ValueError("logits has no columns to draw from")
    shape, settings = (
        row_shape(logits.shape, rows.axis),
        (uniform, temperature, top_k, top_p, min_p),
    )
    types = [_setting_type(name, value, shape) for name, value in zip(MOST, settings)]
    result: tuple[Array, Array] = kernel_for(program, rows, *types)(logits, *settings, out=out)
    return result
