# RUN: %python %s
"""Other spellings of softmax are one kernel of two sweeps too, and keep the contract."""

import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import on_every_target, random, run
from reference import assert_within, expect, round_to

INPUTS = Path(__file__).parent / "Inputs"

DECOMPOSE = """
!rows = tensor<?x?xELEMENT>
module attributes {transform.with_named_sequence} {
  func.func @main(%x: !rows) -> !rows {
    %p = linalg.softmax dimension(1) ins(%x : !rows) outs(%x : !rows) -> !rows
    return %p : !rows
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["linalg.softmax"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.structured.decompose_interface %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
"""


def decompose(element):
    """Upstream's own decomposition: its max starts from NaN, and it sums f16 in f16."""
    command = ["softmax-opt", "--transform-interpreter"]
    text = DECOMPOSE.replace("ELEMENT", element)
    text = subprocess.check_output(command, input=text, text=True)
    function = text[: text.index("transform.named_sequence")]
    return function.replace("attributes {transform.with_named_sequence}", "") + "}"


def hard_rows():
    x = np.float32(random((5, 37)))
    x[0] += 1000
    x[1, 3] = np.nan
    x[2, 1:] = -np.inf
    x[3] = -np.inf
    return x


class Spellings(unittest.TestCase):
    def check(self, source, x, options, element="f32"):
        done = run(source, [x], *options)
        assert_within(done.outputs[0], *expect("softmax", x, element=element))
        self.assertEqual([kernel["sweeps"] for kernel in done.stats["kernels"]], [2])

    @on_every_target
    def test_written_by_hand(self, *options):
        for entry in ("repeated_exp", "named_ops", "one_op"):
            with self.subTest(entry):
                self.check(INPUTS / "spellings.mlir", hard_rows(), [*options, f"--entry={entry}"])

    @on_every_target
    def test_decomposed_by_upstream(self, *options):
        self.check(decompose("f32"), hard_rows(), options)
        self.check(decompose("f16"), round_to(np.zeros((1, 4096)), "f16"), options, "f16")

    @on_every_target
    def test_hard_rows_from_each_front_end(self, *options):
        for name in ("torch/softmax", "tosa/softmax_dynamic", "jax/naive", "jax/exp_of_log"):
            with self.subTest(name):
                self.check(INPUTS / f"{name}.mlir", hard_rows(), options)


if __name__ == "__main__":
    unittest.main()
