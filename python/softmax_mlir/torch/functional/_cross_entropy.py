"""PyTorch's `cross_entropy`."""

from __future__ import annotations

import functools
import math

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import _reduction

from ..._libraries import MAX_RANK
from .. import _losses
from .._tracing import in_graph
from ._operands import FLOATS, are_dense, as_integer, as_number, is_autocast

# In the order of PyTorch's numbers for them.
_REDUCTIONS = "none", "mean", "sum"


def _seen_type(x: Tensor) -> torch.dtype:
    return torch.float32 if is_autocast(x) else x.dtype


def _are_labels(target: Tensor, logits: Tensor) -> bool:
    if target.dtype is not torch.int64 and (target.dtype is not torch.uint8 or logits.ndim > 2):
        return False
    if logits.ndim == 1:
        return target.shape in ((), (1,))
    return target.shape == (logits.shape[0], *logits.shape[2:])


def _result_type(
    logits: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int
) -> torch.dtype | None:
    """None if PyTorch refuses these tensors, or no kernel can hold them."""
    weights = [] if weight is None else [weight]
    if not are_dense(logits, target, *weights) or logits.dtype not in FLOATS or not logits.ndim:
        return None
    if weight is not None and weight.shape != (logits.shape[min(logits.ndim - 1, 1)],):
        return None
    dtype = _seen_type(logits)
    if target.shape == logits.shape:
        if target.dtype not in FLOATS or ignore_index >= 0:
            return None
        dtype = functools.reduce(torch.promote_types, map(_seen_type, [target, *weights]), dtype)
        return dtype if dtype in FLOATS else None
    if weight is not None:
        wants_gradient = weight.requires_grad and torch.is_grad_enabled()
        if wants_gradient or _seen_type(weight) is not dtype:
            return None
    return dtype if _are_labels(target, logits) else None


@in_graph
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`torch.nn.functional.cross_entropy`."""
    if size_average is not None or reduce is not None:
        reduction = _reduction.legacy_get_string(size_average, reduce)
    reduction = _REDUCTIONS[_reduction.get_enum(reduction)]
    ignored, smoothing = as_integer(ignore_index), as_number(label_smoothing)
    if (
        ignored is None
        or smoothing is None
        or smoothing > 1
        or (dtype := _result_type(input, target, weight, ignored)) is None
    ):
        options = weight, None, ignore_index, None, reduction, label_smoothing
        return F.cross_entropy(input, target, *options)

    logits, axis, has_labels = input, min(input.ndim - 1, 1), target.shape != input.shape
    if has_labels:
        target = (target if axis else target.reshape(())).long()
    if input.ndim > MAX_RANK:
        logits, target = input.flatten(2), target.flatten(1 if has_labels else 2)
    loss = _losses.cross_entropy(
        logits,
        target,
        ignored,
        axis=axis,
        dtype=dtype,
        weight=weight if weight is None or weight.dtype in FLOATS else weight.to(dtype),
        label_smoothing=smoothing if smoothing > 0 else 0.0,
        reduction=reduction,
    )
    if reduction == "none":
        shape = (*input.shape[:axis], *input.shape[axis + 1 :])
        return (loss if logits is input else loss.reshape(shape)).contiguous()
    # Without classes PyTorch's mean is NaN, however many rows there are.
    return loss + math.nan if reduction == "mean" and input.shape[axis] == 0 else loss
