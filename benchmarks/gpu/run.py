"""Tests and times the GPU kernels on this machine's card, in under 8 minutes.

It writes report.md, results.json, chart.svg and logs/ as it goes. It exits with 1 if one of our
checks failed or was cut off. A missed target or a peer's failure is only reported.
"""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import targets
from jobs import Job, Running, run_all
from report import BANDWIDTH, MICROSECONDS, Report, format_table
from suite import REHEARSAL, ROOT, SUITE
from supervisor import Supervisor, make_job

TESTS = ROOT / "test" / "Integration"
CORES = min(len(os.sched_getaffinity(0)), 12)
# The second by which each stage ends. What one leaves unused goes to the next.
DEADLINES = {"schedules": 80, "suite": 320, "sanitizer": 390, "execution": 460}

LIST_TESTS = """
import sys, unittest
for module in unittest.defaultTestLoader.discover(sys.argv[1], sys.argv[2]):
    for group in module:
        for test in group if isinstance(group, unittest.TestSuite) else [group]:
            print(test.id())
"""


class Run:
    def __init__(self, output: Path, rehearses: bool) -> None:
        self.start, self.rehearses = time.monotonic(), rehearses
        self.target = "cuda-sim" if rehearses else "cuda"
        self.problems = REHEARSAL if rehearses else SUITE
        self.options = ["--rehearse"] if rehearses else []
        title = "softmax-mlir on a GPU" + (": a rehearsal, whose times mean nothing" * rehearses)
        self.report = Report(output, title, targets.CONTESTANTS, [BANDWIDTH, MICROSECONDS])
        self.report.set_section("Machine", "unknown")
        self.report.set_section("Targets", targets.evaluate(self.problems, {}))
        self.logs = output / "logs"
        self.logs.mkdir(exist_ok=True)
        self.summary: list[list[str]] = []
        self.is_clean = True
        os.environ.update(
            SOFTMAX_TEST_TOOLS=str(ROOT / "bin"),
            SOFTMAX_TEST_TARGETS=self.target,
            PYTHONPATH=os.pathsep.join(map(str, [TESTS, ROOT / "benchmarks", ROOT / "python"])),
            SOFTMAX_CACHE_DIR="off",
            SOFTMAX_TUNING_FILE="off",
            TRITON_INTERPRET=str(int(rehearses)),
        )

    def list_tests(self, pattern: str) -> list[Job]:
        command = [sys.executable, "-c", LIST_TESTS, str(TESTS), pattern]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        names = done.stdout.split()
        if self.rehearses:
            names = names[::8]
        return [Job(name, [sys.executable, "-m", "unittest", name]) for name in names]

    def check(self, title: str, jobs: Sequence[Job], stage: str) -> None:
        began = time.monotonic()
        outcomes = run_all(jobs, self.logs, self.start + DEADLINES[stage], CORES)
        counts = Counter(outcomes.values())
        self.is_clean &= counts["passed"] > 0 and counts["failed"] + counts["cut off"] == 0
        tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.items()) or "none found"
        failed = [f"logs/{name}.log" for name, outcome in outcomes.items() if outcome == "failed"]
        self.summary.append([title, tally, f"{time.monotonic() - began:.0f}", " ".join(failed[:5])])
        header = ["check", "outcome", "seconds", "first failures"]
        self.report.set_section("Checks", format_table(header, self.summary))
        print(f"{title}: {tally}", flush=True)

    def check_schedules_and_interfaces(self) -> None:
        here = Path(__file__).parent
        programs = [Job("c-streams", [str(ROOT / "bin" / "streams"), self.target])]
        self.check("the C API: graph capture and two streams", programs, "schedules")
        device = "cpu" if self.rehearses else "cuda"
        python = Job("python", [sys.executable, str(here / "python_package.py"), device])
        self.check("the Python package", [python], "schedules")
        self.check("every schedule", self.list_tests("gpu_schedules.py"), "schedules")

    def precompile_peers(self) -> list[Running]:
        compiled = [targets.COMPILED, targets.TRITON]
        plan = [
            (index, compiled)
            for index, problem in enumerate(self.problems)
            if targets.COMPILED in targets.list_contestants(problem)
        ]
        count = max(CORES // 2, 1)
        jobs = [
            make_job(f"precompile-{first}", plan[first::count], "--precompile", *self.options)
            for first in range(count)
        ]
        for job in jobs:
            job.environment = {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
        return [Running(job, self.logs) for job in jobs]

    def sanitize(self, tool: str) -> None:
        # compute-sanitizer needs a real driver. The simulator makes both checks itself.
        prefix = "env" if self.rehearses else f"compute-sanitizer --tool {tool} --error-exitcode 3"
        jobs = [
            Job(f"{tool}-{job.name}", job.command, {"SOFTMAX_TEST_PREFIX": prefix})
            for job in self.list_tests("gpu_schedules.py")
            if ".test_values_" in job.name
        ]
        self.check(
            f"the simulator in place of {tool}" if self.rehearses else tool, jobs, "sanitizer"
        )

    def run(self) -> None:
        compilers = self.precompile_peers()
        try:
            self.check_schedules_and_interfaces()
            while time.monotonic() < self.start + DEADLINES["schedules"] and any(
                compiler.process.poll() is None for compiler in compilers
            ):
                time.sleep(0.2)
        finally:
            for compiler in compilers:
                compiler.stop()
        supervisor = Supervisor(self.problems, self.report, self.options)
        self.is_clean &= supervisor.run(self.logs, self.start + DEADLINES["suite"])
        self.sanitize("memcheck")
        self.sanitize("racecheck")
        others = [job for name in ("test_*.py", "gpu_choice.py") for job in self.list_tests(name)]
        self.check("the other execution tests", others, "execution")


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("results"), help="default: results")
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="with no GPU: small shapes and every eighth test, on the simulator",
    )
    options = parser.parse_args()
    # Leaving by an exception ends the child processes too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    run = Run(options.output.resolve(), options.rehearse)
    run.run()
    print(f"\n{run.report.sections['Targets']}\n\nThe report is {run.report.folder}/report.md")
    return 0 if run.is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
