"""The function that a model's attention layers call."""

from __future__ import annotations

import functools
import warnings
from typing import Any

import torch
from torch import Tensor

from .._attention import attention
from ._masks import combine, packed_mask
from ._unfused import Scoring, attend_unfused

# Models forward all their own keywords, such as `use_cache`, so an unknown one is no mistake.
_REFUSED = {
    "block_indices": "sparse blocks that no mask describes",
    "block_table": "a paged cache",
    "head_mask": "a mask on whole heads",
    "sinks": "a sink for each query",
}


def _check_keywords(keywords: dict[str, Any], mask: Tensor | None) -> None:
    for name, meaning in _REFUSED.items():
        if keywords.get(name) is not None:
            raise ValueError(f"softmax_mlir attention does not support `{name}`: {meaning}")
    if mask is None and keywords.get("indices") is not None:
        raise ValueError("softmax_mlir attention supports `indices` only with a mask that has them")


@functools.cache
def _announce_hand_over(reason: str) -> None:
    warnings.warn(f"with {reason}, softmax_mlir leaves attention to PyTorch", stacklevel=2)


def _autocast(q: Tensor, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """As for PyTorch's attention. A rotary embedding leaves q and k wider than v."""
    device = "cuda" if q.is_cuda else "cpu"
    if not torch.is_autocast_enabled(device) or q.dtype == torch.float64:
        return q, k, v
    dtype = torch.get_autocast_dtype(device)
    return q.to(dtype), k.to(dtype), v.to(dtype)


def _attend_fused(q: Tensor, k: Tensor, v: Tensor, scoring: Scoring) -> Tensor:
    batch, heads, queries, _ = q.shape
    # Each of the library's own implementations rounds them.
    options = {**scoring._asdict(), "round_probabilities": True}
    # A gradient rules out `out=`, and the result of one query needs no copy.
    if torch.is_grad_enabled() or queries == 1:
        result: Tensor = attention(q, k, v, **options)
        return result.transpose(1, 2).contiguous()
    result = q.new_empty(batch, queries, heads, v.shape[3])
    attention(q, k, v, **options, out=result.transpose(1, 2))
    return result


def attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    *,
    is_causal: bool | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    position_bias: Tensor | None = None,
    cu_seq_lens_q: Tensor | None = None,
    cu_seq_lens_k: Tensor | None = None,
    output_attentions: bool | None = None,
    **others: Any,
) -> tuple[Tensor, Tensor | None]:
    """Gives the result as (batch, queries, heads, depth), and the weights if they are asked for."""
    _check_keywords(others, attention_mask)
    q, k, v = _autocast(query, key, value)
    if q.shape[0] == 1 != k.shape[0]:  # Learned queries, which the batch shares.
        q = q.expand(k.shape[0], -1, -1, -1)
    _, _, queries, depth = q.shape
    keys = k.shape[2]

    # As in eager attention, a mask has the last word on what a query sees.
    mask, causal, window = attention_mask, False, None
    if mask is None:
        causal = getattr(module, "is_causal", False) if is_causal is None else is_causal
        window = sliding_window if sliding_window and sliding_window < keys else None
    if cu_seq_lens_q is not None or cu_seq_lens_k is not None:
        mask = combine(mask, packed_mask(q, k, cu_seq_lens_q, cu_seq_lens_k))
    if position_bias is not None:
        mask = combine(mask, position_bias)
    scale = depth**-0.5 if scaling is None else scaling
    scoring = Scoring(scale, mask, causal, keys - queries, window, softcap, s_aux)

    dropout = dropout if module.training else 0.0
    if not dropout and not output_attentions:
        return _attend_fused(q, k, v, scoring), None
    _announce_hand_over("dropout" if dropout else "output_attentions")
    result, weights = attend_unfused(q, k, v, scoring, dropout, bool(output_attentions))
    return result.transpose(1, 2).contiguous(), weights
