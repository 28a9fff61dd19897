"""The mask that a model builds for its layers, and what a layer adds to it."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel
from transformers.masking_utils import eager_mask, sdpa_mask


def _descendants(base: type) -> Iterator[Any]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


@functools.cache
def _expects_fused_attention(config_type: type) -> bool:
    """Whether such a model leaves its mask to the attention function, and says what is causal.

    transformers accepts a registered name for every model, also one that adds the mask to scores
    of its own. A boolean mask or a missing one would make that silently wrong.
    """
    return any(
        # Soft-caps and sinks rule out the first.
        model._supports_sdpa or (model._supports_flash_attn and model._supports_attention_backend)
        for model in _descendants(PreTrainedModel)
        if model.config_class is config_type
    )


def make_mask(
    *, config: Any, q_length: int, kv_length: int, allow_is_causal_skip: bool = True, **options: Any
) -> Any:
    """Gives None where no key is hidden, or only those after a query's position."""
    options.update(config=config, q_length=q_length, kv_length=kv_length)
    if not _expects_fused_attention(config.__class__):
        return eager_mask(**{**options, "allow_is_bidirectional_skip": False})
    # With no mask the queries stand at the last keys, which is false of a static cache.
    at_the_end = q_length == 1 or q_length == kv_length
    return sdpa_mask(allow_is_causal_skip=allow_is_causal_skip and at_the_end, **options)


def combine(first: Tensor | None, second: Tensor) -> Tensor:
    """One mask that does what both do. Each keeps where it is true, or is added."""
    if first is None:
        return second
    if first.dtype != torch.bool:
        first, second = second, first
    if first.dtype != torch.bool:
        return first + second
    return first & second if second.dtype == torch.bool else torch.where(first, second, -math.inf)


def packed_mask(q: Tensor, k: Tensor, q_bounds: Tensor | None, k_bounds: Tensor | None) -> Tensor:
    """Keeps apart the sequences that lie between these bounds in the flattened batch."""
    batch, _, length, _ = q.shape
    if q_bounds is None or k_bounds is None or not torch.equal(q_bounds, k_bounds):
        raise ValueError("softmax_mlir attention needs cu_seq_lens_q and cu_seq_lens_k to be equal")
    if k.shape[2] != length or q_bounds[-1] != batch * length:
        raise ValueError(
            f"cu_seq_lens_q ends at {int(q_bounds[-1])}, "
            f"but there are {batch * length} queries and {batch * k.shape[2]} keys"
        )
    tokens = torch.arange(batch * length, device=q.device).view(batch, 1, length, 1)
    sequence = torch.bucketize(tokens, q_bounds.to(q.device), right=True)
    return sequence == sequence.mT
