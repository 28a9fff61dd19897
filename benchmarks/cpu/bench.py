"""What the sections share: the options, checking and timing, and the goals."""

from __future__ import annotations

import math
import re
import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

import softmax_mlir as sm
import torch
from report import Metric, Report, Result, format_table

from . import machine, ours, peers
from .accuracy import Expected
from .shapes import Shape
from .timing import Call, race

COPY = "copy"
# Two medians of the same work differ by about this factor.
NOISE = 1.05
_QUIET_LOAD = 0.1


@dataclass(frozen=True)
class Contestant:
    call: Call
    # A copy or a loop of FMAs has nothing to compare.
    expected: Sequence[Expected] = ()
    # What the call writes. With none, the tensors that it returns are compared.
    outputs: Sequence[torch.Tensor] = ()

    def error(self) -> float:
        """As a share of the contract's bound."""
        for output in self.outputs:
            output.fill_(math.nan if output.is_floating_point() else -1)
        returned = self.call()
        results = returned if isinstance(returned, tuple) else [returned]
        outputs = self.outputs or [torch.as_tensor(result) for result in results]
        return max(each.share_of_bound(output) for each, output in zip(self.expected, outputs))


@dataclass(frozen=True)
class Goal:
    goal: str
    measured: str
    met: bool


def copies(x: torch.Tensor, y: torch.Tensor, name: str = COPY) -> dict[str, Contestant]:
    """All race, and the fastest is reported under `name`."""
    return {f"{name}/{how}": Contestant(machine.copy(x, y, how)) for how in machine.COPIES}


def ratio(result: Result, dividend: str, divisor: str) -> float:
    """Of two times. If one is missing it is NaN, which meets no goal."""
    return result.seconds.get(dividend, math.nan) / result.seconds.get(divisor, math.nan)


def threads_label(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def times(factor: float) -> str:
    return "no result" if math.isnan(factor) else f"{factor:.2f}\N{MULTIPLICATION SIGN}"


@dataclass
class Bench:
    folder: Path
    thread_counts: Sequence[int]
    shapes: Sequence[Shape]
    seconds: float
    seed: int
    # A regular expression, which the name of a whole model's case must hold.
    cases: str = ""
    reports: dict[str, Report] = field(default_factory=dict)
    goals: list[Goal] = field(default_factory=list)
    # By problem, then by contestant.
    errors: dict[str, dict[str, float]] = field(default_factory=dict)
    # Our wrong results and failed calls.
    faults: list[str] = field(default_factory=list)
    started: float = field(default_factory=perf_counter)
    others_at_start: float = field(default_factory=machine.others_cpu_seconds)

    def open_report(
        self, section: str, title: str, contestants: Sequence[str], metrics: Sequence[Metric]
    ) -> Report:
        self.reports[section] = Report(self.folder / section, title, contestants, metrics)
        return self.reports[section]

    def wants(self, case: str) -> bool:
        return re.search(self.cases, case) is not None

    def say(self, message: str) -> None:
        print(f"[{perf_counter() - self.started:3.0f} s] {message}", file=sys.stderr, flush=True)

    def describe_run(self) -> str:
        seconds = perf_counter() - self.started
        load = max(0, machine.others_cpu_seconds() - self.others_at_start) / seconds
        text = f"The run took {seconds:.0f} s, in which other work used {load:.0%} of a core."
        return text if load < _QUIET_LOAD else f"{text} **That is enough to distort the times.**"

    def use_threads(self, threads: int) -> None:
        sm.set_num_threads(threads)
        peers.set_threads(threads)
        machine.set_threads(threads)

    def each_thread_count(self) -> Iterator[str]:
        """Sets each in turn, and gives its label."""
        for threads in self.thread_counts:
            self.use_threads(threads)
            yield threads_label(threads)

    def measure(self, result: Result, contestants: Mapping[str, Contestant]) -> None:
        """Checks and times. A peer is timed whatever its error; ours only within the bound."""
        problem = f"{result.name}, {result.group}"
        errors = self.errors.setdefault(problem, {})
        for name, contestant in contestants.items():
            if not contestant.expected:
                continue
            try:
                errors[name] = contestant.error()
            except sm.Error as error:
                result.failures[name] = str(error).partition("\n")[0]
            if name not in peers.SOFTMAX and errors.get(name, 0) > 1:
                result.failures[name] = f"its error is {errors[name]:.3g} times the bound"
            if name in result.failures:
                self.faults.append(f"{problem}, {name}: {result.failures[name]}")

        calls = {name: c.call for name, c in contestants.items() if name not in result.failures}
        for variant, seconds in race(calls, self.seconds).items():
            name = variant.partition("/")[0]
            result.seconds[name] = min(seconds, result.seconds.get(name, math.inf))
        self._say_times(problem, result)

    def record(self, result: Result, error: float) -> None:
        """For a result that was timed elsewhere. `error` is ours, as a share of the bound."""
        problem = f"{result.name}, {result.group}"
        self.errors[problem] = {ours.NAME: error}
        if not error <= 1:
            del result.seconds[ours.NAME]
            result.failures[ours.NAME] = f"its error is {error:.3g} times the bound"
            self.faults.append(f"{problem}, {ours.NAME}: {result.failures[ours.NAME]}")
        self._say_times(problem, result)

    def _say_times(self, problem: str, result: Result) -> None:
        figures = [f"{name} {seconds * 1e6:.1f}" for name, seconds in result.seconds.items()]
        figures += [f"{name} none" for name in result.failures]
        self.say(f"{problem}, in µs: {', '.join(figures)}")

    def require_at_most(self, goal: str, ratios: Mapping[str, float], limit: float) -> None:
        self._require(goal, ratios, limit, sign=1)

    def require_at_least(self, goal: str, ratios: Mapping[str, float], limit: float) -> None:
        self._require(goal, ratios, limit, sign=-1)

    def require_mean(self, goal: str, ratios: Mapping[str, float], limit: float) -> None:
        mean = math.exp(statistics.fmean(map(math.log, ratios.values())))
        self.goals.append(Goal(goal, times(mean), mean >= limit))

    def _require(self, goal: str, ratios: Mapping[str, float], limit: float, sign: int) -> None:
        """Names every problem that misses the goal, or else the one that comes closest."""
        if not ratios:
            return
        misses = [name for name, value in ratios.items() if not sign * value <= sign * limit]
        shown = misses or [max(ratios, key=lambda name: sign * ratios[name])]
        measured = "; ".join(f"{times(ratios[name])} at {name}" for name in shown)
        self.goals.append(Goal(goal, measured, not misses))

    def goals_table(self) -> str:
        rows = [("met" if g.met else "missed", g.goal, g.measured) for g in self.goals]
        return format_table(["", "goal", "measured"], rows)

    def errors_table(self) -> str:
        """The largest of each contestant. Our other variants count as ours."""
        worst: dict[str, tuple[float, str]] = {}
        for problem, errors in self.errors.items():
            for name, error in errors.items():
                owner = name if name in (*peers.SOFTMAX, *ours.FORCED_FORMS) else ours.NAME
                worst[owner] = max(worst.get(owner, (0, "")), (error, problem))
        rows = [(name, f"{error:.2f}", problem) for name, (error, problem) in worst.items()]
        return format_table(["contestant", "largest error, as a share of the bound", "at"], rows)
