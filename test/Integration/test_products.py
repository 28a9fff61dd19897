# RUN: %python %s
"""Contractions alone and in attention's variants, all on the register-blocked path."""

import unittest

import numpy as np
from harness import EXAMPLES, TARGETS, on_every_target, processors, random, run
from numpy.testing import assert_array_equal
from reference import assert_near, expect, round_to

PRODUCT = (EXAMPLES / "product.mlir").read_text()
PAIRS = """
func.func @pairs(%X: tensor<?xf32>) -> (tensor<f32>, tensor<index>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %X, %c0 : tensor<?xf32>
  %M = tensor.empty() : tensor<f32>
  %I = tensor.empty() : tensor<index>
  %r:3 = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>)
      outs(%M[] : tensor<f32>, %I[] : tensor<index>, %X[%j] : tensor<?xf32>) {
    %max, %where = softmax.argmax %x over %j : f32
    %e, %base = softmax.split_exp %x under %max : f32
    %gap = arith.subf %base, %max : f32
    %factor = math.exp %gap : f32
    %y = arith.mulf %e, %factor : f32
    softmax.yield %max, %where, %y : f32, index, f32
  }
  return %r#0, %r#1, %r#2 : tensor<f32>, tensor<index>, tensor<?xf32>
}"""


def operands(*shapes, type="f32"):
    return [round_to(random(shape, seed, scale=1), type) for seed, shape in enumerate(shapes)]


def is_tiled(done):
    (kernel,) = done.stats["kernels"]
    return kernel["plan"]["tiles"]["depth"] != 0 and kernel["plan"]["tiles"]["across"] in (-1, 1)


@unittest.skipUnless("cpu" in TARGETS, "tiles are a CPU's")
class Tiles(unittest.TestCase):
    def test_a_product_alone(self):
        sizes = [(4, 4, 1), (70, 301, 519), (263, 17, 8200)]
        for processor in processors():
            for type, (queries, keys, depth) in zip(("f16", "bf16", "f32"), sizes):
                q, k = operands((queries, depth), (keys, depth), type=type)
                done = run(PRODUCT.replace("f32", type), [q, k], f"--cpu={processor}", "--check")
                assert_near(done.outputs[0], q.astype(float) @ k.astype(float).T, element=type)
                self.assertTrue(is_tiled(done))

    def test_attention_with_its_logsumexp(self):
        for type in ("f32", "bf16"):
            source = (EXAMPLES / "attention_logsumexp.mlir").read_text().replace("f32", type)
            q, k, v = operands((2, 37, 24), (2, 205, 24), (2, 205, 40), type=type)
            done = run(source, [q, k, v, f"{type}=0.25"], "--check", results=2)
            scores = q.astype(float) @ k.transpose(0, 2, 1) / 4
            assert_near(done.outputs[0], expect("softmax", scores)[0] @ v, element=type)
            assert_near(done.outputs[1], np.log(np.exp(scores).sum(-1)), element=type)
            self.assertTrue(is_tiled(done))


class InKernels(unittest.TestCase):
    @on_every_target
    def test_products_are_not_rounded(self, *options):
        # Rounded to bf16, the two products would cancel.
        q, k = np.float32([[1 + 2**-7, 1]]), np.float32([[1 + 2**-7, -1 - 2**-6]])
        (actual,) = run(PRODUCT.replace("f32", "bf16"), [q, k], *options, "--check").outputs
        assert_array_equal(actual, [[2**-14]])

    @on_every_target
    def test_the_lowering_s_own_ops(self, *options):
        x = np.float32([1, 7, -2, 7])
        largest, where, y = run(PAIRS, [x], *options, "--check", results=3).outputs
        self.assertEqual((largest, where), (7, 1))
        assert_near(y, np.exp(x.astype(float) - 7))
        largest, where, _ = run(PAIRS, [x[:0]], *options, "--check", results=3).outputs
        self.assertEqual((largest, where), (-np.inf, 2**63 - 1))


if __name__ == "__main__":
    unittest.main()
