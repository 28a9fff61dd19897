# RUN: %python %s
"""Rows of extreme and special values."""

import unittest

import numpy as np
from harness import EXAMPLES, Case, check, in_derived_forms, in_every_form, run
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from programs import softmax_of
from reference import assert_within, expect

LOWEST = float(np.finfo(np.float32).min)

# Rows and their softmax. Padding a row with -inf adds zeros to a softmax that is not NaN.
KNOWN = [
    ([1, 2, 3, 4], [0.0320586, 0.0871443, 0.236883, 0.643914]),
    ([1000, 1001, 1002], [0.0900306, 0.244728, 0.665241]),
    ([0, 1, 1000, 5], [0, 0, 1, 0]),
    ([-inf], [nan]),
    ([-1000, -1000], [0.5, 0.5]),
    ([0, inf, 1], [nan] * 3),
    ([LOWEST, LOWEST], [0.5, 0.5]),
    ([3e38, -3e38], [1, 0]),
    ([0, -1e30], [1, 0]),
    ([1e10, 1e10], [0.5, 0.5]),
    ([1e8, 1e8], [0.5, 0.5]),
]


def spread(rows, length, fill):
    """Each row's values, as far apart as `length` allows."""
    array = np.full((len(rows), length), fill, np.float64)
    for padded, row in zip(array, rows):
        padded[np.linspace(0, length - 1, len(row)).astype(int)] = row
    return array


def known_rows(length):
    return spread([row for row, _ in KNOWN], length, -inf)


def rows_with_one_nan(length, positions):
    """Among zeros and among -inf, then an unharmed row, then a masked one."""
    rows = np.zeros((2, len(positions), length))
    rows[1] = -inf
    rows[:, range(len(positions)), positions] = nan
    return np.vstack([*rows, np.arange(length) % 7, np.full(length, -inf)])


class Values(unittest.TestCase):
    @in_every_form
    def test_known_rows(self, *options):
        lengths = [4, 1031]
        done = check([Case(known_rows(length)) for length in lengths], *options)
        for length, actual in zip(lengths, done.outputs):
            expected = spread([values for _, values in KNOWN], length, 0)
            expected[np.isnan(expected).any(axis=1)] = nan
            assert_allclose(actual, expected, rtol=2e-5 if "--form=online" in options else 5e-6)

    @in_derived_forms
    def test_known_rows_in_logarithms(self, *options):
        rows = known_rows(37)
        logs, totals = check([Case(rows, "log_softmax"), Case(rows, "logsumexp")], *options).outputs
        assert_allclose(logs[-1, [0, -1]], -0.693147, rtol=1e-5)
        assert_array_equal(totals[[3, 5]], [-inf, inf])

    @in_derived_forms
    def test_known_rows_in_other_types(self, *options):
        check([Case(known_rows(19), type=each) for each in ("f16", "bf16", "f64")], *options)

    @in_derived_forms
    def test_two_survivors_in_a_vocabulary(self, *options):
        rows = np.full((4, 128256), -inf)
        for row, columns in zip(rows, [(0, 1), (64127, 64128), (-2, -1), (0, -1)]):
            row[list(columns)] = 0
        (actual,) = check([Case(rows)], *options).outputs
        assert_array_equal(actual, np.where(rows == 0, 0.5, 0))

    @in_derived_forms
    def test_nan_in_any_position(self, *options):
        short = rows_with_one_nan(67, range(67))
        long = rows_with_one_nan(20011, [0, 1, 2047, 2048, 10000, 20009, 20010])
        cases = [Case(short, op) for op in ("softmax", "zero_masked", "logsumexp")]
        done = check([*cases, Case(long, "zero_masked")], *options)
        for actual in done.outputs:
            self.assertTrue(np.isnan(actual[:-2]).all())
            self.assertTrue(np.isfinite(actual[-2]).all())
        assert_array_equal(done.outputs[1][-1], 0)
        assert_array_equal(done.outputs[3][-1], 0)

    @in_derived_forms
    def test_results_that_underflow(self, *options):
        def pairs(low, high):
            return np.stack([np.zeros(601), np.linspace(low, high, 601)], axis=1)

        cases = [Case(pairs(-80, -110)), Case(pairs(-700, -760), type="f64")]
        for actual in check(cases, *options).outputs:
            self.assertTrue((actual >= 0).all())

    @in_derived_forms
    def test_uniform_rows_in_half_precision(self, *options):
        sizes = [(4096, "f16"), (131072, "f16"), (512, "bf16")]
        done = check([Case(np.zeros((1, n)), type=each) for n, each in sizes], *options)
        for (n, _), actual in zip(sizes, done.outputs):
            assert_array_equal(actual, 1 / n)

    @in_derived_forms
    def test_low_temperature(self, *options):
        program = softmax_of("%s = arith.divf %x, %t : f32", ", %t: f32")
        x = np.float32([[-5, 3, 42, 41, 0]])
        assert_array_equal(run(program, [x, "f32=0.001"], *options).outputs[0], [[0, 0, 1, 0, 0]])

    @in_derived_forms
    def test_scale_is_rounded_before_the_max_is_subtracted(self, *options):
        program = softmax_of("%s = arith.mulf %x, %scale : f32", ", %scale: f32")
        x = np.float32([[1e10, 1e10], [3e7, 3e7], [1e5, 100001]])
        scale = np.float32(1 / 0.7)
        (actual,) = run(program, [x, np.array(scale)], *options).outputs
        assert_array_equal(actual[:2], 0.5)
        assert_within(actual, *expect("softmax", x * scale, drifts="--form=online" in options))

    @in_derived_forms
    def test_lanes_past_the_row_stay_out_of_it(self, *options):
        # Padding with -inf would not do: a negative scale and a soft cap each bring it back.
        program = softmax_of(
            """%scaled = arith.mulf %x, %scale : f32
               %floor = arith.constant -2.0 : f32
               %s = arith.maximumf %scaled, %floor : f32""",
            ", %scale: f32",
        )
        x = np.float32(np.arange(3 * 13).reshape(3, 13) / 4)
        (actual,) = run(program, [x, "f32=-0.5"], *options).outputs
        assert_within(actual, *expect("softmax", np.maximum(x * np.float32(-0.5), -2)))

    @in_every_form
    def test_naive_form_overflows_only_as_written(self, *options):
        x = np.float32([[1, 2, 3], [1000, 1001, 1002]])
        expected, bound = expect("softmax", x)
        if "--form=as-written" in options:
            expected[1] = nan
        (actual,) = run(EXAMPLES / "naive_softmax.mlir", [x], *options).outputs
        assert_within(actual, expected, bound)


if __name__ == "__main__":
    unittest.main()
