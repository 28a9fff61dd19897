"""Functions that users write, and for which no library has a kernel."""

from __future__ import annotations

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

# Each takes the logits that are trained, other logits, a label and a weight for each row.
Formula = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


def _at(x: Tensor, labels: Tensor) -> Tensor:
    return x.gather(-1, labels[:, None])[:, 0]


def entropy(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    log_p = x - x.logsumexp(-1, keepdim=True)
    return -(log_p.exp() * log_p).sum(-1)


def reverse_kl(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return (x.softmax(-1) * (x.log_softmax(-1) - other.log_softmax(-1))).sum(-1)


def distillation(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    log_p, log_q = (other / 2).log_softmax(-1), (x / 2).log_softmax(-1)
    soft = F.kl_div(log_q, log_p, reduction="batchmean", log_target=True)
    return 4 * soft + F.cross_entropy(x, labels)


def jensen_shannon(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    log_p, log_q = x.log_softmax(-1), other.log_softmax(-1)
    log_mean = ((log_p.exp() + log_q.exp()) / 2).log()
    return (log_p.exp() * (log_p - log_mean) + log_q.exp() * (log_q - log_mean)).sum(-1) / 2


def clipped_policy(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    log_p = (x / 0.9).log_softmax(-1)
    ratio = (_at(log_p, labels) + 3).exp()
    gain = torch.minimum(ratio * weights, ratio.clamp(0.8, 1.2) * weights)
    return (0.01 * (log_p.exp() * log_p).sum(-1) - gain).mean()


def z_loss(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    total = x.logsumexp(-1)
    return total - _at(x, labels) + 1e-4 * total**2


def smoothed_loss(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    log_p = x.log_softmax(-1)
    return -0.9 * _at(log_p, labels) - 0.1 * log_p.mean(-1)


def focal_loss(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    log_p = _at(x.log_softmax(-1), labels)
    return -weights * (1 - log_p.exp()) ** 2 * log_p


def capped_loss(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return -_at((30 * torch.tanh(x / 30)).log_softmax(-1), labels)


def variance(x: Tensor, other: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    p = x.softmax(-1)
    mean = (p * other).sum(-1, keepdim=True)
    return (p * (other - mean) ** 2).sum(-1)


ALL: list[Formula] = [
    entropy,
    reverse_kl,
    distillation,
    jensen_shannon,
    clipped_policy,
    z_loss,
    smoothed_loss,
    focal_loss,
    capped_loss,
    variance,
]
