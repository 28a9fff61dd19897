"""Attention in f32 against PyTorch's fused kernel, and against the machine's FMA peak."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import softmax_mlir as sm
import torch
from report import MICROSECONDS, Metric, Result
from torch.nn.attention import SDPBackend, sdpa_kernel

from . import accuracy, machine, ours
from .bench import Bench, Contestant, ratio, threads_label, times
from .peers import PYTORCH

PEAK = "FMA peak"


class Problem(NamedTuple):
    heads: int
    queries: int
    keys: int
    depth: int
    causal: bool = False

    def __str__(self) -> str:
        sizes = "\N{MULTIPLICATION SIGN}".join(map(str, self[:4]))
        return f"{sizes}, causal" if self.causal else sizes

    @property
    def operations(self) -> int:
        """The two products' useful work, which leaves out the scores that a mask hides."""
        seen = (min(i + 1, self.keys) if self.causal else self.keys for i in range(self.queries))
        return 4 * self.heads * sum(seen) * self.depth

    def operands(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        generator = torch.Generator().manual_seed(0)
        q, k, v = (
            torch.randn(1, self.heads, length, self.depth, generator=generator)
            for length in (self.queries, self.keys, self.keys)
        )
        return q, k, v


_PROBLEMS = (
    Problem(12, 1024, 1024, 64),
    Problem(12, 1024, 1024, 64, causal=True),
    Problem(8, 2048, 2048, 128, causal=True),
    Problem(32, 1, 8192, 128),
)
# Here a result's elements are floating-point operations.
RATE = Metric("GFLOP/s", lambda result, seconds: result.elements / seconds / 1e9, ".1f")


def _measure(bench: Bench, problem: Problem) -> list[Result]:
    q, k, v = problem.operands()
    out = torch.empty_like(q)
    expected = [accuracy.attention(q, k, v, problem.causal)]
    # It takes no output to write into.
    fused = torch.nn.functional.scaled_dot_product_attention
    own = partial(sm.attention, q, k, v, problem.causal, out=out)
    contestants = {
        ours.NAME: Contestant(own, expected, [out]),
        PYTORCH: Contestant(partial(fused, q, k, v, is_causal=problem.causal), expected),
        PEAK: Contestant(machine.multiply_and_add),
    }
    traffic = sum(tensor.nbytes for tensor in (q, k, v, out))
    results = []
    for threads in bench.each_thread_count():
        result = Result(threads, str(problem), problem.operations, traffic)
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            bench.measure(result, contestants)
        result.seconds[PEAK] *= problem.operations / machine.multiply_and_add()
        if ours.NAME in result.seconds:
            result.note = (
                f"{times(ratio(result, PYTORCH, ours.NAME))} PyTorch; "
                f"{ratio(result, PEAK, ours.NAME):.0%} of the peak, "
                f"PyTorch {ratio(result, PEAK, PYTORCH):.0%}"
            )
        results.append(result)
    return results


def run(bench: Bench) -> None:
    title = "Attention: heads, queries, keys and depth"
    names = (ours.NAME, PYTORCH, PEAK)
    report = bench.open_report("attention", title, names, [RATE, MICROSECONDS])
    for problem in _PROBLEMS:
        for result in _measure(bench, problem):
            report.add(result)
    for threads in map(threads_label, bench.thread_counts):
        results = [report.results[threads, str(problem)] for problem in _PROBLEMS]
        speedups = {result.name: ratio(result, PYTORCH, ours.NAME) for result in results}
        topic = f"Attention, {threads}:"
        bench.require_mean(f"{topic} 1.25 times PyTorch, as a geometric mean", speedups, 1.25)
        bench.require_at_least(f"{topic} slower than PyTorch at no shape", speedups, 1)
