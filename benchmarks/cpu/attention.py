"""Attention against PyTorch's fused kernel, against the machine's FMA peak, and against itself."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import torch
from report import MICROSECONDS, Metric, Report, Result
from torch import Tensor

from . import accuracy, machine, ours
from .attention_problems import Problem, draw_few_queries, draw_many_queries
from .bench import Bench, Contestant, ratio, threads_label, times
from .peers import PYTORCH

PEAK = "FMA peak"
_ROUNDED, _PLAIN = "rounded probabilities", "ours with no mask"
# Here a result's elements are floating-point operations.
RATE = Metric("GFLOP/s", lambda result, seconds: result.elements / seconds / 1e9, ".1f")
_SIZES = "heads, queries, keys and depth"

_MANY = (
    Problem(12, 1024, 1024, 64),
    Problem(12, 1024, 1024, 64, causal=True),
    Problem(8, 2048, 2048, 128, causal=True),
)
_OTHERS = (
    Problem(12, 1024, 1024, 64, has_bias=True),
    Problem(32, 1, 8192, 128),
    Problem(32, 1, 2048, 128, group=4),
    Problem(12, 1, 128, 64),
    Problem(12, 4, 1024, 64),
    Problem(12, 8, 128, 64, has_bias=True),
    Problem(32, 16, 2048, 128, group=4),
    Problem(12, 33, 1024, 64),
    Problem(12, 64, 256, 64),
)


def race_all(
    bench: Bench, report: Report, name: str, operations: int, entrants: Mapping[str, Contestant]
) -> None:
    """Adds a result for each count of threads."""
    for threads in bench.each_thread_count():
        result = Result(threads, name, operations, 0)
        bench.measure(result, entrants)
        if PYTORCH in entrants:
            result.note = f"{times(ratio(result, PYTORCH, ours.NAME))} PyTorch"
        if PEAK in entrants:
            result.seconds[PEAK] *= operations / machine.multiply_and_add()
            result.note += f"; {ratio(result, PEAK, ours.NAME):.0%} of the peak"
            result.note += f", PyTorch {ratio(result, PEAK, PYTORCH):.0%}"
        report.add(result)


def list_ratios(
    bench: Bench, report: Report, dividend: str, divisor: str, names: Sequence[object] = ()
) -> Iterator[tuple[str, dict[str, float]]]:
    """For each count of threads, the ratio of two times in these problems, or else in all."""
    for threads in map(threads_label, bench.thread_counts):
        own = {name: each for (group, name), each in report.results.items() if group == threads}
        yield (
            threads,
            {str(name): ratio(own[str(name)], dividend, divisor) for name in names or own},
        )


def _contestants(problem: Problem) -> dict[str, Contestant]:
    call = problem.operands(), problem.bias()
    return {
        ours.NAME: Contestant(partial(problem.ours, *call), [problem.expect(*call)]),
        PYTORCH: Contestant(partial(problem.pytorchs, *call)),
    }


def run(bench: Bench) -> None:
    names = (ours.NAME, PYTORCH, PEAK)
    report = bench.open_report("attention", f"Attention: {_SIZES}", names, [RATE, MICROSECONDS])
    rng = random.Random(bench.seed)
    many = [*_MANY, draw_many_queries(rng, False), draw_many_queries(rng, True)]
    for problem in dict.fromkeys([*many, *_OTHERS, *(draw_few_queries(rng) for _ in range(8))]):
        entrants = {**_contestants(problem), PEAK: Contestant(machine.multiply_and_add)}
        race_all(bench, report, str(problem), problem.operations, entrants)
    for threads, speedups in list_ratios(bench, report, PYTORCH, ours.NAME):
        bench.require_mean(f"Attention, {threads}: 1.8 times PyTorch on average", speedups, 1.8)
        bench.require_at_least(f"Attention, {threads}: 1.2 times at each shape", speedups, 1.2)
    for threads, shares in list_ratios(bench, report, PEAK, ours.NAME, many):
        bench.require_at_least(f"Many queries, {threads}: 0.8 of the FMA peak", shares, 0.8)


def run_bf16(bench: Bench) -> None:
    names = (ours.NAME, _ROUNDED, PYTORCH)
    title = f"Attention in bf16: {_SIZES}"
    report = bench.open_report("attention-bf16", title, names, [MICROSECONDS])
    rng = random.Random(bench.seed)
    drawn = draw_many_queries(rng, True), draw_few_queries(rng), draw_few_queries(rng)
    for problem in (each._replace(dtype=torch.bfloat16) for each in (*_MANY, _OTHERS[2], *drawn)):
        call = problem.operands(), problem.bias(), True
        rounded = Contestant(partial(problem.ours, *call), [problem.expect(*call)])
        entrants = {**_contestants(problem), _ROUNDED: rounded}
        race_all(bench, report, str(problem), problem.operations, entrants)
    for threads, speedups in list_ratios(bench, report, PYTORCH, ours.NAME):
        bench.require_at_least(f"Attention in bf16, {threads}: 1.1 times PyTorch", speedups, 1.1)


def differentiate(
    function: Callable[[], Tensor], leaves: Sequence[Tensor], cotangent: Tensor
) -> tuple[Tensor, ...]:
    with torch.enable_grad():
        result = function()
        return torch.autograd.grad(result, leaves, cotangent.to(result.dtype))


def run_gradient(bench: Bench) -> None:
    title = f"Attention with its gradient: {_SIZES}"
    report = bench.open_report("attention-gradient", title, (ours.NAME, PYTORCH), [MICROSECONDS])
    rng = random.Random(bench.seed)
    drawn = draw_many_queries(rng, False), draw_many_queries(rng, True)
    for problem in (*_MANY, Problem(18, 512, 512, 64, causal=True, group=3), *drawn):
        q, k, v = (each.requires_grad_() for each in problem.operands())
        cotangent = problem.normal(*q.shape, seed=4)
        own, theirs, exact = (
            partial(differentiate, partial(attend, (q, k, v), None), (q, k, v), cotangent)
            for attend in (problem.ours, problem.pytorchs, problem.exact)
        )
        expected = [accuracy.general(each.double()) for each in exact()]
        entrants = {ours.NAME: Contestant(own, expected), PYTORCH: Contestant(theirs)}
        race_all(bench, report, str(problem), 7 * problem.operations // 2, entrants)
    for threads, speedups in list_ratios(bench, report, PYTORCH, ours.NAME):
        bench.require_at_least(f"Attention's gradient, {threads}: 1.4 times PyTorch", speedups, 1.4)


def _race_mask(bench: Bench, report: Report, plain: Problem, seen: Tensor) -> list[str]:
    """`seen` lets through what `plain` computes with no mask. Gives the names of the results."""
    masked = plain._replace(keys=seen.shape[1], causal=False)
    q, k, v = masked.operands()
    live = q, k[:, :, : plain.keys], v[:, :, : plain.keys]
    expected = [plain.expect(live, None)]
    masks = {"boolean": seen, "additive": torch.zeros(seen.shape).where(seen, -torch.inf)}
    names = [f"{plain}, by {kind} mask of {masked.keys} keys" for kind in masks]
    for name, mask in zip(names, masks.values()):
        entrants = {
            ours.NAME: Contestant(partial(masked.ours, (q, k, v), mask), expected),
            _PLAIN: Contestant(partial(plain.ours, live, None), expected),
            PYTORCH: Contestant(partial(masked.pytorchs, (q, k, v), mask)),
        }
        race_all(bench, report, name, plain.operations, entrants)
    return names


def run_masks(bench: Bench) -> None:
    names = (ours.NAME, _PLAIN, PYTORCH)
    report = bench.open_report("masks", f"Masks as tensors: {_SIZES}", names, [MICROSECONDS])
    rng = random.Random(bench.seed)
    triangles, caches = [], []
    for problem in (_MANY[1], draw_many_queries(rng, True)):
        seen = torch.ones(problem.queries, problem.keys, dtype=torch.bool).tril()
        triangles += _race_mask(bench, report, problem, seen)
    drawn = draw_few_queries(rng)._replace(keys=256, has_bias=False)
    for problem in (Problem(32, 1, 256, 128, group=4), Problem(12, 1, 256, 64), drawn):
        seen = (torch.arange(4096) < problem.keys).repeat(problem.queries, 1)
        caches += _race_mask(bench, report, problem, seen)
    for topic, own, limit in (("A causal mask", triangles, 1.25), ("A static cache", caches, 1.5)):
        for threads, costs in list_ratios(bench, report, ours.NAME, _PLAIN, own):
            bench.require_at_most(f"{topic}, {threads}: at most {limit} times none", costs, limit)
