# RUN: %python %s
# REQUIRES: ptxas
"""ptxas takes every schedule, and keeps the benchmark's rows in registers."""

import os
import re
import subprocess
import unittest

from gpu import KINDS, emit
from suite import SUITE, Problem


def assemble(ptx, chip):
    """Gives the bytes of stack and spills, and the registers, of each kernel."""
    command = ["ptxas", "--verbose", f"--gpu-name={chip}", "-o", os.devnull, "-"]
    done = subprocess.run(command, input=ptx, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    pattern = r"(\d+) bytes stack frame, (\d+) bytes spill stores.*?Used (\d+) registers"
    return [tuple(map(int, each)) for each in re.findall(pattern, done.stderr, re.DOTALL)]


class Assemble(unittest.TestCase):
    def check(self, problem, chip, *options, seen=()):
        ptx = emit(
            "ptx", problem.source, problem.inputs, "--target=cuda", f"--chip={chip}", *options
        )
        if ptx in seen:
            return ptx
        threads = re.findall(r"\.maxntid (\d+)", ptx)
        kernels = assemble(ptx, chip)
        self.assertEqual(len(kernels), len(threads))
        for stack, spills, registers in kernels:
            self.assertEqual(spills, 0)
            # A thread's list of its best elements is indexed at run time.
            if problem.op != "softmax_topk":
                self.assertEqual(stack, 0)
            # Two blocks share a multiprocessor, unless one alone holds a row.
            blocks = 1 if threads[0] == "512" else 2
            self.assertLessEqual(blocks * int(threads[0]) * registers, 65536)
        return ptx

    def test_suite(self):
        for chip in ("sm_80", "sm_90", "sm_100"):
            seen = set()
            for problem in SUITE:
                with self.subTest(problem.name, element=problem.element, chip=chip):
                    seen.add(self.check(problem, chip, seen=seen))

    def test_every_kind(self):
        for kind in KINDS:
            shape = (64, kind.length) if "across" not in kind.pins else (1, kind.length, 64)
            fields = kind.fields.replace("across = 1", "across = 2")
            with self.subTest(kind.name):
                self.check(Problem("softmax", shape, "f32"), "sm_90", f"--schedule={fields}")


if __name__ == "__main__":
    unittest.main()
