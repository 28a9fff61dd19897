"""Formulas under `sm.jit`, and derived gradients, against eager and compiled PyTorch."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from functools import partial

import softmax_mlir as sm
import torch
import torch.nn.functional as F
from report import MICROSECONDS, Report, Result
from torch import Tensor

from . import accuracy, formulas, ours
from .bench import Bench, Contestant, ratio, times
from .peers import PYTORCH
from .shapes import Shape

COMPILED = "torch.compile"
_FORWARD, GRADIENT = "forward", "with gradient"
_BUILT_IN_SHAPES = ("4096x64", "64x1024", "4096x1024", "256x49152")


def draw_shapes(seed: int) -> list[Shape]:
    """A vocabulary of 8 million elements, and half a million in short rows."""
    rng = random.Random(seed)
    lengths = {8_000_000: rng.randint(30_000, 150_000), 500_000: rng.randint(8, 128)}
    return [Shape((size // length, length), "f32", 1) for size, length in lengths.items()]


def draw_arguments(shape: Shape) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    generator = torch.Generator().manual_seed(1)
    other = torch.randn(shape.sizes, generator=generator)
    labels = torch.randint(shape.length, (shape.rows,), generator=generator)
    return shape.logits(), other, labels, torch.randn(shape.rows, generator=generator)


def _differentiate(function: Callable[..., Tensor], cotangent: Tensor) -> Callable[..., Tensor]:
    def find_gradient(x: Tensor, *others: Tensor) -> Tensor:
        with torch.enable_grad():
            y = function(x, *others)
            return torch.autograd.grad(y, x, cotangent.to(y.dtype))[0]

    return find_gradient


def race(
    bench: Bench,
    result: Result,
    functions: dict[str, Callable[..., Tensor]],
    arguments: Sequence[Tensor],
) -> float:
    """Gives our speed-up over the fastest peer."""
    wide = [each.double() if each.is_floating_point() else each for each in arguments]
    if result.group.endswith(GRADIENT):
        cotangent = torch.randn_like(functions[PYTORCH](*arguments))
        functions = {name: _differentiate(each, cotangent) for name, each in functions.items()}
        arguments = [arguments[0].detach().requires_grad_(), *arguments[1:]]
        wide[0].requires_grad_()
    expected = [accuracy.general(functions[PYTORCH](*wide))]
    contestants = {
        name: Contestant(partial(function, *arguments), expected if name == ours.NAME else ())
        for name, function in functions.items()
    }
    bench.measure(result, contestants)
    speedup = min(ratio(result, name, ours.NAME) for name in functions if name != ours.NAME)
    result.note = times(speedup)
    return speedup


def open_report(bench: Bench, section: str, title: str) -> Report:
    bench.use_threads(1)
    return bench.open_report(section, title, (ours.NAME, PYTORCH, COMPILED), [MICROSECONDS])


def run_formulas(bench: Bench) -> None:
    report = open_report(bench, "formulas", "Formulas under sm.jit, on 1 thread")
    speedups: dict[str, dict[str, float]] = {_FORWARD: {}, GRADIENT: {}}
    for shape in draw_shapes(bench.seed):
        arguments = draw_arguments(shape)
        for formula in formulas.ALL:
            functions: dict[str, Callable[..., Tensor]] = {
                ours.NAME: sm.jit(formula),
                PYTORCH: formula,
                COMPILED: torch.compile(formula, dynamic=False),
            }
            for phase, found in speedups.items():
                name = formula.__name__.replace("_", " ")
                result = Result(f"{shape}, {phase}", name, shape.elements, shape.bytes)
                found[f"{name}, {shape}"] = race(bench, result, functions, arguments)
                report.add(result)
    for phase, aim in ((_FORWARD, 3), (GRADIENT, 2)):
        goal = f"Formulas, {phase}, over the faster of eager and compiled PyTorch"
        bench.require_mean(f"{goal}: a geometric mean of {aim}", speedups[phase], aim)
        bench.require_at_least(f"{goal}: none under 1.2", speedups[phase], 1.2)


def run_gradients(bench: Bench) -> None:
    report = open_report(
        bench, "gradients", "The package's functions with their gradients, on 1 thread"
    )
    loss = partial(F.cross_entropy, reduction="none")
    cases: list[tuple[str, Callable[..., Tensor], Callable[..., Tensor], Sequence[str], float]] = [
        ("softmax", sm.softmax, partial(torch.softmax, dim=-1), _BUILT_IN_SHAPES, 1.3),
        ("log-softmax", sm.log_softmax, partial(torch.log_softmax, dim=-1), _BUILT_IN_SHAPES, 1.3),
        ("cross entropy", sm.cross_entropy, loss, ("64x10", *_BUILT_IN_SHAPES), 0.8),
    ]
    for name, own, peer, texts, aim in cases:
        speedups = {}
        for shape in [*map(Shape.parse, texts), *draw_shapes(bench.seed)]:
            x, _, labels, _ = draw_arguments(shape)
            result = Result(f"{name} {GRADIENT}", str(shape), shape.elements, shape.bytes)
            arguments = (x, labels) if peer is loss else (x,)
            speedups[str(shape)] = race(bench, result, {ours.NAME: own, PYTORCH: peer}, arguments)
            report.add(result)
        bench.require_at_least(
            f"{name.capitalize()} {GRADIENT}: {aim} times PyTorch", speedups, aim
        )
