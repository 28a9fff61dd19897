"""The custom ops behind the signatures of their namesakes in `softmax_mlir`.

A call that nothing traces goes straight to the kernel, since an op's dispatch takes longer than a
small kernel does.
"""

from __future__ import annotations

import math

import torch
from torch import Tensor

import softmax_mlir as sm

from .._arguments import check_positive, loss_dtype, normalize_axis
from .._autograd import is_eager, record
from .._loss import loss_kernel
from .._programs import LARGEST_SETTING, SMALLEST_SETTING
from . import _ops

# Below this, tanh(r) rounds to r. A soft-cap then keeps the score, as r may have underflowed.
LINEAR_TANH = 2.0**-27


def _score(
    x: Tensor,
    axis: int,
    dtype: torch.dtype | None,
    temperature: float | Tensor | None,
    softcap: float | None,
    mask: Tensor | None,
) -> Tensor:
    """The options in PyTorch's own ops, so that a temperature or a mask gets a gradient too."""
    if temperature is None and softcap is None and mask is None:
        return x
    s = x.to(torch.float64 if torch.float64 in (x.dtype, dtype) else torch.float32)
    if isinstance(temperature, Tensor):
        if 0 < temperature.ndim == x.ndim - 1:
            temperature = temperature.unsqueeze(axis)
        if temperature.ndim and (temperature.ndim != x.ndim or temperature.shape[axis] != 1):
            raise ValueError("temperature must have one value for each row")
        if temperature.is_cpu and not torch.compiler.is_compiling():
            _ops.check_temperature(temperature.detach())
        temperature = temperature.to(s.dtype)
        is_valid = (temperature >= SMALLEST_SETTING) & (temperature <= LARGEST_SETTING)
        s = s / torch.where(is_valid, temperature, math.nan).expand_as(s)
    elif temperature is not None:
        check_positive(temperature, "temperature")
        s = s / temperature
    if softcap is not None:
        check_positive(softcap, "softcap")
        ratio = s / softcap
        s = torch.where(ratio.abs() < LINEAR_TANH, s, torch.tanh(ratio) * softcap)
    if mask is None:
        return s
    if mask.dtype == torch.bool:
        return torch.where(mask.expand_as(s), s, -math.inf)
    if not mask.is_floating_point():
        raise TypeError(f"mask must be bool or float, not {mask.dtype}")
    return s + mask.to(s.dtype).expand_as(s)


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
    axis = normalize_axis(axis, x.ndim)
    score = _score(x, axis, dtype, temperature, softcap, mask)
    if is_eager(score):
        return sm.softmax(score, axis, dtype=dtype or x.dtype, zero_masked_rows=zero_masked_rows)
    result: Tensor = _ops.softmax(score, axis, dtype or x.dtype, zero_masked_rows)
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
    axis = normalize_axis(axis, x.ndim)
    score = _score(x, axis, dtype, temperature, softcap, mask)
    if is_eager(score):
        return sm.log_softmax(score, axis, dtype=dtype or x.dtype)
    result: Tensor = _ops.log_softmax(score, axis, dtype or x.dtype)
    return result


def logsumexp(x: Tensor, axis: int = -1, *, dtype: torch.dtype | None = None) -> Tensor:
    """`softmax_mlir.logsumexp`, with a gradient."""
    if is_eager(x):
        return sm.logsumexp(x, axis, dtype=dtype)
    result: Tensor = _ops.logsumexp(x, normalize_axis(axis, x.ndim), dtype or x.dtype)
    return result


def softmax_topk(
    x: Tensor, k: int, axis: int = -1, *, dtype: torch.dtype | None = None
) -> tuple[Tensor, Tensor]:
    """`softmax_mlir.softmax_topk`, with a gradient for the probabilities."""
    if is_eager(x):
        return sm.softmax_topk(x, k, axis, dtype=dtype)
    best, indices = _ops.softmax_topk(x, normalize_axis(axis, x.ndim), dtype or x.dtype, k)
    return best, indices


def cross_entropy(
    logits: Tensor,
    labels: Tensor,
    ignore_index: int = -100,
    *,
    axis: int = -1,
    dtype: torch.dtype | None = None,
    overwrite_logits: bool = False,
) -> Tensor:
    """`softmax_mlir.cross_entropy`, with a gradient. It stores no probabilities.

    With `overwrite_logits` the backward pass writes the gradient over the logits, and allocates
    nothing. `torch.compile` plans its own memory, so there the option has no effect.
    """
    result: Tensor
    dtype = loss_dtype(dtype, logits)
    if is_eager(logits, labels):
        kernel = loss_kernel(logits, labels, ignore_index, axis, dtype)
        result = record(kernel, (logits, labels, ignore_index), overwrite_logits)
        return result
    overwrite = overwrite_logits and not torch.compiler.is_compiling()
    axis = normalize_axis(axis, logits.ndim)
    result = _ops.cross_entropy(
        logits, axis, dtype or logits.dtype, labels, ignore_index, overwrite
    )
    return result
