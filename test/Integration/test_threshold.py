# RUN: %python %s
"""`softmax.threshold` and `softmax.search`. The weights are whole numbers, so each sum is exact."""

import unittest

import numpy as np
from harness import TARGETS, on_every_target, random, run

HIGHEST = np.iinfo(np.int64).max


def program(type="f32", share="", layout="%i, %j", amounts="%i"):
    """With the amounts along an axis of their own, the collectives are not the row's."""
    rows, each = f"tensor<?x?x{type}>", "x".join("?" * amounts.count("%"))
    reals, indices = f"tensor<{each}x{type}>", f"tensor<{each}xindex>"
    sizes = "%m, %a" if "%r" in amounts else "%m"
    m, n = (0, 1) if layout == "%i, %j" else (1, 0)
    return f"""
        func.func @f(%X: {rows}, %W: {rows}, %A: {reals})
            -> ({reals}, {indices}, {indices}, {reals}) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %m = tensor.dim %X, %c{m} : {rows}
          %n = tensor.dim %X, %c{n} : {rows}
          %a = tensor.dim %A, %c{amounts.count(",")} : {reals}
          %R = tensor.empty({sizes}) : {reals}
          %I = tensor.empty({sizes}) : {indices}
          %y:4 = softmax.kernel (%i < %m, %j < %n{", %r < %a" * ("%r" in amounts)})
              ins(%x = %X[{layout}] : {rows}, %w = %W[{layout}] : {rows},
                  %amount = %A[{amounts}] : {reals})
              outs(%R[{amounts}] : {reals}, %I[{amounts}] : {indices}, %I[{amounts}] : {indices},
                   %R[{amounts}] : {reals}) {{
            %least, %last = softmax.threshold %x by %w reaching {share} %amount over %j : {type}
            %found, %total = softmax.search %w exceeding {share} %amount over %j : {type}
            softmax.yield %least, %last, %found, %total : {type}, index, index, {type}
          }}
          return %y#0, %y#1, %y#2, %y#3 : {reals}, {indices}, {indices}, {reals}
        }}"""


def expect(x, w, amount, share):
    order = [j for j in np.argsort(-x, kind="stable") if x[j] > -np.inf and w[j] > 0]
    needed = amount if not share else amount * w[order].sum() if amount < 1 else np.inf
    reached = np.flatnonzero(np.cumsum(w[order]) >= needed)
    last = order[reached[0]] if reached.size else None
    positive = np.flatnonzero(w)
    past = positive[np.cumsum(w[positive]) > amount * (w.sum() if share else 1)]
    found = [*past, *positive[-1:], -1][0]
    return (-np.inf, HIGHEST, found, w.sum()) if last is None else (x[last], last, found, w.sum())


def difficult_rows(length, dtype):
    x, w = random([12, length]).astype(dtype), abs(random([12, length], 1, scale=1)).round()
    limits = np.finfo(dtype)
    x[1], x[2], x[3] = x[1].round(), np.copysign(0, x[2]), np.sort(x[3])
    x[4, ::3], x[4, 1::5] = -np.inf, np.inf
    # Even cuts would need a round for each few powers of two.
    x[5] = np.copysign(2.0 ** np.clip(x[5] * limits.maxexp / 8, limits.minexp, 127), x[6])
    x[6] = 1 + limits.eps * (x[6] * 2).round()
    x[7, ::2], x[7, 1::4] = limits.min, limits.max
    x[8] = limits.smallest_subnormal * x[8].round()
    x[9], w[10], w[11, : length - 1] = -np.inf, 0, 0
    return x, w.astype(dtype)


class Threshold(unittest.TestCase):
    def check(self, length, type, share, *options, layout="%i, %j", draws=None):
        x, w = difficult_rows(length, {"f32": np.float32, "f64": np.float64}[type])
        rng, shape = np.random.default_rng(length), (len(x), draws or 1)
        amounts = rng.integers(-1, 18, shape) / 16 * (1 if share else length * rng.random(shape))
        amounts = amounts.astype(x.dtype)
        arrays = [each if layout == "%i, %j" else each.T.copy() for each in (x, w)]
        source = program(type, share, layout, "%i, %r" if draws else "%i")
        inputs = [*arrays, amounts if draws else amounts[:, 0]]
        outputs = run(source, inputs, "--check", *options, results=4).outputs
        for at in np.ndindex(shape):
            actual = tuple(each.reshape(shape)[at] for each in outputs)
            self.assertEqual(actual, expect(x[at[0]], w[at[0]], amounts[at], share), (at, options))

    @on_every_target
    def test_rows(self, *options):
        for number, length in enumerate((0, 1, 6, 67, 1000, 4097, 20001, 70000)):
            with self.subTest(length=length):
                self.check(
                    length, ("f32", "f64")[number % 3 == 2], "share" * (number % 2), *options
                )

    @on_every_target
    def test_a_strided_axis_and_several_amounts_for_a_row(self, *options):
        self.check(300, "f32", "share", *options, layout="%j, %i")
        self.check(70, "f32", "", *options, draws=3)

    @unittest.skipUnless("cuda-sim" in TARGETS, "needs the simulator")
    def test_rows_that_must_keep_in_step(self):
        for pins in ("workers=4, rows=16", "workers=64, rows=8", "across=0, width=1", "cluster=4"):
            self.check(200, "f32", "share", "--target=cuda-sim", f"--schedule={pins}")
        self.check(9000, "f32", "", "--target=cuda-sim", "--schedule=workers=8")


if __name__ == "__main__":
    unittest.main()
