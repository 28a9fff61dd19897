# RUN: %python %s
"""Newer chips get other instructions, most of all for 16 bits. Each chip's code is simulated."""

import re
import unittest

import numpy as np
from harness import EXAMPLES, TARGETS, Case, check, random, refusal, run
from reference import assert_within, expect, round_to


def simulated_chips():
    """Those that the compiler has code for, from the simulator's own list."""
    message = refusal(EXAMPLES / "softmax.mlir", [], "--target=cuda-sim", "--chip=sm_1")
    return [f"--chip=sm_{sm}" for sm in re.findall(r" sm_(\d+)", message) if int(sm) >= 80]


@unittest.skipUnless("cuda-sim" in TARGETS, "the simulator is not a target")
class Chips(unittest.TestCase):
    def setUp(self):
        self.chips = simulated_chips()
        self.assertIn("--chip=sm_120", self.chips)

    def test_each_op(self):
        ops = ("softmax", "log_softmax", "logsumexp")
        cases = [Case(random([3, 385]), op, type) for op in ops for type in ("f16", "bf16")]
        for chip in self.chips:
            check(cases, "--target=cuda-sim", chip)

    def test_a_product_and_a_sum(self):
        source = """!rows = tensor<3x385xTYPE>
        !wide = tensor<3x385xf32>
        func.func @f(%a: !rows, %b: !rows, %c: !wide) -> !wide {
          %x = arith.extf %a : !rows to !wide
          %y = arith.extf %b : !rows to !wide
          %fused = math.fma %x, %y, %c : !wide
          %s = arith.addf %x, %fused : !wide
          %p = softmax.softmax %s axis(1) : !wide
          return %p : !wide }"""
        for type in ("f16", "bf16"):
            a, b, c = (round_to(random([3, 385], seed, 1), type) for seed in range(3))
            scores = np.float32(a) + np.float32(np.float64(a) * b + c)
            for chip in self.chips:
                inputs = [a, b, np.float32(c)]
                done = run(source.replace("TYPE", type), inputs, "--target=cuda-sim", chip)
                assert_within(done.outputs[0], *expect("softmax", scores))


if __name__ == "__main__":
    unittest.main()
