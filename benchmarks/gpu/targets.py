"""The contestants' names, and the speed that the project aims for on an H100."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from attention_suite import Attention
from loss_programs import LOSSES, SAMPLERS
from report import format_table
from suite import AnyProblem, Problem

OURS, MEMCPY, COPY_KERNEL = "softmax-mlir", "memcpy", "copy kernel"
EAGER, COMPILED, TRITON = "PyTorch", "torch.compile", "Triton"
COPIES, PEERS = [MEMCPY, COPY_KERNEL], [EAGER, COMPILED, TRITON]
# In attention OURS rounds its probabilities, as every peer does.
UNROUNDED = "softmax-mlir unrounded"
OWN = [OURS, UNROUNDED]
FLASH, CUDNN, EFFICIENT, FLEX = "flash", "cuDNN", "efficient", "FlexAttention"
FLASH_FOLDED, CUDNN_FOLDED = "flash folded", "cuDNN folded"
FOLDED = [FLASH_FOLDED, CUDNN_FOLDED]
ATTENTION_PEERS = [FLASH, CUDNN, EFFICIENT, FLEX, *FOLDED]
CONTESTANTS = [*OWN, *COPIES, *PEERS, *ATTENTION_PEERS]
# Those that take seconds to compile, and keep their code on disk.
SLOW_TO_COMPILE = [COMPILED, TRITON, FLEX]


def list_contestants(problem: AnyProblem) -> list[str]:
    if isinstance(problem, Attention):
        peers = [name for name in ATTENTION_PEERS if problem.is_grouped or name not in FOLDED]
        return [*OWN, *(COPIES if problem.has_few_queries else []), *peers]
    if problem.op in SAMPLERS:
        return [OURS, EAGER, COMPILED]
    if problem.op in LOSSES:
        # A copy of the first input moves two arrays, and the gradient of KL moves three.
        moves_more = problem.gradient and not problem.takes_labels
        return [OURS, *([] if moves_more else COPIES), EAGER, COMPILED]
    # triton_peer holds a row on another axis whole, which serves only short ones.
    if len(problem.shape) > 2 and problem.op == "softmax" and problem.shape[1] > 128:
        return [OURS, *COPIES, EAGER, COMPILED]
    # PyTorch's attention is one fused kernel already, and triton_peer has none.
    return [OURS, *COPIES, *([EAGER] if problem.op == "attention" else PEERS)]


Times = Mapping[AnyProblem, Mapping[str, float]]


@dataclass(frozen=True)
class Target:
    """Wherever it applies, the fastest rival must take `ratio` times as long as we do."""

    text: str
    ratio: float
    applies: Callable[[Any], bool]
    rivals: Sequence[str]
    # The rivals' row length, if it is not the problem's.
    length: int | None = None
    ours: str = OURS

    def measure(self, problem: AnyProblem, times: Times) -> tuple[float | None, bool]:
        """The ratio, if there is one, and whether every rival has a part in it."""
        theirs = times.get(problem, {})
        if self.length and isinstance(problem, Problem):
            theirs = times.get(replace(problem, shape=(problem.shape[0], self.length)), {})
        rivals = [theirs[name] for name in self.rivals if name in theirs]
        ours = times.get(problem, {}).get(self.ours)
        if not ours or not rivals:
            return None, False
        return min(rivals) / ours, len(rivals) == len({*self.rivals} & {*list_contestants(problem)})


def _is_softmax(rows: range, shortest: int) -> Callable[[Problem], bool]:
    return lambda p: p.op == "softmax" and p.shape[0] in rows and p.shape[1] >= shortest


TARGETS = [
    Target(
        "many rows of 4,096 or more: 95% of the faster copy's bandwidth",
        0.95,
        _is_softmax(range(1024, 1 << 31), 4096),
        COPIES,
    ),
    Target("no shape slower than the best peer", 1, lambda _: True, PEERS),
    Target(
        "1 to 8 rows of 128,256 or more: twice the best peer",
        2,
        _is_softmax(range(1, 9), 128256),
        PEERS,
    ),
    Target("50,257 within 5% of 50,304", 1 / 1.05, lambda p: p.shape[1] == 50257, [OURS], 50304),
]

_ON_A_CACHE = [
    Target("decoding: 85% of the faster copy's bandwidth", 0.85, lambda p: p.queries == 1, COPIES),
    Target("decoding: no slower than the best peer", 1, lambda p: p.queries == 1, ATTENTION_PEERS),
    Target(
        "4 to 16 queries: 1.5 times the best peer",
        1.5,
        lambda p: 4 <= p.queries <= 16,
        ATTENTION_PEERS,
    ),
]
ATTENTION_TARGETS = [
    *_ON_A_CACHE,
    Target(
        "many queries: 80% of FlashAttention-2",
        0.8,
        lambda p: not p.has_few_queries and not p.gradient,
        [FLASH],
    ),
    Target("with the gradient: 60% of FlashAttention-2", 0.6, lambda p: p.gradient, [FLASH]),
    # Not to round takes more products, which only a kernel that waits for memory can hide.
    *(replace(each, text=f"unrounded, {each.text}", ours=UNROUNDED) for each in _ON_A_CACHE),
]


def get_heading(problems: Sequence[AnyProblem]) -> str:
    return "Targets of attention" if isinstance(problems[0], Attention) else "Targets"


def evaluate(problems: Sequence[AnyProblem], times: Times) -> str:
    """A table of verdicts. A target is met only if all that it covers was measured."""
    rows = []
    for target in ATTENTION_TARGETS if isinstance(problems[0], Attention) else TARGETS:
        measured = {p: target.measure(p, times) for p in problems if target.applies(p)}
        ratios = {f"{p.name} {p.element}": r for p, (r, _) in measured.items() if r is not None}
        complete = sum(is_complete for _, is_complete in measured.values())
        misses = [f"{name} ({r:.2f})" for name, r in ratios.items() if r < target.ratio]
        verdict = "missed" if misses else "met" if 0 < complete == len(measured) else "undecided"
        worst = f"{min(ratios.values()):.2f}" if ratios else ""
        counts = f"{complete} of {len(measured)}"
        rows.append([target.text, verdict, counts, worst, f"{target.ratio:.2f}", ", ".join(misses)])
    return format_table(["target", "verdict", "measured", "worst", "needed", "misses"], rows)
