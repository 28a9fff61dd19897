# RUN: %python %s
"""What the rules centre, base and shift make of a program: its values, and its sweeps."""

import unittest

import numpy as np
from harness import EXAMPLES, TARGETS, on_every_target, random, run
from reference import assert_near, assert_within
from test_collectives import kernel, softmax, softmax_text

SHAPES = [(70, 5), (9, 300), (2, 70001)]
TWO_INPUTS = [("x", "ij", "f32"), ("y", "ij", "f32")]
DIVERGENCE = (
    softmax_text("x", "j", "p")
    + softmax_text("y", "j", "q")
    + """
    %log_p = math.log %p : f32
    %log_q = math.log %q : f32
    %ratio = arith.subf %log_p, %log_q : f32
    %term = arith.mulf %p, %ratio : f32
    %result = softmax.reduce add %term over %j : f32"""
)
VARIANCE = (
    softmax_text("x", "j", "p")
    + """
    %py = arith.mulf %p, %y : f32
    %mean = softmax.reduce add %py over %j : f32
    %apart = arith.subf %y, %mean : f32
    %square = arith.mulf %apart, %apart : f32
    %term = arith.mulf %p, %square : f32
    %result = softmax.reduce add %term over %j : f32"""
)


def shifted(shape, seed=0):
    return (random(shape, seed, scale=1) + 10000).astype(np.float32)


def entropy(x):
    p = softmax(x.astype(float), 1)
    return -(p * np.log(np.where(p == 0, 1, p))).sum(1)


