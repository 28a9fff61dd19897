# Python is not instrumented, so it cannot load a library that is.
# UNSUPPORTED: sanitizer
# RUN: env PYTHONPATH=%root/benchmarks:%root/benchmarks/gpu %python %s %lib/libsoftmax-cuda-sim.so
"""The GPU bundle suits a host that limits a command's time, files and output, and a small card."""

import contextlib
import io
import os
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import run
from jobs import Job
from suite import SUITE, list_problems
from targets import TARGETS

SIMULATOR = Path(sys.argv.pop(1))


class Stages(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.output = Path(folder.name)

    def start(self, stage, scripts, seconds=500):
        """Runs shell scripts in place of the stage's tests."""
        jobs = [Job(f"job.test_values_{n}", ["sh", "-c", text]) for n, text in enumerate(scripts)]
        printed = io.StringIO()
        with (
            mock.patch.multiple(run, ROOT=SIMULATOR.parents[1], SECONDS=seconds),
            mock.patch.object(run.Run, "list_tests", return_value=jobs),
            mock.patch.object(sys, "argv", ["run", stage, "--rehearse", f"--output={self.output}"]),
            mock.patch.dict(os.environ),
            contextlib.redirect_stdout(printed),
        ):
            return run.main(), printed.getvalue()

    def read_logs(self):
        with tarfile.open(self.output / "logs.tar.xz") as archive:
            return {member.name: archive.extractfile(member).read() for member in archive}

    def test_stages_run_alone_and_share_four_files(self):
        self.assertEqual(self.start("memcheck", ["echo stale", "false"])[0], 1)
        self.assertEqual(self.start("racecheck", ["echo race"] * 3)[0], 0)
        self.assertEqual(self.start("memcheck", ["echo fresh"])[0], 0)
        names = sorted(path.name for path in self.output.iterdir())
        self.assertEqual(names, ["chart.svg", "logs.tar.xz", "report.md", "results.json"])
        self.assertEqual(sorted(self.read_logs().values()), [b"fresh\n", *[b"race\n"] * 3])
        report = (self.output / "report.md").read_text()
        self.assertRegex(report, "(?s)memcheck.*1 passed  *[|].*racecheck.*3 passed")

    def test_the_end_of_every_failure_is_printed(self):
        scripts = [f"seq 200000; echo cause {number}.; false" for number in range(20)]
        status, printed = self.start("memcheck", scripts)
        self.assertEqual(status, 1)
        for number in range(20):
            self.assertIn(f"200000\ncause {number}.", printed[-10000:])
        self.assertEqual({len(log) for log in self.read_logs().values()}, {256 << 10})

    def test_a_stage_that_hangs_ends(self):
        status, printed = self.start("memcheck", ["sleep 1000"], seconds=1)
        self.assertEqual(status, 1)
        self.assertIn("1 cut off", printed)


class Shapes(unittest.TestCase):
    def test_an_h100_gets_them_whole(self):
        self.assertEqual(list_problems(79 << 30, rehearses=False), SUITE)

    def test_they_shrink_and_still_decide_every_target(self):
        # A card of 24 GB has about 22 GiB.
        for memory in range(8 << 30, 48 << 30, 1 << 25):
            problems = list_problems(memory, rehearses=False)
            self.assertEqual(len(set(problems)), len(SUITE))
            for problem, whole in zip(problems, SUITE):
                self.assertEqual(problem.shape[1:], whole.shape[1:])
                # An input and a result for each of six contestants.
                self.assertLess(
                    7 * problem.elements * (4 if problem.element == "f32" else 2), memory
                )
            odd, even = ([p.shape[0] for p in problems if p.shape[1] == n] for n in (50257, 50304))
            self.assertEqual(odd, even)
        small = list_problems(22 << 30, rehearses=False)
        for target in TARGETS:
            self.assertEqual([*map(target.applies, small)], [*map(target.applies, SUITE)])


if __name__ == "__main__":
    unittest.main()
