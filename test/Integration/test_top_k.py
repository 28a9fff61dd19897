# RUN: %python %s
"""`softmax.top_k` by each of its methods: a search, a sorted list with a floor, and a threshold."""

import unittest

import numpy as np
from harness import on_every_target, random, run


def top_k(k, type):
    rows, best = f"tensor<?x?x{type}>", f"tensor<?x{k}x{type}>"
    where = f"tensor<?x{k}xindex>"
    return f"""
        func.func @top(%X: {rows}) -> ({best}, {where}) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %k = arith.constant {k} : index
          %m = tensor.dim %X, %c0 : {rows}
          %n = tensor.dim %X, %c1 : {rows}
          %B = tensor.empty(%m) : {best}
          %W = tensor.empty(%m) : {where}
          %b, %w = softmax.kernel (%i < %m, %j < %n, %r < %k) ins(%x = %X[%i, %j] : {rows})
              outs(%B[%i, %r] : {best}, %W[%i, %r] : {where}) {{
            %value, %index = softmax.top_k %x over %j into %r : {type}
            softmax.yield %value, %index : {type}, index
          }}
          return %b, %w : {best}, {where}
        }}"""


def difficult_rows(length, dtype):
    x = random([11, length]).astype(dtype)
    x[9, ::3], x[9, length // 2 :: 7] = np.inf, np.nan
    x[10] = np.exp(x[10] * 4)
    x[1] = x[1].round()
    x[2], x[2, 1::2] = -0.0, 0.0
    x[3], x[3, -1] = -np.inf, -1
    x[4, [0, length // 2, -1]] = np.inf, np.nan, -np.nan
    x[5], x[6] = np.sort(x[5]), -np.sort(-x[6])
    x[7] = -abs(x[7])
    x[8] = np.finfo(dtype).smallest_subnormal * x[8].round()
    return x


class TopK(unittest.TestCase):
    @on_every_target
    def test_order_and_ties(self, *options):
        sizes = [(8, 2), (8, 8), (61, 6), (256, 32), (2048, 33), (2049, 1), (20001, 5), (9000, 32)]
        sizes += [(40, 40), (9001, 40), (600, 300)]
        # The simulator would take minutes over these.
        sizes += [(1025, 1024), (30001, 17), (49152, 700), (70001, 100)] * (
            "--target=cpu" in options
        )
        for length, k in sizes:
            for type, dtype in (("f32", np.float32), ("f64", np.float64))[: 1 + length % 2]:
                with self.subTest(length=length, k=k, type=type):
                    x = difficult_rows(length, dtype)
                    values, indices = run(top_k(k, type), [x], *options, results=2).outputs
                    order = np.lexsort((-np.where(np.isnan(x), 0, x), ~np.isnan(x)))[:, :k]
                    np.testing.assert_array_equal(indices, order)
                    np.testing.assert_array_equal(values, np.take_along_axis(x, order, 1))


if __name__ == "__main__":
    unittest.main()
