"""The losses in PyTorch's own functions, computed in at least f32."""

from __future__ import annotations

from collections.abc import Callable

import torch
import torch.nn.functional as F
from loss_programs import SMOOTHING, SOFTCAP, TEMPERATURE, Z_LOSS
from suite import Problem
from torch import Tensor


def _token_logprobs(x: Tensor, labels: Tensor) -> list[Tensor]:
    log_p = (x / TEMPERATURE).log_softmax(1)
    return [log_p.gather(1, labels[:, None])[:, 0], -(log_p.exp() * log_p).sum(1)]


def _kl_div(p: Tensor, q: Tensor) -> list[Tensor]:
    log_p, log_q = (p / TEMPERATURE).log_softmax(1), (q.to(p.dtype) / TEMPERATURE).log_softmax(1)
    return [(log_p.exp() * (log_p - log_q)).sum(1)]


def _smoothed_loss(x: Tensor, labels: Tensor) -> list[Tensor]:
    loss = F.cross_entropy(x, labels, reduction="none", label_smoothing=SMOOTHING)
    return [loss + Z_LOSS * x.logsumexp(1).square()]


def _capped_loss(x: Tensor, labels: Tensor) -> list[Tensor]:
    return [F.cross_entropy(SOFTCAP * torch.tanh(x / SOFTCAP), labels, reduction="none")]


_FORMULAS = {f.__name__[1:]: f for f in (_token_logprobs, _kl_div, _smoothed_loss, _capped_loss)}


def solver(problem: Problem) -> Callable[..., list[Tensor]]:
    formula = _FORMULAS[problem.op]

    def forward(x: Tensor, other: Tensor) -> list[Tensor]:
        return formula(x.to(torch.promote_types(x.dtype, torch.float32)), other)

    def gradient(x: Tensor, other: Tensor) -> list[Tensor]:
        return [torch.func.grad(lambda x: torch.stack(forward(x, other)).sum())(x)]

    return gradient if problem.gradient else forward
