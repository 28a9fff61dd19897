"""Softmax's relatives against PyTorch, and the cost of fusion, on one thread."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import softmax_mlir as sm
import torch
from report import PER_ELEMENT, Report, Result

from . import accuracy, ours
from .bench import Bench, Contestant, ratio, times
from .peers import PYTORCH
from .shapes import VOCABULARY, Shape

_PLAIN = "plain softmax"
_SQUARE = Shape.parse("4096x4096")
_FUSED_PROGRAM = Path(__file__).parents[2] / "examples" / "scaled_masked_softmax.mlir"


def _relatives(x: torch.Tensor) -> Iterator[tuple[str, int, Contestant, Contestant]]:
    """Gives a name, the speed-up aimed at, ours and PyTorch's.

    Where PyTorch takes two steps, what lies between them is preallocated too.
    """
    rows, length = x.shape
    y, per_row = torch.empty_like(x), torch.empty(rows)

    expected = [accuracy.logsumexp(x)]
    yield (
        "logsumexp",
        4,
        Contestant(partial(sm.logsumexp, x, out=per_row), expected, [per_row]),
        Contestant(partial(torch.logsumexp, x, -1, out=per_row), expected, [per_row]),
    )

    labels = torch.randint(length, (rows,), generator=torch.Generator().manual_seed(0))
    expected = [accuracy.cross_entropy(x, labels)]
    pick = partial(torch.nn.functional.nll_loss, target=labels, reduction="none")
    yield (
        "cross entropy",
        3,
        Contestant(partial(sm.cross_entropy, x, labels, out=per_row), expected, [per_row]),
        Contestant(lambda: pick(torch.log_softmax(x, -1, out=y)), expected),
    )

    expected = [accuracy.log_softmax(x)]
    yield (
        "log-softmax",
        2,
        Contestant(partial(sm.log_softmax, x, out=y), expected, [y]),
        Contestant(partial(torch.log_softmax, x, -1, out=y), expected, [y]),
    )

    top = torch.empty(rows, 5), torch.empty(rows, 5, dtype=torch.int64)
    expected = list(accuracy.softmax_topk(x, 5))
    yield (
        "softmax + top-5",
        6,
        Contestant(partial(sm.softmax_topk, x, 5, out=top), expected, top),
        Contestant(lambda: torch.topk(torch.softmax(x, -1, out=y), 5, out=top), expected, top),
    )


def _measure_fusion(bench: Bench, report: Report) -> None:
    x, scale = _SQUARE.logits(), 0.3
    y = torch.empty_like(x)
    fused = partial(sm.compile(_FUSED_PROGRAM.read_text()), x, scale, out=y)
    contestants = {
        ours.NAME: Contestant(fused, [accuracy.softmax(accuracy.hide_future(x * scale))], [y]),
        _PLAIN: Contestant(ours.softmax(_SQUARE, x, y), [accuracy.softmax(x)], [y]),
    }
    result = Result(str(_SQUARE), "scale and causal mask", _SQUARE.elements, 2 * _SQUARE.bytes)
    bench.measure(result, contestants)
    cost = ratio(result, ours.NAME, _PLAIN)
    result.note = f"{times(cost)} the time"
    report.add(result)
    goal = "A fused scale and causal mask cost under 10% more than plain softmax, out of cache"
    bench.require_at_most(goal, {result.group: cost}, 1.1)


def run(bench: Bench) -> None:
    contestants = (ours.NAME, PYTORCH, _PLAIN)
    report = bench.open_report("family", "The family, on 1 thread", contestants, [PER_ELEMENT])
    bench.use_threads(1)
    for name, aim, own, peer in _relatives(VOCABULARY.logits()):
        traffic = VOCABULARY.bytes + sum(output.nbytes for output in own.outputs)
        result = Result(str(VOCABULARY), name, VOCABULARY.elements, traffic)
        bench.measure(result, {ours.NAME: own, PYTORCH: peer})
        speedup = ratio(result, PYTORCH, ours.NAME)
        result.note = f"{times(speedup)} PyTorch"
        report.add(result)
        goal = f"{name.capitalize()}, 1 thread: {aim} times PyTorch"
        bench.require_at_least(goal, {result.group: speedup}, aim)
    _measure_fusion(bench, report)
