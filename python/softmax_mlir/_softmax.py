"""Softmax, its logarithm, its normaliser and its largest values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from typing import Any

from . import _programs
from ._arguments import (
    EAGER,
    AnyArray,
    Array,
    Call,
    Checks,
    kernel_for,
    result_element,
    rows_of,
    score_of,
    type_of,
    with_autograd,
)
from ._native import Family, GradientError, Kernel

# A kernel gains from knowing a small k. On a GPU, each thread has room for the most that it serves.
FEW_RANKS, SOME_RANKS, MAX_K = 16, 128, 1024


def _quick_path(
    program: Callable[..., str], options: Callable[[_programs.Score], tuple[Hashable, ...]]
) -> Callable[..., Any]:
    """For calls with no option but a temperature. A short row cannot afford to check more.

    It gives None for a call that it leaves to the general path.
    """

    def make(array_type: tuple[str, int], axis: int, is_tempered: bool) -> Kernel:
        rows, score = rows_of(array_type, axis), _programs.Score(temperature=is_tempered)
        return kernel_for(program, rows, rows.element, *options(score))._native

    return Family(make, _programs.SMALLEST_SETTING, _programs.LARGEST_SETTING).run


_quick_softmax = _quick_path(_programs.softmax, lambda score: (score, False))
_quick_log_softmax = _quick_path(_programs.log_softmax, lambda score: (score,))
_quick_logsumexp = _quick_path(_programs.logsumexp, lambda _: ())


def softmax(
    x: Array,
    axis: int = -1,
    out: Array | None = None,
    *,
    temperature: float | AnyArray | None = None,
    mask: AnyArray | None = None,
    softcap: float | None = None,
    dtype: Any = None,
    zero_masked_rows: bool = False,
) -> Array:
    """exp(s) / Σ exp(s) along `axis`, where s is x after these steps, in this order.

    temperature: divides. It is a number, or an array with a value for each row.
    softcap: gives softcap * tanh(s / softcap).
    mask: broadcasts to x. A boolean mask keeps where it is true, and a float mask is added.

    The result has `dtype`, by default that of x. A row with nothing left gives NaN, or zeros with
    `zero_masked_rows`. `out` may be x.
    """
    result: Array
    try:
        is_plain = mask is None and softcap is None and dtype is None and not zero_masked_rows
        if not is_plain or (result := _quick_softmax(x, axis, out, temperature)) is None:
            rows = rows_of(type_of(x), axis)
            score, extras = score_of(x.shape, rows.axis, temperature, softcap, mask)
            element = result_element(dtype, rows.element)
            kernel = kernel_for(_programs.softmax, rows, element, score, bool(zero_masked_rows))
            result = kernel(x, *extras, out=out)
    except GradientError as error:
        options = {"temperature": temperature, "mask": mask, "softcap": softcap, "dtype": dtype}
        result = with_autograd(
            error, "softmax", x, out, axis=axis, zero_masked_rows=zero_masked_rows, **options
        )
    return result


def log_softmax(
    x: Array,
    axis: int = -1,
    out: Array | None = None,
    *,
    temperature: float | AnyArray | None = None,
    mask: AnyArray | None = None,
    softcap: float | None = None,
    dtype: Any = None,
) -> Array:
    """The logarithm of `softmax`, with the same options, computed so that nothing underflows."""
    result: Array
    try:
        is_plain = mask is None and softcap is None and dtype is None
        if not is_plain or (result := _quick_log_softmax(x, axis, out, temperature)) is None:
            rows = rows_of(type_of(x), axis)
            score, extras = score_of(x.shape, rows.axis, temperature, softcap, mask)
            element = result_element(dtype, rows.element)
            result = kernel_for(_programs.log_softmax, rows, element, score)(x, *extras, out=out)
    except GradientError as error:
        options = {"temperature": temperature, "mask": mask, "softcap": softcap, "dtype": dtype}
        result = with_autograd(error, "log_softmax", x, out, axis=axis, **options)
    return result


def logsumexp(x: Array, axis: int = -1, out: Array | None = None, *, dtype: Any = None) -> Array:
    """log Σ exp(x) along `axis`, which the result lacks."""
    result: Array
    try:
        if dtype is not None or (result := _quick_logsumexp(x, axis, out, None)) is None:
            rows = rows_of(type_of(x), axis)
            element = result_element(dtype, rows.element)
            result = kernel_for(_programs.logsumexp, rows, element)(x, out=out)
    except GradientError as error:
        result = with_autograd(error, "logsumexp", x, out, axis=axis, dtype=dtype)
    return result


def topk_call(
    checks: Checks,
    x: Any,
    k: int,
    axis: int,
    dtype: Any,
    temperature: Any,
    softcap: float | None,
    mask: Any,
) -> Call:
    rows = rows_of(type_of(x), axis)
    k, length = operator.index(k), x.shape[rows.axis]
    if not 0 <= k <= min(length, MAX_K):
        raise ValueError(f"k is {k}, but must be from 0 to {MAX_K} and at most the row's {length}")
    score, extras = score_of(x.shape, rows.axis, temperature, softcap, mask, checks)
    program = _programs.softmax_topk, rows, result_element(dtype, rows.element)
    if k <= FEW_RANKS:
        return Call((*program, k, score), (x, *extras))
    return Call((*program, SOME_RANKS if k <= SOME_RANKS else MAX_K, score, True), (x, *extras, k))


def softmax_topk(
    x: Array,
    k: int,
    axis: int = -1,
    out: tuple[Array, Array] | None = None,
    *,
    temperature: float | AnyArray | None = None,
    mask: AnyArray | None = None,
    softcap: float | None = None,
    dtype: Any = None,
) -> tuple[Array, Array]:
    """The k largest probabilities of each row, largest first, and their int64 indices.

    They are shares of the whole row, with the options of `softmax`. Ties go to the lower index.
    """
    call = topk_call(EAGER, x, k, axis, dtype, temperature, softcap, mask)
    try:
        result: tuple[Array, Array] = kernel_for(*call.program)(*call.arguments, out=out)
    except GradientError as error:
        options = {"temperature": temperature, "mask": mask, "softcap": softcap, "dtype": dtype}
        result = with_autograd(error, "softmax_topk", x, out, k=k, axis=axis, **options)
    return result
