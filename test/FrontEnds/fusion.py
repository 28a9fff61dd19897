# RUN: %python %s
"""Where fusion could confuse axes or repeat work, and programs that are nearly a softmax."""

import unittest

import numpy as np
from graph import Graph
from harness import on_every_target

MAX, ADD, SUB, DIV = "arith.maximumf", "arith.addf", "arith.subf", "arith.divf"


def attention(g, q, k, v):
    return g.contract("ij,jw->iw", g.softmax(g.contract("id,jd->ij", q, k)), v)


def finish(g, x, peak, shift="ij,i->ij", total="ij->i", divide="ij,i->ij"):
    """A softmax from its max on."""
    exp = g.apply("math.exp", g.map(SUB, shift, x, peak))
    return g.map(DIV, divide, exp, g.reduce(ADD, total, exp))


class Fusion(unittest.TestCase):
    def check(self, build, sweeps, options):
        """`build` takes a graph and two square arguments. On a GPU their sizes are dynamic."""
        g = Graph(dynamic="--target=cpu" not in options)
        results = build(g, g.argument(9, 9), g.argument(9, 9))
        results = results if isinstance(results, list) else [results]
        self.assertEqual(g.check(results, *options), sweeps)

    @on_every_target
    def test_operands_of_attention_that_are_one_tensor(self, *options):
        def build(g, x, y):
            return [attention(g, x, x, y), attention(g, x, y, y), attention(g, y, y, y)]

        self.check(build, [1, 1, 1], options)

    @on_every_target
    def test_tensor_plus_its_transpose(self, *options):
        def before(g, x, y):
            return g.softmax(g.map(ADD, "ij,ji->ij", *[g.apply("math.tanh", x)] * 2))

        self.check(before, [2], options)
        self.check(lambda g, x, y: g.map(ADD, "ij,ji->ij", *[g.softmax(x)] * 2), [2, 1], options)

    @on_every_target
    def test_diagonal_of_a_softmax(self, *options):
        self.check(lambda g, x, y: g.map(None, "ii->i", g.softmax(x)), [2, 1], options)

    @on_every_target
    def test_first_axis_and_transposed_result(self, *options):
        self.check(lambda g, x, y: g.map(None, "ij->ji", g.softmax(x, 0)), [2], options)

    @on_every_target
    def test_two_softmaxes(self, *options):
        self.check(lambda g, x, y: g.softmax(g.softmax(x, 0), 1), [2, 2], options)
        self.check(lambda g, x, y: g.softmax(g.softmax(x)), [2, 2], options)

        def beside(g, x, y):
            return g.map(ADD, "ij,ij->ij", g.softmax(x, 0), g.softmax(x, 1))

        self.check(beside, [2, 2], options)

    @on_every_target
    def test_products_are_not_repeated(self, *options):
        def matmul(g, x, y):
            return g.contract("ik,kj->ij", x, y)

        self.check(lambda g, x, y: g.softmax(matmul(g, x, y)), [1, 2], options)
        self.check(lambda g, x, y: matmul(g, g.softmax(x), y), [2, 1], options)
        self.check(lambda g, x, y: matmul(g, matmul(g, x, y), y), [1, 1], options)
        self.check(lambda g, x, y: matmul(g, g.apply("math.tanh", x), y), [1, 1], options)

    @on_every_target
    def test_probabilities_that_attention_also_returns(self, *options):
        def build(g, x, y):
            p = g.softmax(g.contract("id,jd->ij", x, y))
            return [g.contract("ij,jw->iw", p, y), p]

        self.check(build, [1, 2, 1], options)

    @on_every_target
    def test_values_needed_elsewhere_become_results(self, *options):
        def build(g, x, y):
            peak = g.reduce(MAX, "ij->i", x)
            exp = g.apply("math.exp", g.map(SUB, "ij,i->ij", x, peak))
            total = g.reduce(ADD, "ij->i", exp)
            logsumexp = g.map(ADD, "i,i->i", peak, g.apply("math.log", total))
            return [g.map(DIV, "ij,i->ij", exp, total), peak, exp, logsumexp]

        self.check(build, [2], options)

    @on_every_target
    def test_near_misses(self, *options):
        def from_zero(g, x, y):
            low = g.argument(value=x.value - 20)
            return finish(g, low, g.reduce(MAX, "ij->i", low, start=0))

        def row_max(g, x):
            return g.reduce(MAX, "ij->i", x)

        self.check(from_zero, [2], options)
        self.check(lambda g, x, y: finish(g, x, row_max(g, g.apply("math.tanh", x))), [3], options)
        self.check(lambda g, x, y: finish(g, x, row_max(g, x), shift="ij,j->ij"), [1, 2], options)
        self.check(lambda g, x, y: finish(g, x, row_max(g, x), divide="ij,j->ij"), [2, 1], options)

        def sum_of_columns(g, x, y):
            return finish(g, x, row_max(g, x), total="ij->j", divide="ij,j->ij")

        self.check(sum_of_columns, [2, 2], options)

    @on_every_target
    def test_max_that_passes_over_nan(self, *options):
        g = Graph()
        x = g.argument(value=[[1, np.nan, 3], [np.nan] * 3, [-np.inf, np.nan, -np.inf], [4, 5, 6]])
        peak = g.reduce("arith.maxnumf", "ij->i", x, start=np.nan)
        self.assertEqual(g.check([finish(g, x, peak), peak], *options), [2])

    @on_every_target
    def test_reduction_that_no_kernel_has(self, *options):
        self.check(
            lambda g, x, y: g.softmax(g.reduce("arith.mulf", "ij->i", g.apply("math.tanh", x))),
            [1, 1, 2],
            options,
        )

    @on_every_target
    def test_limits_of_a_kernel(self, *options):
        g = Graph()
        total = g.argument(3, 4)
        for _ in range(40):
            total = g.map(MAX, "ij,ij->ij", total, g.argument(3, 4))
        self.assertEqual(g.check([total], *options), [1, 1])


if __name__ == "__main__":
    unittest.main()