class Algebra(unittest.TestCase):
    def run_in_sweeps(self, sweeps, source, inputs, options, results=1):
        done = run(source, inputs, *options, results=results)
        self.assertEqual([each["sweeps"] for each in done.stats["kernels"]], [sweeps])
        return done.outputs

    @on_every_target
    def test_entropy_far_from_zero(self, *options):
        for shape in SHAPES:
            x = shifted(shape)
            x[0, : shape[1] // 2] = -np.inf
            x[1] += np.linspace(0, 20, shape[1], dtype=np.float32)
            [actual] = self.run_in_sweeps(1, EXAMPLES / "entropy.mlir", [x], options)
            assert_near(actual, entropy(x))

    @on_every_target
    def test_entropy_of_special_rows(self, *options):
        x = np.zeros((5, 5000), np.float32)
        x[0], x[1, 4000], x[2, 7], x[3, 1:] = -np.inf, np.inf, np.nan, -1e30
        [actual] = run(EXAMPLES / "entropy.mlir", [x], *options).outputs
        assert_near(actual, np.array([np.nan, np.nan, np.nan, 0, np.log(5000)]))

    @on_every_target
    def test_divergence_far_from_zero(self, *options):
        for rows, length in SHAPES:
            x, y = shifted((rows, length)), -shifted((rows, length), 1)
            source = kernel(DIVERGENCE, [("result", "i", "f32")], TWO_INPUTS, i=rows, j=length)
            p, q = softmax(x.astype(float), 1), softmax(y.astype(float), 1)
            [actual] = self.run_in_sweeps(1, source, [x, y], options)
            assert_near(actual, (p * np.log(p / q)).sum(1))

    @on_every_target
    def test_a_guard_hides_whole_blocks_whose_probabilities_underflow(self, *options):
        guarded = """%zero = arith.constant 0.0 : f32
                     %possible = arith.cmpf ogt, %p, %zero : f32
                     %kept = arith.select %possible, %term, %zero : f32
                     %result = softmax.reduce add %kept"""
        body = DIVERGENCE.replace("%result = softmax.reduce add %term", guarded)
        x, y = (random((2, 200000), seed, scale=1).astype(np.float32) for seed in (0, 1))
        x[0, 500:], x[1, 500:], y[:, 500:] = -1e9, -300, -np.inf
        source = kernel(body, [("result", "i", "f32")], TWO_INPUTS, i=2, j=200000)
        p, q = (softmax(each[:, :500].astype(float), 1) for each in (x, y))
        assert_near(self.run_in_sweeps(1, source, [x, y], options)[0], (p * np.log(p / q)).sum(1))

    @on_every_target
    def test_a_hidden_score_has_no_say_in_the_shift(self, *options):
        for hiding in ("arith.select %keep, %e, %zero", "arith.mulf %e, %weight"):
            body = f"""%zero = arith.constant 0.0 : f32
                       %keep = arith.cmpf olt, %x, %zero : f32
                       %weight = arith.uitofp %keep : i1 to f32
                       %e = math.exp %x : f32
                       %kept = {hiding} : f32
                       %d = softmax.reduce add %kept over %j : f32
                       %log = math.log %d : f32"""
            source = kernel(body, [("log", "i", "f32")], i=1, j=3)
            [actual] = run(source, [np.float32([[-200, -201, 100]])], *options).outputs
            assert_near(actual, np.logaddexp([-200.0], -201))

    @on_every_target
    def test_mean_and_variance_far_from_zero(self, *options):
        outputs = [("mean", "i", "f32"), ("result", "i", "f32")]
        for rows, length in SHAPES:
            x, y = shifted((rows, length)), shifted((rows, length), 1)
            source = kernel(VARIANCE, outputs, TWO_INPUTS, i=rows, j=length)
            mean, variance = self.run_in_sweeps(1, source, [x, y], options, results=2)
            p = softmax(x.astype(float), 1)
            expected = (p * y).sum(1)
            assert_within(mean, expected, 4 * np.spacing(np.float32(10000)))
            assert_near(variance, (p * (y - expected[:, None]) ** 2).sum(1))

    @on_every_target
    def test_one_more_in_the_denominator(self, *options):
        body = """%one = arith.constant 1.0 : f32
                  %e = math.exp %x : f32
                  %d = softmax.reduce add %e over %j : f32
                  %more = arith.addf %one, %d : f32
                  %p = arith.divf %e, %more : f32
                  %soft = math.log1p %d : f32"""
        x = np.array([[1, 2, 100], [-1, 0, 1], [-50, -60, -70], [-np.inf] * 3], np.float32)
        source = kernel(body, [("p", "ij", "f32"), ("soft", "i", "f32")], i=4, j=3)
        p, soft = run(source, [x], *options, results=2).outputs
        e = np.exp(x.astype(float))
        np.testing.assert_allclose(p, e / (1 + e.sum(1, keepdims=True)), rtol=2e-5, atol=1e-37)
        np.testing.assert_allclose(soft, np.log1p(e.sum(1)), rtol=2e-5)

    @on_every_target
    def test_a_scale_after_the_subtraction(self, *options):
        late = """%t = arith.constant 0.7 : f32
                  %s = arith.divf %p_t, %t : f32
                  %p_e = math.exp %s"""
        plain = softmax_text("x", "j", "p")
        bodies = {
            np.log(2): plain.replace("math.exp", "math.exp2"),
            1 / float(np.float32(0.7)): plain.replace("%p_e = math.exp %p_t", late),
        }
        for scale, body in bodies.items():
            for rows, length in SHAPES:
                x = shifted((rows, length))
                source = kernel(body, [("p", "ij", "f32")], i=rows, j=length)
                [actual] = self.run_in_sweeps(2, source, [x], options)
                np.testing.assert_allclose(actual, softmax(x.astype(float) * scale, 1), rtol=1e-5)

    @unittest.skipUnless("cuda-sim" in TARGETS, "the simulator counts the bytes")
    def test_one_sweep_reads_its_inputs_once(self):
        for body in (DIVERGENCE, VARIANCE):
            for rows, length in [(300, 1000), (2, 70001)]:
                x = shifted((rows, length))
                source = kernel(body, [("result", "i", "f32")], TWO_INPUTS, i=rows, j=length)
                stats = run(source, [x, x + 1], "--target=cuda-sim").stats
                self.assertLess(stats["global_bytes_read"], 1.02 * 2 * x.nbytes)


if __name__ == "__main__":
    unittest.main()
