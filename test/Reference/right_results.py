# RUN: %python %s
"""`--check` passes right results that overflow as written, cancel, underflow or are rounded."""

import unittest
from pathlib import Path

import numpy as np
from graph import Graph
from harness import EXAMPLES, random, refusal, run
from reference import assert_within, expect

FRONT_ENDS = Path(__file__).parents[1] / "FrontEnds" / "Inputs"
INF, MAX = np.inf, np.finfo(np.float32).max
HARD_ROWS = np.float32(
    [
        [1000, 1001, 1002],
        [-1000, -1000, -1001],
        [1e10, 1e10, 0],
        [-MAX, -MAX, -MAX],
        [3e38, -3e38, 0],
        [0, -1e30, -100],
        [31, 33, -33],
        [-INF, 0, -INF],
        [-INF, -INF, -INF],
        [0, INF, 1],
        [0, np.nan, -INF],
    ]
)
ADD, SUB, MUL, DIV = "arith.addf", "arith.subf", "arith.mulf", "arith.divf"


def check(g, *results, options=()):
    inputs = [np.float32(each.value) for each in g.arguments]
    return run(g.text(*results), inputs, "--check", *options, results=len(results)).outputs


class RightResults(unittest.TestCase):
    def test_hard_rows_in_kernels(self):
        for name in ("naive_softmax", "log_softmax", "logsumexp"):
            with self.subTest(name):
                (y,) = run(EXAMPLES / f"{name}.mlir", [HARD_ROWS], "--check").outputs
                assert_within(y, *expect(name.removeprefix("naive_"), HARD_ROWS))

    @np.errstate(all="ignore")
    def test_hard_rows_in_naive_linalg(self):
        def build(op):
            g = Graph()
            x = g.argument(value=rows)
            exp = g.apply("math.exp", x)
            total = g.reduce(ADD, "ij->i", exp)
            if op == "softmax":
                return g, g.map(DIV, "ij,i->ij", exp, total)
            log = g.apply("math.log", total)
            return g, log if op == "logsumexp" else g.map(SUB, "ij,i->ij", x, log)

        for op, rows in [
            ("softmax", HARD_ROWS),
            ("logsumexp", HARD_ROWS),
            ("log_softmax", HARD_ROWS[:8]),
        ]:
            with self.subTest(op):
                assert_within(*check(*build(op)), *expect(op, rows))

    def test_results_that_cancel(self):
        g = Graph()
        p = g.softmax(g.argument(20, 1000))
        # The gradient of softmax, for a gradient of its result that is constant.
        upstream = g.argument(value=np.full((20, 1000), 0.7))
        mean = g.contract("ij,ij->i", p, upstream)
        excess = g.map(SUB, "ij,i->ij", upstream, mean)
        gradient, square = (g.map(MUL, "ij,ij->ij", each, excess) for each in (p, excess))
        for actual in check(g, excess, gradient, square, g.apply("math.tanh", excess)):
            self.assertTrue(0 < abs(actual).max() < 1e-6)

    def test_entropy_of_a_near_certainty(self):
        run(EXAMPLES / "entropy.mlir", ["1x2xf32=0,20"], "--check")

    def test_results_that_are_zero_or_underflow(self):
        g = Graph()
        p = g.softmax(g.argument(3, 50))
        factors = (g.argument(value=np.full(3, factor)) for factor in (0, 2e-38))
        for actual in check(g, *(g.map(MUL, "ij,i->ij", p, each) for each in factors)):
            self.assertLess(abs(actual).max(), 2.0**-126)

    def test_variant_whose_probabilities_underflow_before_they_are_scaled(self):
        g = Graph()
        p = g.softmax(g.argument(value=np.linspace(0, -120, 500)[None]))
        check(g, g.map(MUL, "ij,i->ij", p, g.argument(value=np.array([1e20]))))

    def test_variant_whose_forced_online_sum_drifts(self):
        g = Graph()
        x = g.argument(value=np.linspace(0, 0.01, 200_000)[None])
        y = g.map(MUL, "ij,i->ij", g.softmax(x), g.argument(1))
        check(g, y, options=["--form=online"])

    def test_attention_that_rounds_its_probabilities(self):
        text = (EXAMPLES / "attention.mlir").read_text()
        # Under so many keys, the probabilities are subnormal in f16.
        for type, keys in [("bf16", 7), ("f16", 500_000)]:
            source = text.replace(
                "%pv = arith.mulf %p,",
                f"""%half = arith.truncf %p : f32 to {type}
                %rounded = arith.extf %half : {type} to f32
                %pv = arith.mulf %rounded,""",
            )
            q, k, v = (np.float32(random((1, n, 1), n, 1)) for n in (1, keys, keys + 1))
            # The one result is 0 but for the rounding.
            p = expect("softmax", q.astype(float) @ k.transpose(0, 2, 1))[0]
            v = np.float32(v[:, 1:] - p @ v[:, 1:])
            run(source, [q, k, v, "f32=1"], "--check")

    def test_sizes_that_disagree_are_the_programs_own_error(self):
        for source, inputs in [
            (FRONT_ENDS / "torch/additive_mask_dynamic.mlir", ["5x9000xf32=0", "2xf32=0"]),
            (EXAMPLES / "cross_entropy.mlir", ["9000x5xf32=0", "2xi64=0"]),
        ]:
            self.assertEqual(
                *(refusal(source, inputs, *more).split(": ")[-1] for more in ([], ["--check"]))
            )


if __name__ == "__main__":
    unittest.main()
