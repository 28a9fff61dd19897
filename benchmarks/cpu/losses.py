"""The losses and the fused head with their gradients, against PyTorch, on one thread."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import softmax_mlir as sm
import softmax_mlir.torch as smt
import torch
import torch.nn.functional as F
from report import MICROSECONDS, Result
from torch import Tensor

from . import accuracy, ours
from .bench import Bench, Contestant, Goal, ratio
from .memory import MIB, peak_growth
from .peers import PYTORCH
from .shapes import Shape
from .timing import in_fresh_process
from .traced import COMPILED, GRADIENT, draw_arguments, draw_shapes, open_report, race

Loss = Callable[..., Tensor]

_SHAPE = Shape.parse("256x49152")
# Rows, depth and classes.
_HEAD = 4096, 576, 49152
_UNFUSED, _CHUNKED = "unfused", "PyTorch, chunked"
_CASES = _REDUCED, _AVERAGED, _WEIGHTED = "reduction=mean", "rows, then a mean", "rows, weighted"
_plain = partial(F.cross_entropy, reduction="none")


def _token_logprobs(x: Tensor, labels: Tensor) -> Tensor:
    log_p = (x / 0.7).log_softmax(-1)
    return torch.stack([log_p.gather(-1, labels[:, None])[:, 0], -(log_p.exp() * log_p).sum(-1)])


def _kl_div(p: Tensor, q: Tensor) -> Tensor:
    log_p, log_q = (p / 2).log_softmax(-1), (q / 2).log_softmax(-1)
    return F.kl_div(log_q, log_p, reduction="none", log_target=True).sum(-1)


def _losses(shape: Shape) -> Iterator[tuple[str, Loss, Loss, Sequence[Tensor]]]:
    """Gives a name, ours, PyTorch's, and their arguments, of which the first is trained."""
    x, other, labels, _ = draw_arguments(shape)
    weight, keep = other[0].sigmoid(), (other[0] > -1).index_fill_(0, labels, True)
    yield (
        "token log-probabilities",
        lambda x, labels: torch.stack(sm.token_logprobs(x, labels, 0.7)),
        _token_logprobs,
        (x, labels),
    )
    yield "KL, gradient of p", partial(sm.kl_div, temperature=2.0), _kl_div, (x, other)
    yield (
        "KL, gradient of q",
        lambda q, p: sm.kl_div(p, q, 2.0),
        lambda q, p: _kl_div(p, q),
        (x, other),
    )
    yield (
        "mean cross entropy",
        partial(sm.cross_entropy, reduction="mean"),
        F.cross_entropy,
        (x, labels),
    )
    yield (
        "label smoothing",
        partial(sm.cross_entropy, label_smoothing=0.1),
        partial(_plain, label_smoothing=0.1),
        (x, labels),
    )
    yield (
        "class weights",
        lambda x, labels, weight: sm.cross_entropy(x, labels, weight=weight),
        _plain,
        (x, labels, weight),
    )
    yield "probability targets", sm.cross_entropy, _plain, (x, other.softmax(-1))
    yield (
        "z-loss",
        partial(sm.cross_entropy, z_loss=1e-4),
        lambda x, labels: _plain(x, labels) + 1e-4 * x.logsumexp(-1).square(),
        (x, labels),
    )
    yield (
        "temperature",
        partial(sm.cross_entropy, temperature=0.7),
        lambda x, labels: _plain(x / 0.7, labels),
        (x, labels),
    )
    yield (
        "soft-cap",
        partial(sm.cross_entropy, softcap=30.0),
        lambda x, labels: _plain(30 * torch.tanh(x / 30), labels),
        (x, labels),
    )
    yield (
        "mask",
        lambda x, labels, keep: sm.cross_entropy(x, labels, mask=keep),
        lambda x, labels, keep: _plain(torch.where(keep, x, -torch.inf), labels),
        (x, labels, keep),
    )


