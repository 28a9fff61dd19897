"""Attention by PyTorch, for the calls that need the probabilities themselves."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ._masks import combine


class Scoring(NamedTuple):
    """What turns products into scores, as the keywords of `sm.attention`."""

    scale: float
    mask: Tensor | None
    causal: bool
    offset: int
    window: int | None
    softcap: float | None
    sinks: Tensor | None


def _whole_mask(q: Tensor, k: Tensor, scoring: Scoring) -> Tensor | None:
    if not scoring.causal and scoring.window is None:
        return scoring.mask
    queries, keys = (torch.arange(x.shape[2], device=q.device) for x in (q, k))
    distance = queries[:, None] + scoring.offset - keys
    near = distance.abs() < (scoring.window or math.inf)
    return combine(scoring.mask, near & (distance >= 0) if scoring.causal else near)


def _probabilities(q: Tensor, k: Tensor, mask: Tensor | None, scoring: Scoring) -> Tensor:
    scores = (q @ k.mT).to(torch.promote_types(q.dtype, torch.float32)) * scoring.scale
    if scoring.softcap is not None:
        scores = scoring.softcap * torch.tanh(scores / scoring.softcap)
    scores = combine(mask, scores)
    if scoring.sinks is not None:
        sinks = scoring.sinks[:, None, None].expand(*scores.shape[:3], 1)
        scores = torch.cat([scores, sinks], -1)
    # A query that sees no key gets zeros, and no NaN in its gradient.
    blind = scores.isneginf().all(-1, keepdim=True)
    probabilities = scores.masked_fill(blind, 0).softmax(-1).masked_fill(blind, 0)
    return probabilities[..., : k.shape[2]].to(q.dtype)


def attend_unfused(
    q: Tensor, k: Tensor, v: Tensor, scoring: Scoring, dropout: float, need_weights: bool
) -> tuple[Tensor, Tensor | None]:
    """Gives the result as (batch, heads, queries, depth), and the weights if they are needed."""
    mask = _whole_mask(q, k, scoring)
    if (group := q.shape[1] // k.shape[1]) > 1:
        k, v = k.repeat_interleave(group, 1), v.repeat_interleave(group, 1)
    if need_weights or scoring.softcap is not None or scoring.sinks is not None:
        weights = functional.dropout(_probabilities(q, k, mask, scoring), dropout)
        return weights @ v, weights if need_weights else None
    return functional.scaled_dot_product_attention(
        q, k, v, mask, dropout, scale=scoring.scale
    ), None
