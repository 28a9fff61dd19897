# RUN: %python %s
"""Concatenations, whether kernels read their parts or the whole, against NumPy."""

import subprocess
import unittest

import numpy as np
from harness import OPT, in_forms, on_every_target, random, run
from reference import assert_near, assert_within, expect


def softmax_of_parts(sinks: str, start: str) -> str:
    """The columns from `start` on of softmax(sinks ++ x), as many as x has."""
    return f"""
!any = tensor<?x?xf32>
func.func @parts(%sinks: tensor<?x{sinks}xf32>, %x: !any) -> !any {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !any
  %columns = tensor.dim %x, %c1 : !any
  %count = tensor.dim %sinks, %c1 : tensor<?x{sinks}xf32>
  %joined = tensor.concat dim(1) %sinks, %x : (tensor<?x{sinks}xf32>, !any) -> !any
  %p = softmax.softmax %joined axis(1) : !any
  %kept = tensor.extract_slice %p[0, {start}] [%rows, %columns] [1, 1] : !any to !any
  return %kept : !any
}}"""


class Concatenations(unittest.TestCase):
    @in_forms("auto", "safe")
    def test_special_values_in_either_part(self, *options):
        for columns, count in (("1", 1), ("?", 3)):
            sinks, x = np.float32(random((9, count), 1)), np.float32(random((9, 70)))
            sinks[:7, 0] = 1000, -1000, -np.inf, np.inf, np.nan, 0, -np.inf
            x[5:7], x[7, 69], x[8, 3] = -np.inf, np.nan, np.inf
            done = run(softmax_of_parts(columns, "%count"), [sinks, x], *options)
            self.assertEqual(len(done.stats["kernels"]), 1)
            expected = expect("softmax", np.column_stack([sinks, x]))
            assert_within(done.outputs[0], *(each[:, count:] for each in expected))

    def test_a_sink_adds_no_traffic_but_its_own(self):
        sinks, x = np.float32(random((8, 1), 1)), np.float32(random((8, 1024)))
        stats = run(softmax_of_parts("1", "%count"), [sinks, x], "--target=cuda-sim").stats
        self.assertEqual(stats["global_bytes_written"], x.nbytes)
        # Each thread reads its row's sink, and at least one vector of four scores.
        self.assertLessEqual(stats["global_bytes_read"], x.nbytes + x.nbytes // 4)

    @on_every_target
    def test_gradient_of_a_slice_across_parts(self, *options):
        gradient = "--softmax-gradient=save=false"
        text = subprocess.check_output([OPT, gradient], input=softmax_of_parts("?", "0"), text=True)
        sinks, x, cotangent = (np.float32(random((4, n), n, 1)) for n in (3, 9, 9))
        done = run(text, [sinks, x, cotangent], "--entry=parts_backward", *options, results=2)
        p = expect("softmax", np.column_stack([sinks, x]))[0]
        padded = np.pad(cotangent, ((0, 0), (0, 3)))
        expected = p * (padded - (p * padded).sum(1, keepdims=True))
        assert_near(np.column_stack(done.outputs), expected)


if __name__ == "__main__":
    unittest.main()
