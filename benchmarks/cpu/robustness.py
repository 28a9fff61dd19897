"""Whether our speed holds on awkward values and at ten times the size, on one thread."""

from __future__ import annotations

import math

import torch
from report import PER_ELEMENT, Result

from . import accuracy, ours
from .bench import NOISE, Bench, Contestant, copies, ratio
from .shapes import Shape, parse_shapes

_ORDINARY = "ordinary"
_AWKWARD = ("masked at random", "mostly masked", "subnormal")
_VALUE_SHAPES = parse_shapes("4096x32 64x1024 64x128256")

# Ten times the rows, then ten times the length; each within the cache, then out of it.
GROWTH = [
    parse_shapes(pair)
    for pair in (
        "64x1024 640x1024",
        "1200x1024 12000x1024",
        "64x1024 64x10240",
        "64x12800 64x128000",
        "1x1600000 1x16000000",
    )
]


def _contestant(shape: Shape, x: torch.Tensor, y: torch.Tensor) -> Contestant:
    return Contestant(ours.softmax(shape, x, y), [accuracy.softmax(x)], [y])


def _values(shape: Shape) -> dict[str, torch.Tensor]:
    x = shape.logits()
    chance = torch.rand(x.shape, generator=torch.Generator().manual_seed(1))
    awkward = (
        x.masked_fill(chance < 0.5, -math.inf),
        x.masked_fill(torch.arange(shape.length) >= shape.length // 8, -math.inf),
        # exp is subnormal from -87.3 to -103.3.
        -85 - 20 * chance,
    )
    for values in awkward:
        values[:, 0] = 0
    return {_ORDINARY: x, **dict(zip(_AWKWARD, awkward))}


def run_values(bench: Bench) -> None:
    title = "Awkward values"
    report = bench.open_report("values", title, (_ORDINARY, *_AWKWARD), [PER_ELEMENT])
    bench.use_threads(1)
    slowdowns: dict[str, float] = {}
    for shape in _VALUE_SHAPES:
        y = torch.empty(shape.sizes)
        result = Result("1 thread", str(shape), shape.elements, 2 * shape.bytes)
        inputs = _values(shape)
        bench.measure(result, {name: _contestant(shape, x, y) for name, x in inputs.items()})
        report.add(result)
        slowdowns |= {f"{shape}, {name}": ratio(result, name, _ORDINARY) for name in _AWKWARD}
    goal = "Masked rows and subnormal exponentials are no slower than ordinary ones, within 5%"
    bench.require_at_most(goal, slowdowns, NOISE)


def run_growth(bench: Bench) -> None:
    names = ("ours", "ours, tenfold", "copy", "copy, tenfold")
    report = bench.open_report("growth", "Ten times the size", names, [PER_ELEMENT])
    bench.use_threads(1)
    unexplained = {}
    for small, large in GROWTH:
        contestants: dict[str, Contestant] = {}
        # A copy holds only its buffers' addresses.
        buffers = [(shape.logits(), torch.empty(shape.sizes)) for shape in (small, large)]
        for shape, (x, y), suffix in zip((small, large), buffers, ("", ", tenfold")):
            contestants[f"ours{suffix}"] = _contestant(shape, x, y)
            contestants |= copies(x, y, f"copy{suffix}")
        result = Result("1 thread", f"{small} to {large}", small.elements, 2 * small.bytes)
        bench.measure(result, contestants)
        for name in result.seconds:
            if name.endswith("tenfold"):
                result.seconds[name] *= small.elements / large.elements
        report.add(result)
        explained = max(1, ratio(result, "copy, tenfold", "copy"))
        unexplained[result.name] = ratio(result, "ours, tenfold", "ours") / explained
    goal = "At ten times the rows or length, an element's time grows as a copy's at most, within 5%"
    bench.require_at_most(goal, unexplained, NOISE)
