# RUN: %python %s
"""Each program in examples/fusion/ is one kernel of two sweeps, and agrees with NumPy."""

import unittest

import numpy as np
from harness import EXAMPLES, on_every_target, random, run
from reference import assert_near, assert_within, expect, round_to

X = np.float32(random((4, 50)))


class Examples(unittest.TestCase):
    def run_example(self, name, inputs, options):
        done = run(EXAMPLES / "fusion" / f"{name}.mlir", inputs, *options)
        self.assertEqual([kernel["sweeps"] for kernel in done.stats["kernels"]], [2])
        return done.outputs[0]

    @on_every_target
    def test_temperature(self, *options):
        t = np.float32([0.001, 0.7, 1, 20])
        actual = self.run_example("temperature", [X, t], options)
        assert_within(actual, *expect("softmax", X / t[:, None]))

    @on_every_target
    def test_masks(self, *options):
        bias, keep = np.float32(random([50], seed=1)), random(X.shape, seed=2) > 0
        keep[2] = False
        actual = self.run_example("masks", [X, bias, keep], options)
        assert_within(actual, *expect("zero_masked", np.where(keep, X + bias, -np.inf)))

    @on_every_target
    def test_sliding_window_and_causal_mask(self, *options):
        x = np.float32(random((50, 50)))
        for window in (8, 50):
            visible = np.tri(50) > np.tri(50, k=-window)
            actual = self.run_example("sliding_window", [x, f"index={window}"], options)
            assert_within(actual, *expect("softmax", np.where(visible, x, -np.inf)))

    @on_every_target
    def test_lengths(self, *options):
        lengths = np.array([1, 17, 32, 50])
        visible = np.arange(50) < lengths[:, None]
        actual = self.run_example("lengths", [np.where(visible, X, np.nan), lengths], options)
        assert_within(actual, *expect("softmax", np.where(visible, X, -np.inf)))

    @on_every_target
    def test_soft_cap_and_cast(self, *options):
        x = round_to(X, "bf16")
        actual = self.run_example("soft_cap", [x, "f32=2"], options)
        assert_near(actual, expect("softmax", 2 * np.tanh(np.float64(x) / 2))[0])

    @on_every_target
    def test_a_huge_soft_cap(self, *options):
        x = round_to(X, "bf16")
        x[3, :2] = 2.0**126, 2.0**127
        actual = self.run_example("soft_cap", [x, "f32=1e38"], [*options, "--check"])
        assert_within(actual, *expect("softmax", np.float32(1e38 * np.tanh(np.float64(x) / 1e38))))
        self.assertTrue(np.isnan(self.run_example("soft_cap", [x, "f32=inf"], options)).all())

    @on_every_target
    def test_sink(self, *options):
        sink = np.float32([-100, 0, 5, 100])
        expected = expect("softmax", np.column_stack([X, sink]))
        actual = self.run_example("sink", [X, sink], options)
        assert_within(actual, *(each[:, :-1] for each in expected))


if __name__ == "__main__":
    unittest.main()
