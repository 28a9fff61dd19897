# RUN: env PYTHONPATH=%root/benchmarks:%root/benchmarks/gpu %python %s
"""The GPU benchmark's verdicts, and that a contestant or a job fails alone."""

import json
import sys
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

import attention_suite
import supervisor
import targets
from jobs import Job, run_all
from report import BANDWIDTH, TERAFLOPS, Report, Result
from suite import Problem
from targets import CONTESTANTS, COPIES, EAGER, OURS, PEERS, TRITON, evaluate

# Stands in for measure.py. Triton always ends the process, and PyTorch hangs on one problem.
MEASURE = """
import json, sys, time
def tell(**event):
    print("event", json.dumps(event), flush=True)
for index, names in json.loads(sys.argv[1]):
    tell(problem=index)
    for name in names:
        tell(turn=name)
        if name == "Triton":
            sys.exit("illegal address")
        if (index, name) == (1, "PyTorch"):
            time.sleep(1000)
    tell(seconds=dict.fromkeys(names, 1e-6))
"""


def softmax(*shape):
    return Problem("softmax", shape, "f32")


class Verdicts(unittest.TestCase):
    def judge(self, copy=9.6, peer=21.0, even=9.6, peers=PEERS):
        times = {
            problem: {OURS: 10.0, **dict.fromkeys(COPIES, copy), **dict.fromkeys(peers, peer)}
            for problem in (softmax(8192, 50257), softmax(8192, 50304), softmax(1, 128256))
        }
        times[softmax(8192, 50304)][OURS] = even
        return [line.split("|")[2].strip() for line in evaluate([*times], times).splitlines()[2:]]

    def test_each_target_can_be_missed(self):
        self.assertEqual(self.judge(), ["met"] * 4)
        self.assertEqual(self.judge(copy=9.4), ["missed", "met", "met", "met"])
        self.assertEqual(self.judge(peer=19.0), ["met", "met", "missed", "met"])
        self.assertEqual(self.judge(peer=9.9), ["met", "missed", "missed", "met"])
        self.assertEqual(self.judge(even=9.5), ["met", "met", "met", "missed"])

    def test_a_missing_peer_is_no_win(self):
        self.assertEqual(self.judge(peers=[EAGER]), ["met", "undecided", "undecided", "met"])


class AttentionVerdicts(unittest.TestCase):
    def list_unmet(self, name=None, seconds=None, applies=lambda _: True):
        """Every target is just met, but that `name` takes `seconds` where `applies` holds."""
        times = {}
        for problem in attention_suite.SUITE:
            peer = {1: 10.1, 4096: 6.1 if problem.gradient else 8.1}.get(problem.queries, 15.1)
            times[problem] = {
                each: 10.0 if each in targets.OWN else 8.6 if each in COPIES else peer
                for each in targets.list_contestants(problem)
            }
            if name in times[problem] and applies(problem):
                times[problem][name] = seconds
                if seconds is None:
                    del times[problem][name]
        rows = [line.split("|") for line in evaluate([*times], times).splitlines()[2:]]
        return {n: row[2].strip() for n, row in enumerate(rows) if row[2].strip() != "met"}

    def test_each_target_can_be_missed(self):
        self.assertEqual(self.list_unmet(), {})
        for name, seconds, applies, missed in (
            (COPIES[1], 8.4, lambda p: p.is_grouped, [0, 5]),
            (targets.CUDNN, 9.9, lambda p: p.queries == 1 and not p.is_grouped, [1, 6]),
            (targets.FLASH_FOLDED, 14.9, lambda p: p.queries == 16, [2, 7]),
            (targets.FLASH, 7.9, lambda p: p.causal and not p.gradient, [3]),
            (targets.FLASH, 5.9, lambda p: p.gradient, [4]),
            (targets.UNROUNDED, 20.0, lambda _: True, [5, 6, 7]),
            # With many queries the other peers are only listed.
            (targets.CUDNN, 1.0, lambda p: p.queries == 4096, []),
        ):
            unmet = self.list_unmet(name, seconds, applies)
            self.assertEqual(unmet, dict.fromkeys(missed, "missed"), name)

    def test_a_missing_peer_is_no_win(self):
        self.assertEqual(self.list_unmet(targets.FLEX), dict.fromkeys([1, 2, 6, 7], "undecided"))


class Tables(unittest.TestCase):
    def test_a_group_has_its_own_unit_and_contestants(self):
        few = attention_suite.Attention(2, 32, 8, 1, 10_000, 125)
        many = attention_suite.Attention(5, 10, 10, 1000, 1000, 100, causal=True, gradient=True)
        with tempfile.TemporaryDirectory() as folder:
            report = Report(Path(folder), "title", CONTESTANTS, [BANDWIDTH, TERAFLOPS])
            for p, name in ((few, OURS), (many, targets.FLASH)):
                report.add(Result(p.group, p.name, p.elements, p.bytes, {name: 1e-4}))
            few_text, many_text = report.to_markdown().split("##")[1:]
            self.assertRegex(few_text, r"(?s)in GB/s\s+\| problem +\| softmax-mlir \|\n.*\| 800 ")
            self.assertRegex(many_text, r"(?s)in TFLOP/s\s+\| problem +\| flash \|\n.*\| 350.0 ")
            report.remove({few.group})
            self.assertEqual([*report.results], [(many.group, many.name)])


class Failures(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_crash_and_hang(self):
        def make_job(name, plan):
            return Job(name, [sys.executable, "-c", MEASURE, json.dumps(plan)])

        report = Report(self.folder, "title", CONTESTANTS, [BANDWIDTH])
        problems, printed = [softmax(rows, 8) for rows in (1, 2, 3)], {}
        with mock.patch.multiple(supervisor, make_job=make_job, PATIENCE=5):
            runner = supervisor.Supervisor(problems, report, [], printed)
            self.assertTrue(runner.run(self.folder, time.monotonic() + 600))
        results = json.loads((self.folder / "results.json").read_text())["results"]
        failures = [result["failures"] for result in results]
        self.assertEqual([set(each) for each in failures], [{TRITON}, {TRITON, EAGER}, {TRITON}])
        self.assertIn("illegal address", failures[0][TRITON])
        self.assertIn("no answer", failures[1][EAGER])
        self.assertIn("left out", failures[2][TRITON])
        self.assertEqual(len(printed), 3)
        self.assertRegex(printed["Triton on 1x8 (softmax, f32)"], "^illegal address\nended the")

    def test_jobs(self):
        jobs = [Job("good", ["true"]), Job("absent", [str(self.folder / "absent")])]
        outcomes = run_all(jobs, self.folder, time.monotonic() + 600, 2)
        self.assertEqual(outcomes, {"good": "passed", "absent": "failed"})
        outcomes = run_all([Job("slow", ["sleep", "1000"])], self.folder, time.monotonic() + 0.2, 1)
        self.assertEqual(outcomes, {"slow": "cut off"})


if __name__ == "__main__":
    unittest.main()
