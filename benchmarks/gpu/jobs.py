"""Child processes that end by a deadline, whatever they do."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

_SKIPPED = re.compile(r"Ran 1 test .*\s+OK \(skipped=1\)")


@dataclass
class Job:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)


class Running:
    """A job whose output goes to a file in `logs`."""

    def __init__(self, job: Job, logs: Path) -> None:
        self.log = logs / f"{job.name}.log"
        with self.log.open("w") as output:
            # Through env, a missing program is an exit status and a line in the log.
            self.process = subprocess.Popen(
                ["env", *map("=".join, job.environment.items()), *job.command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def stop(self) -> None:
        """Ends its children too."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        # One that is stuck in the driver may not end even so.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=1)

    def get_last_line(self) -> str:
        return ["no output", *self.log.read_text(errors="replace").strip().splitlines()][-1][:300]


def run_all(jobs: Sequence[Job], logs: Path, deadline: float, width: int) -> dict[str, str]:
    """Runs `width` at a time. Each is "passed", "skipped", "failed" or "cut off"."""
    outcomes = {job.name: "cut off" for job in jobs}
    waiting, running = list(jobs), dict[str, Running]()
    try:
        while (waiting or running) and time.monotonic() < deadline:
            while waiting and len(running) < width:
                job = waiting.pop(0)
                running[job.name] = Running(job, logs)
            time.sleep(0.05)
            for name, child in list(running.items()):
                if (status := child.process.poll()) is not None:
                    was_skipped = _SKIPPED.search(child.log.read_text(errors="replace"))
                    outcomes[name] = "skipped" if was_skipped else "failed" if status else "passed"
                    del running[name]
    finally:
        for child in running.values():
            child.stop()
    return outcomes
