"""Softmax and its relatives, with the signatures of their namesakes in `softmax_mlir`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

import softmax_mlir as sm

from .. import _programs
from .._arguments import Call, Checks, normalize_axis, result_element, rows_of, score_of, type_of
from .._attention import attention_call
from .._autograd import is_eager
from .._sample import sample_call
from .._softmax import topk_call
from . import _ops
from ._tracing import in_graph, run


def _scored_call(
    checks: Checks,
    name: str,
    x: Tensor,
    axis: int,
    dtype: torch.dtype | None,
    temperature: Any,
    softcap: float | None,
    mask: Tensor | None,
    *options: Any,
) -> Call:
    if isinstance(temperature, Tensor) and not temperature.is_floating_point():
        temperature = temperature.double()
    rows = rows_of(type_of(x), axis)
    score, extras = score_of(x.shape, rows.axis, temperature, softcap, mask, checks)
    element = result_element(dtype, rows.element)
    return Call((getattr(_programs, name), rows, element, score, *options), (x, *extras))


@in_graph
def _run_scored(name: str, *arguments: Any) -> Any:
    """Runs `_programs.name(rows, result, score, *options)`, for the arguments of `_scored_call`."""
    return run(_scored_call, name, *arguments)


def softmax(
    x: Tensor,
    axis: int = -1,
    *,
    temperature: float | Tensor | None = None,
    mask: Tensor | None = None,
    softcap: float | None = None,
    dtype: torch.dtype | None = None,
    zero_masked_rows: bool = False,
) -> Tensor:
    """`softmax_mlir.softmax`, with gradients for x, the temperature and a float mask."""
    result: Tensor
    if temperature is not None or softcap is not None or mask is not None:
        options = temperature, softcap, mask, bool(zero_masked_rows)
        result = _run_scored("softmax", x, axis, dtype, *options)
    elif is_eager(x):
        result = sm.softmax(x, axis, dtype=dtype, zero_masked_rows=zero_masked_rows)
    else:
        result = _ops.softmax(x, normalize_axis(axis, x.ndim), dtype or x.dtype, zero_masked_rows)
    return result


def log_softmax(
    x: Tensor,
    axis: int = -1,
    *,
    temperature: float | Tensor | None = None,
    mask: Tensor | None = None,
    softcap: float | None = None,
    dtype: torch.dtype | None = None,
) -> Tensor:
    """`softmax_mlir.log_softmax`, with gradients for x, the temperature and a float mask."""
    result: Tensor
    if temperature is not None or softcap is not None or mask is not None:
        result = _run_scored("log_softmax", x, axis, dtype, temperature, softcap, mask)
    elif is_eager(x):
        result = sm.log_softmax(x, axis, dtype=dtype)
    else:
        result = _ops.log_softmax(x, normalize_axis(axis, x.ndim), dtype or x.dtype)
    return result


def logsumexp(x: Tensor, axis: int = -1, *, dtype: torch.dtype | None = None) -> Tensor:
    """`softmax_mlir.logsumexp`, with a gradient."""
    if is_eager(x):
        return sm.logsumexp(x, axis, dtype=dtype)
    result: Tensor = _ops.logsumexp(x, normalize_axis(axis, x.ndim), dtype or x.dtype)
    return result


@in_graph
def _run_topk(*arguments: Any) -> Any:
    return run(topk_call, *arguments)


def softmax_topk(
    x: Tensor,
    k: int,
    axis: int = -1,
    *,
    temperature: float | Tensor | None = None,
    mask: Tensor | None = None,
    softcap: float | None = None,
    dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor]:
    """`softmax_mlir.softmax_topk`, with a gradient for the probabilities."""
    if temperature is not None or softcap is not None or mask is not None or is_eager(x):
        best, indices = _run_topk(x, k, axis, dtype, temperature, softcap, mask)
    else:
        best, indices = _ops.softmax_topk(x, normalize_axis(axis, x.ndim), dtype or x.dtype, k)
    return best, indices


@in_graph
def sample(
    logits: Tensor,
    uniform: float | Tensor,
    temperature: float | Tensor = 1.0,
    top_k: int | Tensor = 0,
    top_p: float | Tensor = 1.0,
    min_p: float | Tensor = 0.0,
    *,
    axis: int = -1,
) -> tuple[Tensor, Tensor]:
    """`softmax_mlir.sample`. While it is traced, arrays of settings go unchecked, as on a GPU."""
    token, log_p = run(sample_call, logits, axis, uniform, temperature, top_k, top_p, min_p)
    return token, log_p


@in_graph
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool = False,
    scale: float | None = None,
    mask: Tensor | None = None,
    *,
    offset: int = 0,
    window: int | None = None,
    softcap: float | None = None,
    sinks: Tensor | None = None,
    return_lse: bool = False,
    round_probabilities: bool = False,
) -> Any:
    """`softmax_mlir.attention`, with gradients for q, k, v, the sinks and a float mask."""
    if not is_eager(q, k, v, mask, sinks):
        options = offset, window, softcap, mask, sinks, causal, return_lse, round_probabilities
        return run(attention_call, q, k, v, scale, *options)
    # It remembers the checks of recent calls.
    return sm.attention(
        q,
        k,
        v,
        causal,
        scale,
        mask,
        offset=offset,
        window=window,
        softcap=softcap,
        sinks=sinks,
        return_lse=return_lse,
        round_probabilities=round_probabilities,
    )
