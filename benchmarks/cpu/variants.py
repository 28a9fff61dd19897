"""`flex_attention` against PyTorch's, compiled. That has no gradient on a CPU, so gradients race
the whole matrix of scores, eager and compiled, and the fused kernel with a stored mask."""

from __future__ import annotations

import random
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import softmax_mlir.torch as smt
import torch
from report import MICROSECONDS
from torch import Tensor
from torch.nn.attention import flex_attention as flex

from . import accuracy, ours
from .attention import differentiate, list_ratios, race_all
from .attention_problems import Operands, Problem, dense
from .bench import Bench, Contestant
from .peers import PYTORCH


class Variant(NamedTuple):
    score_mod: Any = None
    mask_mod: Any = None
    # Whether `score_mod` only adds, so that a stored mask can stand for it.
    adds: bool = True

    def change(self, scores: Tensor) -> Tensor:
        indices = [torch.arange(n).view(-1, *[1] * (3 - d)) for d, n in enumerate(scores.shape)]
        if self.score_mod:
            scores = self.score_mod(scores, *indices)
        return scores.where(self.mask_mod(*indices), -torch.inf) if self.mask_mod else scores


def _list_variants(problem: Problem, rng: random.Random) -> dict[str, Variant]:
    length = problem.keys
    slopes = 0.5 ** torch.arange(1.0, problem.heads + 1)
    table = problem.normal(problem.heads, 2 * length, seed=5)
    starts = torch.tensor(sorted(rng.sample(range(length), 4)))
    document = torch.bucketize(torch.arange(length), starts)
    prefix = torch.tensor([length // 4])

    def causal(b: Tensor, h: Tensor, i: Tensor, j: Tensor) -> Tensor:
        return j <= i

    return {
        "ALiBi, causal": Variant(lambda s, b, h, i, j: s + slopes[h] * (j - i), causal),
        "a soft-cap": Variant(lambda s, b, h, i, j: 30 * torch.tanh(s / 30), adds=False),
        "a relative bias": Variant(lambda s, b, h, i, j: s + table[h, i - j + length]),
        "documents": Variant(None, lambda b, h, i, j: (document[i] == document[j]) & (j <= i)),
        "a prefix": Variant(None, lambda b, h, i, j: (j < prefix[b]) | (j <= i)),
        "a window of 256": Variant(None, lambda b, h, i, j: (j <= i) & (i - j < 256)),
    }


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    return torch.compile(function, dynamic=False)


def _forward(problem: Problem, variant: Variant, operands: Operands) -> dict[str, Contestant]:
    """PyTorch's table of blocks is built beforehand, as a model would build it once."""
    blocks = variant.mask_mod and flex.create_block_mask(
        variant.mask_mod, 1, None, problem.queries, problem.keys, "cpu"
    )
    q, k, v = (each.double() for each in operands)
    own = partial(smt.flex_attention, *operands, variant.score_mod, variant.mask_mod)
    theirs = partial(_compile(flex.flex_attention), *operands, variant.score_mod, blocks)
    theirs()
    expected = [accuracy.general(dense(q, k, v, variant.change))]
    return {ours.NAME: Contestant(own, expected), PYTORCH: Contestant(theirs)}


def _backward(problem: Problem, variant: Variant, operands: Operands) -> dict[str, Contestant]:
    leaves = [each.detach().requires_grad_() for each in operands]
    cotangent = problem.normal(*leaves[0].shape, seed=4)

    def step(function: Callable[..., Tensor], *others: Any) -> Callable[[], tuple[Tensor, ...]]:
        return partial(differentiate, partial(function, *leaves, *others), leaves, cotangent)

    exact = step(lambda q, k, v: dense(q.double(), k.double(), v.double(), variant.change))()
    own = step(smt.flex_attention, variant.score_mod, variant.mask_mod)
    entrants = {
        ours.NAME: Contestant(own, [accuracy.general(each.double()) for each in exact]),
        PYTORCH: Contestant(step(dense, variant.change)),
        f"{PYTORCH}/compiled": Contestant(step(_compile(dense), variant.change)),
    }
    entrants[f"{PYTORCH}/compiled"].call()
    if variant.adds:
        stored = variant.change(torch.zeros(1, *problem[:3]))
        fused = torch.nn.functional.scaled_dot_product_attention
        entrants[f"{PYTORCH}/fused"] = Contestant(step(fused, stored))
    return entrants


def run(bench: Bench) -> None:
    rng = random.Random(bench.seed)
    length = rng.randint(1024, 2048)
    problem = Problem(4, length, length, 64)
    variants, operands = _list_variants(problem, rng), problem.operands()
    for section, title, enter, goal in (
        ("variants", "Variants of attention", _forward, 1.5),
        ("variant-gradients", "Variants with their gradients", _backward, 3),
    ):
        names = (ours.NAME, PYTORCH)
        report = bench.open_report(section, f"{title}, at {problem}", names, [MICROSECONDS])
        for name, variant in variants.items():
            torch.compiler.reset()
            race_all(bench, report, name, 0, enter(problem, variant, operands))
        for threads, speedups in list_ratios(bench, report, PYTORCH, ours.NAME):
            bench.require_at_least(f"{title}, {threads}: {goal} times PyTorch", speedups, goal)
