"""Tests and times the GPU kernels on this machine's card, in under 9 minutes.

The stages that are named share that time, so one that runs alone has all of it. Each adds to
report.md, results.json, chart.svg and logs.tar.xz. The exit status is 1 if one of our checks failed
or was cut off. A missed target or a peer's failure is only reported.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import logs
import targets
from jobs import Job, run_all
from report import BANDWIDTH, MICROSECONDS, TERAFLOPS, Report, format_table
from suite import ROOT, list_problems
from supervisor import Supervisor, make_job
from targets import SLOW_TO_COMPILE

HERE = Path(__file__).parent
TESTS = ROOT / "test" / "Integration"
# The rest of the 9 minutes is for ending the jobs and packing their logs.
SECONDS = 500
# Each stage's share of the time. What one leaves unused goes to the others.
SHARES = {
    "schedules": 2,
    "benchmark": 8,
    "attention": 6,
    "backend": 5,
    "memcheck": 1,
    "racecheck": 1,
    "execution": 2,
}
# Files of tests, and what those of them that compute-sanitizer runs have in their names.
SANITIZED = [("test_tensor_cores.py", ".test_depths_"), ("gpu_schedules.py", ".test_values_")]

LIST_TESTS = """
import sys, unittest
for module in unittest.defaultTestLoader.discover(sys.argv[1], sys.argv[2]):
    for group in module:
        for test in group if isinstance(group, unittest.TestSuite) else [group]:
            print(test.id())
