"""Compares every element of attention, and of its gradients, with the formulas in f64."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import torch
from attention_suite import Attention
from checks import FRACTION_BITS, last_place, require_within
from targets import OURS, UNROUNDED
from torch import Tensor

if TYPE_CHECKING:
    from devices import Tensors


def _solve_group(
    causal: bool, k: Tensor, v: Tensor, q: Tensor, cotangent: Tensor | None = None
) -> Iterator[tuple[Tensor, Tensor]]:
    """For one head of k and v, and the heads of q that it serves.

    Gives each result with the sum of its terms' sizes. Every term has a probability as a factor,
    so rounding those moves the result by at most a share of that sum.
    """
    scale = k.shape[-1] ** -0.5
    scores = q @ k.T * scale
    if causal:
        scores.masked_fill_(torch.ones_like(scores[0], dtype=torch.bool).triu(1), -torch.inf)
    p = scores.softmax(-1)
    yield p @ v, p @ v.abs()
    if cotangent is None:
        return
    direct = p * (cotangent @ v.T)
    of_scores = scale * (direct - p * direct.sum(-1, keepdim=True))
    sizes = scale * (direct.abs() + p * direct.abs().sum(-1, keepdim=True))
    yield of_scores @ k, sizes @ k.abs()
    yield (of_scores.mT @ q).sum(0), (sizes.mT @ q.abs()).sum(0)
    yield (p.mT @ cotangent).sum(0), (p.mT @ cotangent.abs()).sum(0)


class Reference:
    """Computed once for all contestants, a head at a time so that the scores stay small."""

    def __init__(self, problem: Attention, inputs: Tensors) -> None:
        self.fraction_bits = FRACTION_BITS[problem.element]
        k, v, q, *_ = inputs
        models = [q, q, k, v] if problem.gradient else [q]
        self.expected = [torch.empty_like(each, dtype=torch.float64) for each in models]
        self.sizes = [torch.empty_like(each) for each in self.expected]

        def split(tensor: Tensor) -> Tensor:
            return tensor.view(problem.batch, problem.key_heads, -1, *tensor.shape[2:])

        for at in itertools.product(range(problem.batch), range(problem.key_heads)):
            grouped = [split(each)[at].double() for each in inputs[2:]]
            found = _solve_group(problem.causal, k[at].double(), v[at].double(), *grouped)
            for expected, sizes, pair in zip(self.expected, self.sizes, found):
                split(expected)[at], split(sizes)[at] = pair

    def check(self, contestant: str, results: Tensors) -> None:
        """We are held to the numerical contract. A peer only has to compute the same function."""
        if len(results) != len(self.expected):
            raise ValueError(f"wrong result: there are {len(results)} arrays")
        for result, expected, sizes in zip(results, self.expected, self.sizes):
            if contestant == OURS:
                bound = 2.0**-self.fraction_bits * sizes + last_place(expected, self.fraction_bits)
            elif contestant == UNROUNDED:
                bound = 2e-5 * expected.abs().max() + last_place(expected, self.fraction_bits)
            else:
                bound = 2.0**-5 * expected.abs().max()
            if result.dtype == torch.float16:
                bound = bound + 2.0**-24  # The last place of a subnormal.
            require_within(result.double(), expected, bound)
