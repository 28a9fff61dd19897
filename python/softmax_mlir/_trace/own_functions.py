"""The package's own functions, when a traced function calls them."""

from __future__ import annotations

import dataclasses
import functools
import operator
from typing import Any

from .. import _attention, _loss, _sample, _softmax
from .._arguments import result_element
from .._builder import FLOATS, Value, real_type
from .._programs import hide_by_position
from . import elementwise, indexing, own_losses, reductions, views
from .attention import Attention
from .numbers import derive
from .proxy import Operation, Proxy
from .score import apply_score
from .trace import Traced


def _with_score(function: Operation) -> Operation:
    def trace(
        x: Traced,
        axis: Any = -1,
        *,
        temperature: Any = None,
        mask: Any = None,
        softcap: Any = None,
        dtype: Any = None,
        **options: Any,
    ) -> Traced:
        element = result_element(dtype, x.dtype)
        score = apply_score(x, axis, element, temperature, softcap, mask)
        result: Traced = function(score, axis, **options)
        return dataclasses.replace(result, dtype=element)

    return trace


def _logsumexp(x: Traced, axis: Any = -1, *, dtype: Any = None) -> Traced:
    element = result_element(dtype, x.dtype)
    total = reductions.logsumexp(x, operator.index(axis), False, real_type(x.dtype, element))
    return dataclasses.replace(total, dtype=element)


def _plain_attention(
    q: Traced,
    k: Traced,
    v: Traced,
    causal: Any = False,
    scale: Any = None,
    mask: Traced | None = None,
    *,
    offset: Any = 0,
    window: Any = None,
    softcap: Any = None,
    sinks: Traced | None = None,
    return_lse: Any = False,
    round_probabilities: Any = False,
) -> Any:
    def hide(s: Value, i: Value, j: Value, offset: Value, reach: Value) -> Value:
        return hide_by_position(s, i + offset, j, bool(causal), None if window is None else reach)

    attention = Attention(q, k, v, scale)
    real, indices = attention.real, attention.indices
    if sinks is not None:
        _attention.check_sinks(sinks.dtype, sinks.shape, q.shape[1])
    if mask is not None:
        if mask.dtype not in ("i1", *FLOATS):
            raise TypeError("mask must be bool or float")
        mask = indexing.subscript(views.broadcast(mask, attention.shape), tuple(indices), False)
    score = apply_score(attention.score, None, real, None, softcap, mask)
    operands = [score, *indices[2:], offset, derive(_attention.check_positions, offset, window)]
    score = elementwise.apply(hide, operands, real, [real, *["i64"] * 4])
    return attention.finish(score, True, sinks, bool(return_lse), bool(round_probabilities))


def _call(
    original: Operation, operation: Operation | None, x: Any, *args: Any, **kwargs: Any
) -> Any:
    if not isinstance(x, Proxy):
        return original(x, *args, **kwargs)
    return x.run(original.__name__, operation, (x, *args), kwargs)


REPLACEMENTS = {
    original: functools.partial(_call, original, operation)
    for original, operation in (
        (_softmax.softmax, _with_score(reductions.softmax)),
        (_softmax.log_softmax, _with_score(reductions.log_softmax)),
        (_softmax.logsumexp, _logsumexp),
        (_softmax.softmax_topk, None),
        (_sample.sample, None),
        (_loss.cross_entropy, own_losses.cross_entropy),
        (_loss.token_logprobs, own_losses.token_logprobs),
        (_loss.kl_div, own_losses.kl_div),
        (_loss.cross_entropy_grad, None),
        (_attention.attention, _plain_attention),
    )
}
