"""Products alone and in attention's variants, as a share of the FMA peak on one thread."""

from __future__ import annotations

import random
from functools import partial
from pathlib import Path

import softmax_mlir as sm
import torch
from report import MICROSECONDS, Report, Result

from . import accuracy, machine, ours
from .attention import PEAK, RATE
from .attention_problems import Problem
from .bench import Bench, Contestant, ratio, times
from .shapes import DTYPES

_EXAMPLES = Path(__file__).parents[2] / "examples"
_WITHOUT = "without logsumexp"
_CUBE = (512, 512, 512)


def _compile(example: str, element: str = "f32") -> sm.Kernel:
    return sm.compile((_EXAMPLES / f"{example}.mlir").read_text().replace("f32", element))


def _measure_product(bench: Bench, element: str, sizes: tuple[int, ...]) -> Result:
    queries, keys, depth = sizes
    generator = torch.Generator().manual_seed(0)
    q, k = (torch.randn(n, depth, generator=generator).to(DTYPES[element]) for n in (queries, keys))
    out = q.new_empty(queries, keys)
    call = partial(_compile("product", element), q, k, out=out)
    name = "\N{MULTIPLICATION SIGN}".join(map(str, sizes))
    result = Result(
        "Q K\N{MODIFIER LETTER CAPITAL T}", f"{element} {name}", 2 * q.numel() * keys, 0
    )
    own = Contestant(call, [accuracy.product(q, k)], [out])
    bench.measure(result, {ours.NAME: own, PEAK: Contestant(machine.multiply_and_add)})
    result.seconds[PEAK] *= result.elements / machine.multiply_and_add()
    result.note = f"{ratio(result, PEAK, ours.NAME):.0%} of the peak"
    return result


def _measure_logsumexp(bench: Bench, report: Report, problem: Problem) -> float:
    q, k, v = problem.operands()
    out, totals = torch.empty_like(q[0]), q.new_empty(q.shape[1:3])
    arguments = q[0], k[0], v[0], problem.depth**-0.5
    expected = [accuracy.attention(q, k, v, causal=False)]
    calls = {
        ours.NAME: partial(_compile("attention_logsumexp"), *arguments, out=(out, totals)),
        _WITHOUT: partial(_compile("attention"), *arguments, out=out),
    }
    result = Result("attention with logsumexp", str(problem), problem.operations, 0)
    bench.measure(result, {name: Contestant(c, expected, [out]) for name, c in calls.items()})
    cost = ratio(result, ours.NAME, _WITHOUT)
    result.note = f"{times(cost)} the time"
    report.add(result)
    return cost


def run(bench: Bench) -> None:
    names = (ours.NAME, PEAK, _WITHOUT)
    report = bench.open_report("products", "Products, on 1 thread", names, [RATE, MICROSECONDS])
    bench.use_threads(1)
    draw = random.Random(bench.seed).randint
    shares = {}
    for sizes in (_CUBE, *((draw(50, 900), draw(50, 900), draw(50, 900)) for _ in range(3))):
        for element in DTYPES:
            report.add(result := _measure_product(bench, element, sizes))
            if sizes == _CUBE:
                shares[result.name] = ratio(result, PEAK, ours.NAME)
    bench.require_at_least("A product alone: 70% of the FMA peak", shares, 0.7)

    problems = [Problem(1, 256, 256, 64), Problem(32, 1, 2048, 128)]
    problems.append(Problem(draw(1, 12), draw(4, 500), draw(50, 2000), draw(16, 128)))
    costs = {str(problem): _measure_logsumexp(bench, report, problem) for problem in problems}
    bench.require_at_most("Returning the logsumexp costs attention under 10%", costs, 1.1)
