"""Our calls between other work, with default settings and no pauses: what a user sees."""

from __future__ import annotations

import math
import random
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import softmax_mlir as sm
import torch
from report import MICROSECONDS, Result

from . import accuracy, ours
from .bench import Bench, ratio, times
from .peers import PYTORCH
from .timing import Call, in_fresh_process, mean_times

_ONE_THREAD = "our one thread"
_DRAWN_SIZES = 3
_HEADS = 8


class Sizes(NamedTuple):
    """Of a product, whose result is rows by columns."""

    rows: int
    depth: int
    columns: int

    def __str__(self) -> str:
        return "\N{MULTIPLICATION SIGN}".join(map(str, self))

    def operands(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Their product is of unit scale."""
        generator = torch.Generator().manual_seed(0)
        a = torch.randn(self.rows, self.depth, generator=generator)
        return a, torch.randn(self.depth, self.columns, generator=generator) / self.depth**0.5


def _draw_sizes(seed: int) -> list[Sizes]:
    draw = random.Random(seed)

    def between(least: int, most: int) -> int:
        return round(math.exp(draw.uniform(math.log(least), math.log(most))))

    return [
        Sizes(between(64, 1024), between(32, 512), _HEADS * between(32, 128))
        for _ in range(_DRAWN_SIZES)
    ]


class Measurement(NamedTuple):
    seconds: dict[str, float]
    # Ours, as a share of the contract's bound.
    error: float


def _torch_softmax(sizes: Sizes, seconds: float) -> Measurement:
    a, w = sizes.operands()
    calls = {ours.NAME: lambda: sm.softmax(a @ w), PYTORCH: lambda: torch.softmax(a @ w, -1)}
    scores = a @ w
    error = accuracy.softmax(scores).share_of_bound(sm.softmax(scores))
    return Measurement(mean_times(calls, seconds), error)


def _torch_attention(sizes: Sizes, seconds: float) -> Measurement:
    """The product gives the queries, one for each row, and the columns are the heads' depths."""
    a, w = sizes.operands()
    shape = 1, sizes.rows, _HEADS, sizes.columns // _HEADS
    k, v = torch.randn(2, *shape, generator=torch.Generator().manual_seed(1)).transpose(2, 3)

    def queries() -> torch.Tensor:
        return (a @ w).view(shape).transpose(1, 2)

    fused = torch.nn.functional.scaled_dot_product_attention
    calls: dict[str, Callable[[], torch.Tensor]] = {
        ours.NAME: lambda: sm.attention(queries(), k, v, causal=True),
        PYTORCH: lambda: fused(queries(), k, v, is_causal=True),
    }
    error = accuracy.attention(queries(), k, v, True).share_of_bound(calls[ours.NAME]())
    return Measurement(mean_times(calls, seconds), error)


def _against_one_thread(call: Call) -> Mapping[str, Call]:
    def on_threads(threads: int) -> object:
        sm.set_num_threads(threads)
        return call()

    return {ours.NAME: partial(on_threads, 0), _ONE_THREAD: partial(on_threads, 1)}


def _numpy_softmax(sizes: Sizes, seconds: float) -> Measurement:
    a, w = (operand.numpy() for operand in sizes.operands())
    means = mean_times(_against_one_thread(lambda: sm.softmax(a @ w)), seconds)
    return Measurement(means, _error_on_default_threads(torch.from_numpy(a @ w)))


@contextmanager
def _busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def _busy_softmax(sizes: Sizes, seconds: float) -> Measurement:
    a, w = (operand.numpy() for operand in sizes.operands())
    scores = a @ w
    with _busy_process():
        means = mean_times(_against_one_thread(lambda: sm.softmax(scores)), seconds)
    return Measurement(means, _error_on_default_threads(torch.from_numpy(scores)))


def _error_on_default_threads(scores: torch.Tensor) -> float:
    sm.set_num_threads(0)
    return accuracy.softmax(scores).share_of_bound(torch.from_numpy(sm.softmax(scores.numpy())))


class Loop(NamedTuple):
    name: str
    measure: Callable[[Sizes, float], Measurement]
    against: str
    goal: float


_LOOPS = (
    Loop("A PyTorch product, then softmax", _torch_softmax, PYTORCH, 1),
    Loop("A PyTorch product, then causal attention", _torch_attention, PYTORCH, 1.25),
    Loop("A NumPy product, then softmax", _numpy_softmax, _ONE_THREAD, 0.9),
    Loop("Softmax beside a busy process", _busy_softmax, _ONE_THREAD, 0.9),
)


def run(bench: Bench) -> None:
    title = "In a program, by mean time: the product's rows, depth and columns"
    contestants = ours.NAME, PYTORCH, _ONE_THREAD
    report = bench.open_report("loops", title, contestants, [MICROSECONDS])
    problems = [Sizes(512, 128, 512), *_draw_sizes(bench.seed)]
    for loop in _LOOPS:
        speedups = {}
        with in_fresh_process() as run_there:
            for sizes in problems:
                seconds, error = run_there(loop.measure, sizes, bench.seconds)
                result = Result(loop.name, str(sizes), sizes.rows * sizes.columns, 0, seconds)
                bench.record(result, error)
                speedups[result.name] = ratio(result, loop.against, ours.NAME)
                result.note = f"{times(speedups[result.name])} {loop.against}"
                report.add(result)
        goal = f"{loop.name}: {loop.goal:g} times {loop.against}"
        bench.require_at_least(goal, speedups, loop.goal)