def run_losses(bench: Bench) -> None:
    report = open_report(bench, "losses", "Losses with their gradients, on 1 thread")
    for shape in (_SHAPE, *draw_shapes(bench.seed)):
        speedups = {}
        torch.compiler.reset()  # Or the cases would count against one limit on recompiling.
        for name, own, peer, arguments in _losses(shape):
            compiled = torch.compile(peer, dynamic=False, fullgraph=True)
            result = Result(f"{shape}, {GRADIENT}", name, shape.elements, shape.bytes)
            functions = {ours.NAME: own, PYTORCH: peer, COMPILED: compiled}
            speedups[name] = race(bench, result, functions, arguments)
            report.add(result)
        goal = f"Losses {GRADIENT}, {shape}: 2.5 times the faster of eager and compiled PyTorch"
        bench.require_at_least(goal, speedups, 2.5)


def _heads(case: str) -> dict[str, Loss]:
    reduction = "mean" if case == _REDUCED else "none"
    chunked = torch.nn.LinearCrossEntropyOptions()
    return {
        ours.NAME: partial(
            smt.linear_cross_entropy, reduction=reduction, recompute=case == _WEIGHTED
        ),
        _UNFUSED: lambda x, w, labels: F.cross_entropy(x @ w.T, labels, reduction=reduction),
        _CHUNKED: partial(F.linear_cross_entropy, reduction=reduction, options=chunked),
    }


def _find_gradients(
    case: str, head: Loss, x: Tensor, w: Tensor, labels: Tensor
) -> tuple[Tensor, ...]:
    with torch.enable_grad():
        leaves = x.detach().requires_grad_(), w.detach().requires_grad_()
        loss = head(*leaves, labels)
        # A weight for each row, as in reinforcement learning.
        weighted = loss * (1 + labels % 3) if case == _WEIGHTED else loss
        return torch.autograd.grad(weighted.mean(), leaves)


def _draw_operands(rows: int, depth: int, classes: int) -> tuple[Tensor, Tensor, Tensor]:
    generator = torch.Generator().manual_seed(0)
    x, w = (torch.randn(size, depth, generator=generator) for size in (rows, classes))
    return x, w.mul_(depth**-0.5), torch.randint(classes, (rows,), generator=generator)


def _extra_mib(name: str, case: str, sizes: tuple[int, int, int]) -> float:
    """The peak beyond the arguments and their gradients."""
    torch.set_num_threads(1)
    head, (x, w, labels) = _heads(case)[name], _draw_operands(*sizes)
    _find_gradients(case, head, x[:2], w, labels[:2])  # Compiles.
    return (
        peak_growth(partial(_find_gradients, case, head, x, w, labels)) - x.nbytes - w.nbytes
    ) / MIB


def _race_heads(bench: Bench, case: str, sizes: tuple[int, int, int]) -> Result:
    heads, (x, w, labels) = _heads(case), _draw_operands(*sizes)
    exact = _find_gradients(case, heads[_UNFUSED], x.double(), w.double(), labels)
    expected = {ours.NAME: list(map(accuracy.general, exact))}
    contestants = {
        name: Contestant(partial(_find_gradients, case, head, x, w, labels), expected.get(name, ()))
        for name, head in heads.items()
    }
    group = "\N{MULTIPLICATION SIGN}".join(map(str, sizes))
    result = Result(group, case, len(x) * len(w), x.nbytes + w.nbytes)
    bench.measure(result, contestants)
    return result


def run_head(bench: Bench) -> None:
    bench.use_threads(1)
    title = "The last product and its loss, with their gradients, on 1 thread"
    names = list(_heads(_REDUCED))
    report = bench.open_report("head", title, names, [MICROSECONDS])
    rng = random.Random(bench.seed)
    drawn = rng.randint(500, 1500), rng.randint(200, 800), rng.randint(20_000, 70_000)
    for sizes, case in itertools.product((_HEAD, drawn), _CASES):
        result = _race_heads(bench, case, sizes)
        # This process keeps what is freed, which would blur the peaks.
        with in_fresh_process() as call:
            extras = {name: call(_extra_mib, name, case, sizes) for name in names}
        result.note = ", ".join(f"{name} {mib:.0f} MiB extra" for name, mib in extras.items())
        bench.say(result.note)
        report.add(result)
        problem, extra = f"The head, {result.group}, {result.name}", extras[ours.NAME]
        speedups = {name: ratio(result, name, ours.NAME) for name in (_UNFUSED, _CHUNKED)}
        bench.require_at_least(f"{problem}: no slower than PyTorch", speedups, 1)
        bench.goals.append(Goal(f"{problem}: under 64 MiB extra", f"{extra:.1f} MiB", extra < 64))
