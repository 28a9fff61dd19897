"""Draws a token from each row of logits."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from . import _sample_program
from ._arguments import (
    EAGER,
    AnyArray,
    Array,
    Call,
    Checks,
    broadcast,
    check_float,
    is_number,
    is_on_host,
    kernel_for,
    row_shape,
    rows_of,
    type_of,
)
from ._libraries import DTYPE_NAMES
from ._programs import Broadcast
from ._sample_program import MOST


def _check(name: str, value: float) -> None:
    if not (value >= 0 and (name == "top_k" or value <= MOST[name])):
        limits = "at least 0" if MOST[name] == inf else f"from 0 to {MOST[name]:g}"
        raise ValueError(f"{name} must be {limits}, not {value}")


def _setting_type(name: str, value: Any, shape: tuple[int, ...], reads: bool) -> Broadcast | None:
    if is_number(value):
        if name == "top_k" and not hasattr(value, "__index__"):
            raise TypeError(f"top_k must be an integer, not {value!r}")
        _check(name, value)
        return None
    if not hasattr(value, "shape"):
        raise TypeError(f"{name} must be a number or an array, not {value!r}")
    found = broadcast(value, shape, name)
    if name != "top_k":
        check_float(found.element, name)
    elif found.element not in ("i8", "i16", "i32", "i64"):
        raise TypeError(f"top_k must be signed integers, not {DTYPE_NAMES[found.element]}")
    if reads and name != "uniform" and is_on_host(value) and 0 not in value.shape:
        values = value if hasattr(value, "min") else np.from_dlpack(value)
        for extreme in (values.min(), values.max()):
            _check(name, extreme.item())
    return found


def sample_call(checks: Checks, logits: Any, axis: int, *settings: Any) -> Call:
    rows = rows_of(type_of(logits), axis, "logits")
    if logits.shape[rows.axis] == 0:
        raise ValueError("logits has no columns to draw from")
    shape = row_shape(logits.shape, rows.axis)
    types = [_setting_type(*each, shape, checks is EAGER) for each in zip(MOST, settings)]
    return Call((_sample_program.sample, rows, *types), (logits, *settings))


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
    call = sample_call(EAGER, logits, axis, uniform, temperature, top_k, top_p, min_p)
    result: tuple[Array, Array] = kernel_for(*call.program)(*call.arguments, out=out)
    return result
