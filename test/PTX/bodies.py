# RUN: %python %s
"""What each element of the benchmark's softmax problems costs in PTX."""

import re
import unittest

from gpu import emit, parse_plans
from suite import SUITE, Problem

OPTIONS = ["--target=cuda", "--chip=sm_90"]
WIDE = r"\.global\.v(?:4\.b32|2\.b64)"


def count(pattern, text):
    return len(re.findall(pattern, text))


class Bodies(unittest.TestCase):
    def check_kernel(self, kernel, fields):
        width, block = int(fields["width"]), int(fields.get("block", 32))
        is_across = "across" in fields
        values = block * width if is_across else block
        is_resident = fields.get("residency") == "registers"

        # A peeled row's ends are one more element a thread, and a split row has a state.
        narrow = {"whole": 0, "peeled": 1}[fields["alignment"]]
        narrow += 2 * ("splits" in fields) * (width if is_across else 1)
        for access in ("ld", "st"):
            wide = count(access + WIDE, kernel)
            self.assertLessEqual(count(access + r"\.global", kernel) - wide, narrow)
            if is_resident or access == "ld":
                self.assertEqual(wide, values // width)

        # Besides those: a rescaling for each state that a thread combines, and its row's factor.
        parts = int(fields.get("workers", 1)) * int(fields.get("cluster", 1)) // 32
        states = 2 * width if is_across else 2 + -(-parts // 32) + (0 if is_resident else 4)
        self.assertGreaterEqual(count(r"ex2\.", kernel), values)
        self.assertLessEqual(count(r"ex2\.", kernel), values + narrow + states)

        self.assertLessEqual(count(r"(div|rcp)\.\w+\.f32", kernel), width if is_across else 1)
        self.assertTrue(is_across or not re.search(r"(div|rcp)\.rn", kernel))
        # Only a second batch axis needs an integer division, which has a 32-bit short cut.
        self.assertLessEqual(count(r"(div|rem)\.[su]", kernel), 2 * is_across)
        self.assertNotRegex(kernel, r"\bcall|\.local")

    def test_suite(self):
        for problem in SUITE:
            if problem.op != "softmax":
                continue
            with self.subTest(problem.name, element=problem.element):
                schedule = emit("schedule", problem.source, problem.inputs, *OPTIONS)
                fields = parse_plans(schedule)[0]
                kernels = emit("ptx", problem.source, problem.inputs, *OPTIONS).split(".entry")[1:]
                self.assertEqual(len(kernels), 2 if "splits" in fields else 1)
                self.assertEqual(fields.get("residency") == "registers", len(kernels) == 1)
                for kernel in kernels:
                    self.check_kernel(kernel, fields)

    def test_a_padded_input_is_read_by_whole_vectors(self):
        for element, tiles in (("bf16", 7), ("f32", 14)):
            problem = Problem("softmax", (8192, 50257), element)
            ptx = emit("ptx", problem.source, problem.inputs, *OPTIONS, "--place=arg1:pad=47")
            # One more for a warp's first lane, and one element of the row's ends.
            self.assertEqual(count("ld" + WIDE, ptx), tiles + 1)
            self.assertEqual(count(r"ld\.global", ptx), tiles + 2)
            self.assertEqual(count("st" + WIDE, ptx), tiles)

    def test_decoding_reads_by_whole_vectors(self):
        for problem in SUITE:
            if problem.op == "attention":
                sweep = emit("ptx", problem.source, problem.inputs, *OPTIONS).split(".entry")[1]
                if problem.element != "f32":
                    self.assertGreater(count(r"cp\.async\.cg.* 16", sweep), 0)
                    self.assertEqual(count(r"ld\.global\S*16\b", sweep), 0)
                    continue
                # Four keys and values a step, and the queries.
                self.assertEqual(count("ld" + WIDE, sweep), 8 + problem.queries)
                self.assertEqual(count(r"ld\.global", sweep), 8 + problem.queries)


if __name__ == "__main__":
    unittest.main()
