"""Runs measure.py, reports what it finds, and restarts it past whatever made it crash or hang."""

from __future__ import annotations

import json
import sys
import time
from collections import Counter, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import targets
from jobs import Job, Running
from report import Report, Result
from suite import AnyProblem

# No step may take longer, not even a first compilation.
PATIENCE = 60
# Contestants that lose the process this often are left out from then on.
MOST_LOSSES = 2


def make_job(name: str, plan: object, *options: str) -> Job:
    script = Path(__file__).with_name("measure.py")
    return Job(name, [sys.executable, str(script), json.dumps(plan), *options])


def _shorten(schedule: str) -> str:
    usual = ("cluster = 1", "splits = 1", "across = -1", "unroll = 1", "bundle = 1")
    fields = [f for f in schedule.split(", ") if f not in usual and not f.endswith("false")]
    return ", ".join(fields)


class Supervisor:
    def __init__(
        self,
        problems: Sequence[AnyProblem],
        report: Report,
        options: Sequence[str],
        failures: dict[str, str],
    ) -> None:
        """Adds to `failures` what was printed on the way to each."""
        self.problems, self.report, self.options = problems, report, options
        self.failures = failures
        self.printed = deque[str](maxlen=40)
        self.results = [Result(p.group, p.name, p.elements, p.bytes) for p in problems]
        self.pending = list(range(len(problems)))
        self.losses = Counter[str]()
        self.current: int | None = None
        self.turn: str | None = None

    def run(self, logs: Path, deadline: float) -> bool:
        """Gives whether we have a checked time for every problem."""
        cause, attempt = "out of time", 0
        while self.pending and time.monotonic() < deadline:
            attempt += 1
            plan = [(index, self._list_contestants(index)) for index in self.pending]
            self.current = self.turn = None
            child = Running(make_job(f"measure-{attempt}", plan, *self.options), logs)
            try:
                loss = self._follow(child, deadline)
            finally:
                child.stop()
            if not self.pending:
                break
            if time.monotonic() >= deadline:
                self._note_failure(cause)
                break
            self._note_failure(loss)
            if self.current is None:
                cause = loss
                break
            if self.turn is None:
                self._finish(self.current, {}, loss)
            else:
                self.losses[self.turn] += 1
                self.results[self.current].failures.setdefault(self.turn, loss)
        for index in list(self.pending):
            self._finish(index, {}, cause)
        return not any(name in each.failures for each in self.results for name in targets.OWN)

    def _list_contestants(self, index: int) -> list[str]:
        # Ours is never given up: each problem has another kernel.
        return [
            name
            for name in targets.list_contestants(self.problems[index])
            if name not in self.results[index].failures
            and (name in targets.OWN or self.losses[name] < MOST_LOSSES)
        ]

    def _follow(self, child: Running, deadline: float) -> str:
        """Handles events until the child ends or stalls, and says which."""
        heard, text = time.monotonic(), ""
        with child.log.open(errors="replace") as log:
            while time.monotonic() < min(deadline, heard + PATIENCE):
                status = child.process.poll()
                *lines, text = (text + log.read()).split("\n")
                for line in lines:
                    if line.startswith("event {"):
                        heard = time.monotonic()
                        self._handle(json.JSONDecoder().raw_decode(line, len("event "))[0])
                    elif line:
                        self.printed.append(line)
                if status is not None:
                    return f"ended the process with status {status}: {child.get_last_line()}"
                time.sleep(0.05)
        return f"gave no answer for {PATIENCE} s"

    def _note_failure(self, cause: str) -> None:
        title = "the benchmark"
        if self.current is not None:
            result = self.results[self.current]
            title = f"{self.turn or title} on {result.name} ({result.group})"
        self.failures.setdefault(title, "\n".join([*self.printed, cause]))
        self.printed.clear()

    def _handle(self, event: dict[str, Any]) -> None:
        if "machine" in event:
            self.report.set_section("Machine", event["machine"])
        self.current, self.turn = event.get("problem", self.current), event.get("turn", self.turn)
        if self.current is None:
            return
        if "failed" in event:
            self.results[self.current].failures[event["failed"]] = event["cause"]
            self._note_failure(event["cause"])
        if "schedule" in event:
            self.results[self.current].note = _shorten(event["schedule"])
        if "seconds" in event:
            self._finish(self.current, event["seconds"], "left out after repeated crashes or hangs")
            self.current = self.turn = None

    def _finish(self, index: int, seconds: dict[str, float], cause: str) -> None:
        """`cause` is for contestants that have neither a time nor a failure."""
        self.pending.remove(index)
        result = self.results[index]
        result.seconds = seconds
        for name in targets.list_contestants(self.problems[index]):
            if name not in seconds:
                result.failures.setdefault(name, cause)
        self.report.add(result)
        times = {problem: each.seconds for problem, each in zip(self.problems, self.results)}
        verdicts = targets.evaluate(self.problems, times)
        self.report.set_section(targets.get_heading(self.problems), verdicts)
        figures = ", ".join(f"{name} {1e6 * each:.1f} us" for name, each in seconds.items())
        print(f"{result.name} ({result.group}): {figures or cause}", flush=True)
