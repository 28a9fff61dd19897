"""Calls of attention: ours, PyTorch's, and the whole matrix of scores in f64."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from typing import NamedTuple

import softmax_mlir as sm
import torch
from torch import Tensor

from . import accuracy
from .accuracy import Expected

Operands = tuple[Tensor, Tensor, Tensor]


def dense(q: Tensor, k: Tensor, v: Tensor, change: Callable[[Tensor], Tensor]) -> Tensor:
    k, v = (each.repeat_interleave(q.shape[1] // each.shape[1], 1) for each in (k, v))
    return change(q @ k.mT / math.sqrt(q.shape[3])).softmax(-1) @ v


class Problem(NamedTuple):
    """For a batch of one."""

    heads: int
    queries: int
    keys: int
    depth: int
    causal: bool = False
    has_bias: bool = False
    # The heads of q for each of k and v.
    group: int = 1
    dtype: torch.dtype = torch.float32

    def __str__(self) -> str:
        notes = {
            "causal": self.causal,
            "a float mask": self.has_bias,
            f"groups of {self.group}": self.group > 1,
        }
        sizes = "\N{MULTIPLICATION SIGN}".join(map(str, self[:4]))
        return ", ".join([sizes, *(note for note, holds in notes.items() if holds)])

    @property
    def operations(self) -> int:
        """The two products' useful work, which leaves out the scores that a mask hides."""
        seen = (min(i + 1, self.keys) if self.causal else self.keys for i in range(self.queries))
        return 4 * self.heads * sum(seen) * self.depth

    def normal(self, *shape: int, seed: int) -> Tensor:
        return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(self.dtype)

    def operands(self) -> Operands:
        q = self.normal(1, self.heads, self.queries, self.depth, seed=0)
        shape = 1, self.heads // self.group, self.keys, self.depth
        return q, self.normal(*shape, seed=1), self.normal(*shape, seed=2)

    def bias(self) -> Tensor | None:
        return self.normal(self.queries, self.keys, seed=3) if self.has_bias else None

    def ours(self, operands: Operands, mask: Tensor | None, rounds: bool = False) -> Tensor:
        result: Tensor = sm.attention(*operands, self.causal, mask=mask, round_probabilities=rounds)
        return result

    def pytorchs(self, operands: Operands, mask: Tensor | None) -> Tensor:
        return torch.nn.functional.scaled_dot_product_attention(
            *operands, mask, is_causal=self.causal, enable_gqa=self.group > 1
        )

    def exact(self, operands: Operands, mask: Tensor | None) -> Tensor:
        def change(scores: Tensor) -> Tensor:
            if mask is not None:
                scores = (
                    scores + mask if mask.is_floating_point() else scores.where(mask, -math.inf)
                )
            return accuracy.hide_future(scores) if self.causal else scores

        # A head of k and v at a time, to bound the memory.
        q, k, v = (each.double() for each in operands)
        heads = zip(torch.split(q, self.group, 1), torch.split(k, 1, 1), torch.split(v, 1, 1))
        return torch.cat([dense(*each, change) for each in heads], 1)

    def expect(self, operands: Operands, mask: Tensor | None, rounds: bool = False) -> Expected:
        exact = self.exact(operands, mask)
        if self.dtype == torch.float32:
            return accuracy.general(exact)
        bound = accuracy.general(exact).bound + accuracy.last_place(exact, self.dtype)
        if rounds:
            bound += 2**-7 * self.exact((*operands[:2], operands[2].abs()), mask)
        return Expected(exact, bound)


def draw_few_queries(rng: random.Random) -> Problem:
    group = rng.choice([1, 1, 3, 4])
    return Problem(
        heads=group * rng.randint(2, 8),
        queries=round(64 ** rng.random()),
        keys=round(64 * 64 ** rng.random()),
        depth=rng.choice([64, 80, 96, 128]),
        has_bias=rng.random() < 0.3,
        group=group,
    )


def draw_many_queries(rng: random.Random, causal: bool) -> Problem:
    length = rng.randint(300, 1500)
    return Problem(2 * rng.randint(2, 4), length, length, rng.choice([64, 96, 128]), causal)
