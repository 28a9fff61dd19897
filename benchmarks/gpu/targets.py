"""The contestants' names, and the speed that the project aims for on an H100."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from report import format_table
from suite import Problem

OURS, MEMCPY, COPY_KERNEL = "softmax-mlir", "memcpy", "copy kernel"
EAGER, COMPILED, TRITON = "PyTorch", "torch.compile", "Triton"
COPIES, PEERS = [MEMCPY, COPY_KERNEL], [EAGER, COMPILED, TRITON]
CONTESTANTS = [OURS, *COPIES, *PEERS]


def list_contestants(problem: Problem) -> list[str]:
    """PyTorch's attention is one fused kernel already, and there is none here in Triton."""
    return [OURS, *COPIES, EAGER] if problem.op == "attention" else CONTESTANTS


Times = Mapping[Problem, Mapping[str, float]]


@dataclass(frozen=True)
class Target:
    """Wherever it applies, the fastest rival must take `ratio` times as long as we do."""

    text: str
    ratio: float
    applies: Callable[[Problem], bool]
    rivals: Sequence[str]
    # The rivals' row length, if it is not the problem's.
    length: int | None = None

    def measure(self, problem: Problem, times: Times) -> tuple[float | None, bool]:
        """The ratio, if there is one, and whether every rival has a part in it."""
        shape = (problem.shape[0], self.length) if self.length else problem.shape
        theirs = times.get(replace(problem, shape=shape), {})
        rivals = [theirs[name] for name in self.rivals if name in theirs]
        ours = times.get(problem, {}).get(OURS)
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


def evaluate(problems: Sequence[Problem], times: Times) -> str:
    """A table of verdicts. A target is met only if all that it covers was measured."""
    rows = []
    for target in TARGETS:
        measured = {p: target.measure(p, times) for p in problems if target.applies(p)}
        ratios = {f"{p.name} {p.element}": r for p, (r, _) in measured.items() if r is not None}
        complete = sum(is_complete for _, is_complete in measured.values())
        misses = [f"{name} ({r:.2f})" for name, r in ratios.items() if r < target.ratio]
        verdict = "missed" if misses else "met" if 0 < complete == len(measured) else "undecided"
        worst = f"{min(ratios.values()):.2f}" if ratios else ""
        counts = f"{complete} of {len(measured)}"
        rows.append([target.text, verdict, counts, worst, f"{target.ratio:.2f}", ", ".join(misses)])
    return format_table(["target", "verdict", "measured", "worst", "needed", "misses"], rows)
