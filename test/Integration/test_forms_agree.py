# RUN: %python %s
"""Infinities and NaNs in scores and weights give what the formula does, in every form."""

import itertools
import unittest

import numpy as np
from drawn_kernels import Kernel, Operand
from harness import in_every_form, run
from reference import assert_near

SOURCE = """
!rows = tensor<?x?xf32>
func.func @weighted(%X: !rows, %W: !rows) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : !rows
  %cols = tensor.dim %X, %c1 : !rows
  %Y = tensor.empty(%rows) : tensor<?xf32>
  %y:3 = softmax.kernel (%i < %rows, %j < %cols)
      ins(%x = %X[%i, %j] : !rows, %w = %W[%i, %j] : !rows)
      outs(%Y[%i] : tensor<?xf32>, %Y[%i] : tensor<?xf32>, %Y[%i] : tensor<?xf32>) {
    %zero = arith.constant 0.0 : f32
    %inf = arith.constant 0x7F800000 : f32
    %max = softmax.reduce max %x over %j : f32
    %shifted = arith.subf %x, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %own = arith.mulf %exp, %x : f32
    %own_sum = softmax.reduce add %own over %j : f32
    %mean_score = arith.divf %own_sum, %sum : f32
    %p = arith.divf %exp, %sum : f32
    %share = arith.mulf %p, %w : f32
    %mean_weight = softmax.reduce add %share over %j : f32

    %magnitude = math.absf %max : f32
    %infinite = arith.cmpf oeq, %magnitude, %inf : f32
    %shift = arith.select %infinite, %zero, %max : f32
    %guarded = arith.subf %x, %shift : f32
    %guarded_exp = math.exp %guarded : f32
    %term = arith.mulf %guarded_exp, %w : f32
    %total = softmax.reduce add %term over %j : f32
    softmax.yield %mean_score, %mean_weight, %total : f32, f32, f32
  }
  return %y#0, %y#1, %y#2 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}
"""


# The ops after a softmax whose shift is 0 where the max is infinite, and what they compute.
ROW_RESULTS = {
    "%t = arith.subf %x, %max : f32\n%y = math.exp %t : f32": lambda x, top, e: np.exp(x - top),
    "%y = arith.addf %exp, %zero : f32": lambda x, top, e: e,
    "%y = arith.divf %exp, %sum : f32": lambda x, top, e: e / e.sum(1, keepdims=True),
    "%t = arith.subf %x, %total : f32\n%y = math.exp %t : f32": lambda x, top, e: np.exp(
        x - np.logaddexp.reduce(x, 1, keepdims=True)
    ),
}


def after_guarded_softmax(ops):
    kernel = Kernel({"i": 1, "j": 1}, "f32", [Operand("x", "f32", ["i", "j"])])
    kernel.outputs = [Operand("y", "f32", ["i", "j"]), Operand("total", "f32", ["i"])]
    kernel.body = f"""
        %inf = arith.negf %minus_inf : f32
        %max = softmax.reduce max %x over %j : f32
        %magnitude = math.absf %max : f32
        %infinite = arith.cmpf oeq, %magnitude, %inf : f32
        %shift = arith.select %infinite, %zero, %max : f32
        %shifted = arith.subf %x, %shift : f32
        %exp = math.exp %shifted : f32
        %sum = softmax.reduce add %exp over %j : f32
        %log = math.log %sum : f32
        %total = arith.addf %shift, %log : f32
        {ops}"""
    return str(kernel)


def special_rows(length):
    """Each score and weight in turn, at either end of ordinary and of empty rows."""
    scores, weights = (0.5, -np.inf, np.inf, np.nan), (1, -1, 0, np.inf, -np.inf, np.nan)
    cases = list(itertools.product(scores, weights, (0, -1), (False, True)))
    # A row that is masked entirely may skip a weight that is not finite.
    cases = [case for case in cases if not (case[0] < 0 and case[3]) or np.isfinite(case[1])]
    x = np.tile(np.linspace(-1, 1, length, dtype=np.float32), (len(cases), 1))
    w = np.cos(7 * x) / length
    for row, (score, weight, column, is_empty) in enumerate(cases):
        x[row] = -np.inf if is_empty else x[row]
        x[row, column], w[row, column] = score, weight
    return x, w


@np.errstate(invalid="ignore")
def as_written(x, w):
    x, top = x.astype(float), x.max(1, keepdims=True)
    exp = np.exp(x - top)
    guarded = np.exp(x - np.where(np.isinf(top), 0, top))
    return (exp * x).sum(1) / exp.sum(1), (exp * w).sum(1) / exp.sum(1), (guarded * w).sum(1)


class FormsAgree(unittest.TestCase):
    @in_every_form
    def test_weighted_sums(self, *options):
        for length, fields in ((3, []), (2500, []), (300, ["--schedule=splits=3"])):
            x, w = special_rows(length)
            done = run(SOURCE, [x, w], *options, *fields, results=3)
            for number, expected in enumerate(as_written(x, w)):
                assert_near(done.outputs[number], expected, f"result {number + 1} of {length}")

    @in_every_form
    def test_each_element_of_a_row(self, *options):
        x = special_rows(2500)[0]
        with np.errstate(invalid="ignore"):
            wide, top = x.astype(float), x.max(1, keepdims=True)
            exp = np.exp(wide - np.where(np.isinf(top), 0, top))
            for ops, formula in ROW_RESULTS.items():
                done = run(after_guarded_softmax(ops), [x], *options, results=2)
                assert_near(done.outputs[0], formula(wide, top, exp), ops)

    @in_every_form
    def test_online_gives_zero_for_an_empty_row_of_any_weights(self, *options):
        kernel = Kernel({"i": 1, "j": 1}, "f32", [Operand("x", "f32", ["i", "j"])])
        kernel.outputs = [Operand("a", "f32", ["i"])]
        kernel.body = "%m, %a = softmax.online %x weights(%x) over %j : f32"
        x = np.full((2, 2500), -np.inf, np.float32)
        x[1, 7] = 2
        np.testing.assert_array_equal(run(str(kernel), [x], *options).outputs[0], [0, np.nan])


if __name__ == "__main__":
    unittest.main()
