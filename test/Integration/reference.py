"""The numerical contract in NumPy: expected values, and the error allowed in each."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}
MIN_EXPONENT = {"f16": -14, "bf16": -126, "f32": -126, "f64": -1022}
_STORAGE = {"f16": np.float16, "bf16": np.float32, "f32": np.float32, "f64": np.float64}


def round_to(values: npt.ArrayLike, element: str) -> Array:
    """NumPy has no bf16, so those values are held as f32."""
    with np.errstate(over="ignore"):
        array: Array = np.array(values, _STORAGE[element], order="K")
    if element == "bf16":
        bits = array.view(np.uint32)
        rounded = (bits + np.uint32(0x7FFF) + ((bits >> 16) & 1)) & np.uint32(0xFFFF0000)
        array[...] = np.where(np.isnan(array), bits, rounded.astype(np.uint32)).view(np.float32)
    return array


def last_place(values: Array, element: str) -> Array:
    """One unit in the last place of each value."""
    exponent = np.where(values == 0, -10_000, np.frexp(values)[1] - 1)
    exponent = np.maximum(exponent, MIN_EXPONENT[element]) - FRACTION_BITS[element]
    return np.asarray(np.ldexp(np.ones_like(values), exponent))


def _sum(values: Array, axis: int) -> Array:
    return np.asarray(values.sum(axis, dtype=np.longdouble, keepdims=True), values.dtype)


@np.errstate(all="ignore")
def expect(
    op: str, scores: Array, axis: int = -1, element: str = "f32", drifts: bool = False
) -> tuple[Array, Array]:
    """The value and the bound of `op`: softmax, zero_masked, log_softmax or logsumexp.

    `drifts` allows the error of the per-element online form.
    """
    x = scores.astype(np.longdouble if element == "f64" else np.float64)
    computed_in = "f64" if element == "f64" else "f32"
    unit = 2.0 ** -FRACTION_BITS[computed_in]
    base = 32 + (x.shape[axis] / 2 if drifts else 0)
    peak = x.max(axis, keepdims=True, initial=-np.inf)
    shifted = x - peak

    if op == "logsumexp":
        shift = np.where(np.isinf(peak), 0, peak)
        value = (shift + np.log(_sum(np.exp(x - shift), axis))).squeeze(axis)
        bound = (base + 2 * abs(value)) * unit + last_place(peak, computed_in).squeeze(axis)
    elif op == "log_softmax":
        value = shifted - np.log(_sum(np.exp(shifted), axis))
        bound = (base + 2 * abs(value)) * unit
    else:
        value = np.exp(shifted) / _sum(np.exp(shifted), axis)
        if op == "zero_masked":
            value = np.where(peak == -np.inf, 0, value)
        bound = (base + 2 * abs(shifted)) * unit * value
        may_be_zero = value < 2.0 ** (MIN_EXPONENT[computed_in] + 1)
        bound = np.where(may_be_zero, value, bound)

    if element != computed_in:
        bound = bound + last_place(value, element)
    if op in ("softmax", "zero_masked"):
        bound = np.where(value == 0, 0, bound)
    rounded = round_to(value, element)
    return np.where(np.isinf(rounded), rounded, value), bound


def assert_within(actual: Array, expected: Array, bound: npt.ArrayLike, what: str = "") -> None:
    """A NaN or an infinity must be matched by the same."""
    if actual.shape != expected.shape:
        raise AssertionError(f"{what}: the shape is {actual.shape}, not {expected.shape}")
    bounds = np.broadcast_to(np.asarray(bound), expected.shape)
    with np.errstate(invalid="ignore"):
        is_near = np.isfinite(expected) & (abs(actual - expected) <= bounds)
    wrong = ~(is_near | (actual == expected) | (np.isnan(actual) & np.isnan(expected)))
    if wrong.any():
        at = tuple(np.argwhere(wrong)[0].tolist())
        raise AssertionError(
            f"{what}: {wrong.sum()} of {wrong.size} are wrong; the first, at {at}, is "
            f"{actual[at]!r} but should be {expected[at]!r} within {bounds[at]:.3g}"
        )


def assert_near(actual: Array, expected: Array, what: str = "", element: str = "f32") -> None:
    """The bound for any other program on inputs of unit scale, whose result is of `element`."""
    largest = abs(expected[np.isfinite(expected)]).max(initial=0)
    rounding = last_place(expected, element) if element in ("f16", "bf16") else 0
    assert_within(actual, expected, 2e-5 * largest + rounding, what)
