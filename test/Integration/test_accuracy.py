# RUN: %python %s
"""The error stays within its bound however long the row, and the bits do not wander."""

import unittest

import numpy as np
from harness import Case, check, in_derived_forms, in_forms, on_every_target, random, run
from numpy.testing import assert_array_equal
from programs import build_function


def difficult_rows(length, half_a_unit=-16.7):
    hard = np.full(length, half_a_unit)
    hard[0] = 0
    # Each element of a rising row rescales an online sum.
    rising = np.linspace(0, 4, length)
    return np.stack([hard, rising, random([length])])


def corners_of_the_exp():
    """Both sides of each entry of a table, and distances that need a clamp or its like."""
    steps = np.float32(np.arange(-100, 1) / 32 * np.log(2))
    return [
        Case(np.stack([np.r_[steps * (1 + n * 2.0**-23), 0] for n in range(-3, 4)])),
        Case(np.r_[0, -(2.0 ** np.arange(-140, 128)), -np.inf][None]),
        Case(np.array([[3e38, -3e38]])),
    ]


class Accuracy(unittest.TestCase):
    @in_derived_forms
    def test_a_million_columns(self, *options):
        check([Case(difficult_rows(1048589))], *options)

    @in_derived_forms
    def test_logarithms_of_a_vocabulary(self, *options):
        rows = difficult_rows(128256)
        check([Case(rows, "log_softmax"), Case(rows, "logsumexp")], *options)

    @in_derived_forms
    def test_other_types(self, *options):
        rows = difficult_rows(50257)
        wide = Case(difficult_rows(50257, half_a_unit=-36.8), type="f64")
        check([Case(rows, type="f16"), Case(rows, type="bf16"), wide], *options)

    @in_forms("auto", "safe", "blocked")
    def test_long_rows_across_memory(self, *options):
        check([Case(np.ascontiguousarray(difficult_rows(70001).T), axis=0)], *options)

    @on_every_target
    def test_auto_never_drifts(self, *options):
        check([Case(difficult_rows(length)) for length in (100, 1000, 4096, 32000)], *options)

    @on_every_target
    def test_blocks_of_any_size_do_not_drift(self, target, _):
        for size in (1, 7, 1 << 20):
            check([Case(difficult_rows(50257))], target, "--form=blocked", f"--block-size={size}")

    @on_every_target
    def test_every_distance_from_the_max(self, *options):
        def fan(depth):
            return -np.linspace(0, depth, 64 * 512).reshape(512, 64).T + 0.3

        check([Case(fan(90)), Case(fan(710), type="f64")], *options)

    @on_every_target
    def test_corners_of_the_exp(self, *options):
        check(corners_of_the_exp(), *options)


class Determinism(unittest.TestCase):
    @in_derived_forms
    def test_same_call_same_bits(self, *options):
        cases = [Case(random([37, 3001]))]
        first, second = (check(cases, *options, "--threads=3").outputs[0] for _ in range(2))
        assert_array_equal(first, second)

    @in_forms("auto", "blocked")
    def test_batch_invariance(self, *options):
        rows = [random([length], seed=1) for length in (9, 1001, 70001)]

        def get_bits(batch, position, *more):
            cases = [Case(random([batch, len(row)])) for row in rows]
            for case, row in zip(cases, rows):
                case.x[position] = row
            inputs = [case.x for case in cases]
            done = run(
                build_function(cases), inputs, *options, "--batch-invariant", *more, results=3
            )
            return np.concatenate([output[position] for output in done.outputs])

        alone = get_bits(1, 0, "--threads=4")
        self.assertAlmostEqual(alone.sum(dtype=np.float64), len(rows), places=5)
        assert_array_equal(get_bits(19, 7, "--threads=1"), alone)
        misaligned = ["--place=args:offset=1,pad=2", "--place=results:offset=3"]
        assert_array_equal(get_bits(3, 2, "--threads=3", *misaligned), alone)


if __name__ == "__main__":
    unittest.main()
