"""The losses, with the signatures of their namesakes in `softmax_mlir`."""

from __future__ import annotations

import torch
from torch import Tensor

from .. import _loss_calls as calls
from .._arguments import loss_dtype, normalize_axis
from .._autograd import is_eager
from . import _ops
from ._tracing import in_graph, run


@in_graph
def _cross_entropy(*arguments: object, overwrite: bool) -> Tensor:
    result: Tensor = run(calls.cross_entropy, *arguments, overwrite=overwrite)
    return result


def cross_entropy(
    logits: Tensor,
    labels: Tensor,
    ignore_index: int = -100,
    *,
    axis: int = -1,
    dtype: torch.dtype | None = None,
    overwrite_logits: bool = False,
    weight: Tensor | None = None,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    temperature: float | Tensor | None = None,
    softcap: float | None = None,
    mask: Tensor | None = None,
    reduction: str = "none",
) -> Tensor:
    """`softmax_mlir.cross_entropy`, with a gradient. It stores no probabilities.

    With `overwrite_logits` the backward pass writes the gradient over the logits, and allocates
    nothing, unless another argument wants a gradient too. `torch.compile` plans its own memory,
    so there the option has no effect.
    """
    dtype = loss_dtype(dtype, logits)
    overwrite = overwrite_logits and not torch.compiler.is_compiling()
    is_plain = weight is None and temperature is None and softcap is None and mask is None
    is_plain = is_plain and label_smoothing == 0 and z_loss == 0 and reduction == "none"
    if is_plain and not is_eager(logits, labels) and not labels.is_floating_point():
        # Its own op lets PyTorch cache the traced graph, and can overwrite the logits.
        axis, dtype = normalize_axis(axis, logits.ndim), dtype or logits.dtype
        result: Tensor = _ops.cross_entropy(logits, axis, dtype, labels, ignore_index, overwrite)
        return result
    options = weight, label_smoothing, z_loss, temperature, softcap, mask, reduction
    return _cross_entropy(logits, labels, ignore_index, axis, dtype, *options, overwrite=overwrite)


@in_graph
def token_logprobs(
    logits: Tensor,
    labels: Tensor,
    temperature: float | Tensor | None = 1.0,
    *,
    ignore_index: int = -100,
    axis: int = -1,
    dtype: torch.dtype | None = None,
    overwrite_logits: bool = False,
    softcap: float | None = None,
    mask: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """`softmax_mlir.token_logprobs`, with a gradient. `overwrite_logits` is as above."""
    options = temperature, ignore_index, axis, loss_dtype(dtype, logits), softcap, mask
    results: tuple[Tensor, Tensor]
    results = run(calls.token_logprobs, logits, labels, *options, overwrite=overwrite_logits)
    return results


@in_graph
def kl_div(
    p_logits: Tensor,
    q_logits: Tensor,
    temperature: float | Tensor | None = 1.0,
    *,
    axis: int = -1,
    dtype: torch.dtype | None = None,
    softcap: float | None = None,
    mask: Tensor | None = None,
    reduction: str = "none",
) -> Tensor:
    """`softmax_mlir.kl_div`, with gradients for both."""
    options = temperature, axis, loss_dtype(dtype, p_logits, q_logits), softcap, mask, reduction
    result: Tensor = run(calls.kl_div, p_logits, q_logits, *options)
    return result