"""


def part_way(deadline: float, share: float) -> float:
    now = time.monotonic()
    return now + share * (deadline - now)


class Run:
    def __init__(self, output: Path, rehearses: bool) -> None:
        self.end = self.deadline = time.monotonic() + SECONDS
        self.rehearses = rehearses
        self.target = "cuda-sim" if rehearses else "cuda"
        self.driver = str(ROOT / "lib" / "libsoftmax-cuda-sim.so") if rehearses else "libcuda.so.1"
        self.memory = int(self.ask(str(HERE / "card.py"), self.driver))
        # Each job has a context on the card.
        self.width = max(min(len(os.sched_getaffinity(0)), 12, self.memory >> 31), 1)
        title = "softmax-mlir on a GPU" + (": a rehearsal, whose times mean nothing" * rehearses)
        metrics = [BANDWIDTH, TERAFLOPS, MICROSECONDS]
        self.report = Report(output, title, targets.CONTESTANTS, metrics)
        self.report.resume()
        # The output of each.
        self.failures: dict[str, str] = {}
        self.is_clean = True
        modules = [TESTS, *(ROOT / name for name in ("benchmarks", "examples", "python"))]
        os.environ.update(
            SOFTMAX_TEST_TOOLS=str(ROOT / "bin"),
            SOFTMAX_TEST_TARGETS=self.target,
            PYTHONPATH=os.pathsep.join(map(str, modules)),
            SOFTMAX_CACHE_DIR="off",
            SOFTMAX_TUNING_FILE="off",
            TRITON_INTERPRET=str(int(rehearses)),
        )

    def ask(self, *arguments: str) -> str:
        """The output of a short Python program, without which there is no going on."""
        patience = min(max(self.end - time.monotonic(), 0) + 10, 60)
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, text=True, timeout=patience)

    def list_tests(self, pattern: str) -> list[Job]:
        names = self.ask("-c", LIST_TESTS, str(TESTS), pattern).split()
        if self.rehearses:
            names = names[::8]
        return [Job(name, [sys.executable, "-m", "unittest", name]) for name in names]

    def check(self, title: str, jobs: Sequence[Job], folder: Path, width: int = 0) -> None:
        began = time.monotonic()
        outcomes = run_all(jobs, folder, self.deadline, width or self.width)
        counts = Counter(outcomes.values())
        failed = [name for name, outcome in outcomes.items() if outcome in ("failed", "cut off")]
        self.is_clean &= counts["passed"] > 0 and not failed
        for name in failed:
            if (log := folder / f"{name}.log").exists():
                text = logs.read_tail(log).decode(errors="replace")
                self.failures[f"{folder.name}/{log.name}: {outcomes[name]}"] = text
        tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.items()) or "none found"
        row = [tally, f"{time.monotonic() - began:.0f}", " ".join(failed[:5])]
        self.report.set_section(
            title, format_table(["outcome", "seconds", "first failures"], [row])
        )
        print(f"{title}: {tally}", flush=True)

    def check_schedules(self, folder: Path) -> None:
        device = "cpu" if self.rehearses else "cuda"
        jobs = [
            Job("c-streams", [str(ROOT / "bin" / "streams"), self.target]),
            Job("c-capture", [str(ROOT / "bin" / "capture"), self.target, self.driver]),
            Job("python", [sys.executable, str(HERE / "python_package.py"), device]),
            *self.list_tests("gpu_schedules.py"),
        ]
        self.check("The C API, the Python package and every schedule", jobs, folder)

    def sanitize(self, folder: Path) -> None:
        tool = folder.name
        # compute-sanitizer needs a real driver. The simulator makes both checks itself.
        prefix = "env" if self.rehearses else f"compute-sanitizer --tool {tool} --error-exitcode 3"
        jobs = [
            Job(job.name, job.command, {"SOFTMAX_TEST_PREFIX": prefix})
            for pattern, part in SANITIZED
            for job in self.list_tests(pattern)
            if part in job.name
        ]
        self.check(f"The simulator in place of {tool}" if self.rehearses else tool, jobs, folder)

    def check_execution(self, folder: Path) -> None:
        jobs = [job for name in ("test_*.py", "gpu_choice.py") for job in self.list_tests(name)]
        self.check("The other execution tests", jobs, folder)

    def check_backend(self, folder: Path) -> None:
        """One job at a time, since each is timed."""
        command = [sys.executable, str(HERE / "backend.py"), "cpu" if self.rehearses else "cuda"]
        files = {phase: folder / f"{phase}.json" for phase in ("scoring", "training")}
        jobs = [
            Job(phase, [*command, phase, str(file)], {"TORCH_LOGS": "softmax_mlir"})
            for phase, file in files.items()
        ]
        self.check("The back end of torch.compile", jobs, folder, width=1)
        rows = [
            [phase, name, f"{own['ms']:.1f}", f"{own['MiB']:.0f}"]
            for phase, file in files.items()
            if file.exists()
            for name, own in json.loads(file.read_text()).items()
        ]
        table = format_table(["phase", "contestant", "ms", "peak MiB"], rows)
        self.report.set_section("A whole model under autocast", table)

    def benchmark(self, folder: Path) -> None:
        problems = list_problems(self.memory, self.rehearses, folder.name)
        options = [f"--memory={self.memory}", f"--stage={folder.name}"]
        options += ["--rehearse"] if self.rehearses else []
        heading = targets.get_heading(problems)
        self.report.remove({problem.group for problem in problems})
        self.report.set_section("Machine", "unknown")
        self.report.set_section(heading, targets.evaluate(problems, {}))

        plan = [
            (index, names)
            for index, problem in enumerate(problems)
            if (names := [n for n in targets.list_contestants(problem) if n in SLOW_TO_COMPILE])
        ]
        # One contestant needs about a third of what all of them do.
        count = min(self.width, 3 * self.memory // max(each.footprint for each in problems))
        jobs = [
            make_job(f"precompile-{first}", plan[first::count], "--precompile", *options)
            for first in range(count)
        ]
        for job in jobs:
            job.environment = {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
        # Whatever fails here is tried again, and reported, in its turn.
        run_all(jobs, folder, part_way(self.deadline, 1 / 4), count)

        supervisor = Supervisor(problems, self.report, options, self.failures)
        self.is_clean &= supervisor.run(folder, self.deadline)
        print(self.report.sections[heading], flush=True)

    def run(self, names: Sequence[str]) -> None:
        stages: dict[str, Callable[[Path], None]] = {
            "schedules": self.check_schedules,
            "benchmark": self.benchmark,
            "attention": self.benchmark,
            "backend": self.check_backend,
            "memcheck": self.sanitize,
            "racecheck": self.sanitize,
            "execution": self.check_execution,
        }
        for index, name in enumerate(names):
            self.deadline = part_way(self.end, SHARES[name] / sum(SHARES[n] for n in names[index:]))
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, name)
                folder.mkdir()
                try:
                    stages[name](folder)
                finally:
                    logs.pack(folder, self.report.folder / logs.ARCHIVE, name)


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument(
        "stages", nargs="*", metavar="STAGE", help=f"{', '.join(SHARES)}; by default all"
    )
    parser.add_argument("--output", type=Path, default=Path("results"), help="default: results")
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="with no GPU: small shapes and every eighth test, on the simulator",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.stages if name not in SHARES]:
        parser.error(f"unknown stage '{unknown[0]}'; the stages are {', '.join(SHARES)}")
    # Leaving by an exception ends the child processes too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        run = Run(options.output.resolve(), options.rehearse)
    except subprocess.SubprocessError:
        parser.exit(1, "run: error: no GPU answers; --rehearse needs none\n")
    try:
        run.run(options.stages or list(SHARES))
    finally:
        # Last, as a host may show only the end of the output.
        print(f"{logs.format_failures(run.failures)}\nThe report is {run.report.folder}/report.md")
    return 0 if run.is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
