"""Attention with the user's own functions of a score and of a position."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import torch
from torch import Tensor

from .._trace.attention import Attention
from .._trace.jit import JitFunction
from .._trace.torch_proxy import TracedTensor

ScoreMod = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor], Tensor]
MaskMod = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


def _flex_attention(
    q: Tensor, k: Tensor, v: Tensor, score_mod: Any, mask_mod: Any, scale: Any, return_lse: bool
) -> Any:
    def begin(*operands: Any) -> Any:
        attention = Attention(*operands)
        return attention, attention.score, attention.indices

    attention, score, indices = TracedTensor.run("flex_attention", begin, (q, k, v, scale), {})
    score = score if score_mod is None else score_mod(score, *indices)
    is_seen = True if mask_mod is None else mask_mod(*indices)
    operands = score, is_seen, None, return_lse
    return TracedTensor.run("flex_attention", attention.finish, operands, {})


@functools.lru_cache(maxsize=256)
def _traces_for(score_code: object, mask_code: object) -> JitFunction:
    """Each pair of functions has traces of its own, so that a call tries few."""
    return JitFunction(_flex_attention)


def _code_of(function: object, name: str) -> object:
    if function is not None and not callable(function):
        raise TypeError(f"{name} must be a function or None, not {function.__class__.__name__}")
    return function.__code__ if isinstance(function, FunctionType) else type(function)


def flex_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    score_mod: ScoreMod | None = None,
    mask_mod: MaskMod | None = None,
    scale: float | None = None,
    return_lse: bool = False,
) -> Any:
    """`softmax_mlir.attention` with any change to the scores, and any mask, in one kernel.

    `score_mod(score, b, h, i, j)` gives what replaces the scaled score of query i and key j, and
    `mask_mod(b, h, i, j)` whether that query sees that key. Both are traced as by `sm.jit`, on
    tensors of rank 0, and may index tensors that they capture. Those get gradients too.

    >>> flex_attention(q, k, v, lambda s, b, h, i, j: s + slopes[h] * (j - i))
    """
    if torch.compiler.is_compiling():  # One tracer cannot follow the other.
        eager = torch.compiler.disable(flex_attention)  # type: ignore[no-untyped-call]
        return eager(q, k, v, score_mod, mask_mod, scale, return_lse)
    traces = _traces_for(_code_of(score_mod, "score_mod"), _code_of(mask_mod, "mask_mod"))
    return traces(q, k, v, score_mod, mask_mod, scale, bool(return_lse))
