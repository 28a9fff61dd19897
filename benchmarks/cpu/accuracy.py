"""Results in f64, and the numerical contract's bounds around them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch

EPSILON = 2.0**-23
# A smaller probability may be flushed to zero.
_SMALLEST = 2.0**-125
# As a bound, it admits only the exact value.
_EXACT = 1e-300
# Keeps a comparison's temporaries in the cache.
_CHUNK = 1 << 15


@dataclass(frozen=True)
class Expected:
    values: torch.Tensor
    bound: torch.Tensor
    # A relative error that is allowed on top of the bound.
    drift: float = 0

    def share_of_bound(self, actual: torch.Tensor) -> float:
        """The largest error, where 1 is the most that is allowed. A NaN counts as infinite."""
        tensors = (actual, self.values, self.bound.expand_as(self.values))
        worst = 0.0
        for got, values, bound in zip(*(torch.split(tensor.ravel(), _CHUNK) for tensor in tensors)):
            allowed = bound.add(values, alpha=self.drift)
            share = got.double().sub(values).abs_().div_(allowed).max().item()
            worst = max(worst, math.inf if math.isnan(share) else share)
        return worst

    def with_serial_sum(self, length: int) -> Expected:
        """The contract's one exception, for the per-element online form when it is forced."""
        return Expected(self.values, self.bound, length / 2 * EPSILON)


def last_place(values: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return values.abs().log2_().floor_().exp2_().mul_(torch.finfo(dtype).eps)


def _shifted(scores: torch.Tensor, axis: int) -> torch.Tensor:
    wide = scores.double()
    return wide - wide.amax(axis, keepdim=True)


def _absolute(values: torch.Tensor) -> Expected:
    return Expected(values, (32 + 2 * values.abs()) * EPSILON)


def general(result: torch.Tensor) -> Expected:
    """The bound of any f32 program that has no tighter one."""
    return Expected(result, 2e-5 * result.abs().max())


def softmax(scores: torch.Tensor, axis: int = -1) -> Expected:
    shifted = _shifted(scores, axis)
    values = shifted.exp()
    values /= values.sum(axis, keepdim=True)
    bound = shifted.mul_(-2).add_(32).mul_(EPSILON).mul_(values)
    if scores.dtype != torch.float32:
        bound += last_place(values, scores.dtype)
    bound.masked_fill_(values < _SMALLEST, _SMALLEST).masked_fill_(values == 0, _EXACT)
    return Expected(values, bound)


def log_softmax(scores: torch.Tensor) -> Expected:
    shifted = _shifted(scores, -1)
    return _absolute(shifted - shifted.exp().sum(-1, keepdim=True).log())


def logsumexp(scores: torch.Tensor) -> Expected:
    largest = scores.amax(-1).double()
    total = _absolute(largest + _shifted(scores, -1).exp().sum(-1).log())
    return Expected(total.values, total.bound + last_place(largest, scores.dtype))


def cross_entropy(scores: torch.Tensor, labels: torch.Tensor) -> Expected:
    return _absolute(-log_softmax(scores).values.gather(-1, labels[:, None])[:, 0])


def softmax_topk(scores: torch.Tensor, k: int) -> tuple[Expected, Expected]:
    """The probabilities and their indices, for scores with no ties among the largest."""
    whole = softmax(scores)
    values, indices = whole.values.topk(k)
    exact = torch.tensor(_EXACT, dtype=torch.float64)
    return Expected(values, whole.bound.gather(-1, indices)), Expected(indices.double(), exact)


def hide_future(scores: torch.Tensor) -> torch.Tensor:
    future = torch.ones(scores.shape, dtype=torch.bool).triu_(1)
    return scores.masked_fill(future, -math.inf)


def product(q: torch.Tensor, k: torch.Tensor) -> Expected:
    result = q.double() @ k.double().T
    return Expected(result, 2e-5 * result.abs().max() + last_place(result, q.dtype))


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> Expected:
    """For a batch of one."""
    heads = []
    for queries, keys, values in zip(q[0], k[0], v[0]):
        scores = queries.double() @ keys.double().T / math.sqrt(q.shape[-1])
        heads.append((hide_future(scores) if causal else scores).softmax(-1) @ values.double())
    return general(torch.stack(heads)[None])
