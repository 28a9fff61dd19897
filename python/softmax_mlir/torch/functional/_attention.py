"""PyTorch's `scaled_dot_product_attention`, as attention on (batch, heads, length, depth)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from .._functions import attention
from .._tracing import in_graph
from ._operands import FLOATS, are_dense, as_number, is_autocast

_Shape = tuple[int, ...]


def _broadcast(first: _Shape, second: _Shape) -> _Shape | None:
    if first == second:
        return first
    pairs = list(itertools.zip_longest(first[::-1], second[::-1], fillvalue=1))[::-1]
    if any(m != 1 and n != 1 and m != n for m, n in pairs):
        return None
    return tuple(n if m == 1 else m for m, n in pairs)


def _leading_shape(tensors: Sequence[Tensor], enable_gqa: bool) -> _Shape | None:
    """That of the result but for its last two sizes, or None if PyTorch refuses the tensors."""
    q, k, v, *masks = tensors
    if not (q.dtype is k.dtype is v.dtype and q.dtype in FLOATS):
        return None
    if min(q.ndim, k.ndim, v.ndim) < 2 + enable_gqa or q.shape[-1] != k.shape[-1]:
        return None
    of_q, of_k, of_v = (tuple(x.shape)[:-2] for x in (q, k, v))
    if enable_gqa:
        heads = of_q[-1]
        if any(n != heads and (n == 0 or heads % n != 0) for n in (of_k[-1], of_v[-1])):
            return None
        of_k, of_v = (*of_k[:-1], heads), (*of_v[:-1], heads)
    if (of_scores := _broadcast(of_q, of_k)) is None:
        return None
    for mask in masks:
        scores = (*of_scores, q.shape[-2], k.shape[-2])
        is_typed = mask.dtype in (torch.bool, torch.float32, q.dtype)
        if not is_typed or _broadcast(scores, tuple(mask.shape)) != scores:
            return None
    return _broadcast(of_scores, of_v)


def _with_one_batch(x: Tensor, batch: _Shape) -> Tensor:
    """Copies only what is broadcast along some of several batch dimensions."""
    if x.ndim == 4 and x.shape[:1] == batch:
        return x
    rest = (1, 1, 1, *x.shape)[-3:]
    return x.expand(*batch, *rest).reshape(math.prod(batch), *rest)


def _with_heads(x: Tensor, heads: int) -> Tensor:
    own = x.shape[1]
    return x if own == heads else x[:, :, None].expand(-1, -1, heads // own, -1, -1).flatten(1, 2)


def _attend(
    tensors: Sequence[Tensor], leading: _Shape, is_causal: bool, scale: float | None
) -> Tensor:
    batch, heads = leading[:-1], leading[-1] if leading else 1
    q, k, v = (_with_one_batch(x, batch) for x in tensors[:3])
    if k.shape[2] != v.shape[2]:
        # One of PyTorch's kernels does not check this.
        raise RuntimeError(f"key has length {k.shape[2]}, but value has length {v.shape[2]}")
    if not k.shape[1] == v.shape[1] <= heads:
        k, v = _with_heads(k, heads), _with_heads(v, heads)
    mask = tensors[3] if len(tensors) > 3 else None
    if mask is not None and len(batch) > 1 and mask.ndim > 3:
        is_shared = math.prod(mask.shape[:-3]) == 1
        mask = mask.reshape(mask.shape[-3:]) if is_shared else _with_one_batch(mask, batch)
    q, rounds = _with_heads(q, heads), q.dtype.itemsize == 2
    result: Tensor = attention(q, k, v, is_causal, scale, mask, round_probabilities=rounds)
    return result if len(batch) == 1 else result.reshape(*leading, *result.shape[2:])


def _autocast(x: Tensor) -> Tensor:
    return x.to(torch.get_autocast_dtype(x.device.type)) if is_autocast(x) else x


@in_graph
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`torch.nn.functional.scaled_dot_product_attention`. A call with dropout runs in PyTorch."""
    tensors = [query, key, value] if attn_mask is None else [query, key, value, attn_mask]
    dropout, factor = as_number(dropout_p), None if scale is None else as_number(scale)
    if (
        dropout is not None
        and dropout <= 0
        and (scale is None or factor is not None)
        and isinstance(is_causal, bool)
        and isinstance(enable_gqa, bool)
        and (attn_mask is None or not is_causal)
        and are_dense(*tensors)
    ):
        tensors = [_autocast(x) for x in tensors]
        if (leading := _leading_shape(tensors, enable_gqa)) is not None:
            return _attend(tensors, leading, is_causal, factor)
    return F.scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
    )
