# RUN: %python %s
"""Empty, odd, tall and wide tensors, on every axis."""

import unittest

import numpy as np
from harness import Case, check, in_derived_forms, on_every_target, random, refusal, run
from numpy.testing import assert_allclose, assert_array_equal
from programs import softmax_of
from reference import assert_within, expect

# A read or a write one element past the end faults.
TIGHT = ["--place=args:tight", "--place=results:tight"]


class Shapes(unittest.TestCase):
    @in_derived_forms
    def test_empty_tensors(self, *options):
        cases = [Case(np.zeros(shape)) for shape in [(3, 0), (0, 3), (2, 0, 4)]]
        done = check([*cases, Case(np.zeros((3, 0)), "logsumexp")], *options)
        assert_array_equal(done.outputs[-1], [-np.inf] * 3)

    @on_every_target
    def test_empty_static_tensors(self, *options):
        x = np.zeros((2, 0, 4))
        cases = [Case(x, op, axis=1, static=True) for op in ("softmax", "logsumexp")]
        check([*cases, Case(np.zeros((0, 3)), static=True)], *options)

    @on_every_target
    def test_static_lengths_that_end_with_single_vectors(self, *options):
        lengths = [1032, 1040, 1072, 90000]
        check([Case(random([3, length]), static=True) for length in lengths], *options, *TIGHT)

    @in_derived_forms
    def test_odd_lengths(self, *options):
        lengths = [1, 3, 33, 385, 50257]
        check([Case(random([3, length])) for length in lengths], *options, *TIGHT)

    @on_every_target
    def test_odd_lengths_in_other_types(self, *options):
        for element in ("f16", "bf16", "f64"):
            cases = [Case(random([5, length]), type=element) for length in (1, 33, 4099)]
            check(cases, *options, *TIGHT)

    @in_derived_forms
    def test_every_axis(self, *options):
        axes = [0, 1, 2, -3]
        done = check([Case(random([3, 4, 5]), axis=axis) for axis in axes], *options, *TIGHT)
        for axis, actual in zip(axes, done.outputs):
            assert_allclose(actual.sum(axis), 1, rtol=1e-6)

    @on_every_target
    def test_lowest_and_highest_rank(self, *options):
        deep = random([2, 1, 3, 2, 2, 5, 1, 3])
        flat = random([77])
        check([Case(flat), Case(flat, "logsumexp"), Case(deep, axis=5), Case(deep)], *options)

    @in_derived_forms
    def test_more_rows_than_a_grid_has_in_y(self, *options):
        check([Case(random([65536, 6])), Case(random([2, 2, 70000]), axis=1)], *options)

    @on_every_target
    def test_thread_counts_that_do_not_divide_the_rows(self, *options):
        for threads in (1, 7):
            cases = [Case(random([53, 4001])), Case(random([1, 300007]))]
            check(cases, *options, f"--threads={threads}")

    @on_every_target
    def test_sizes_that_disagree(self, *options):
        program = softmax_of(
            "%s = arith.addf %x, %bias : f32",
            ", %Bias: tensor<?xf32>",
            ", %bias = %Bias[%j] : tensor<?xf32>",
        )
        x, bias = np.float32(random([2, 17])), np.float32(random([17], seed=1))
        assert_within(run(program, [x, bias], *options).outputs[0], *expect("softmax", x + bias))
        for length in (16, 23):
            message = refusal(program, [x, f"{length}xf32=0"], *options)
            self.assertRegex(message, r"\b17\b")
            self.assertRegex(message, rf"\b{length}\b")


if __name__ == "__main__":
    unittest.main()
