# RUN: %python %s
"""Each program in examples/, against NumPy and against its own --check."""

import re
import shlex
import unittest

import numpy as np
from harness import EXAMPLES, in_derived_forms, on_every_target, random, run
from numpy.testing import assert_array_equal
from reference import assert_near, assert_within, expect


def scores(*shape, seed=0, scale=3):
    return np.float32(random(shape, seed, scale))


def softmax(x):
    return expect("softmax", x)[0]


def run_example(name, inputs, options, results=1):
    return run(EXAMPLES / f"{name}.mlir", inputs, *options, "--check", results=results).outputs


class Examples(unittest.TestCase):
    def assert_contract(self, actual, op, x, options):
        assert_within(actual, *expect(op, x, drifts="--form=online" in options))

    @in_derived_forms
    def test_softmax(self, *options):
        x = scores(2, 3, 1000)
        self.assert_contract(*run_example("softmax", [x], options), "softmax", x, options)

    @on_every_target
    def test_sample(self, *options):
        """The nucleus has 0.237 and 0.644, which meet at 0.269 of their sum."""
        inputs = [np.tile(np.float32([1, 2, 3, 4]), (3, 1)), np.float32([0, 0.26, 0.28]), "f32=0.8"]
        assert_array_equal(*run_example("sample", inputs, options), [2, 2, 3])

    @in_derived_forms
    def test_log_softmax(self, *options):
        x = scores(5, 777, scale=40)
        self.assert_contract(*run_example("log_softmax", [x], options), "log_softmax", x, options)

    @in_derived_forms
    def test_logsumexp(self, *options):
        x = scores(5, 777) + 1000
        self.assert_contract(*run_example("logsumexp", [x], options), "logsumexp", x, options)

    @in_derived_forms
    def test_scaled_masked_softmax(self, *options):
        x = scores(70, 67)
        masked = np.where(np.tri(70, 67, dtype=bool), x * np.float32(0.3), -np.inf)
        (actual,) = run_example("scaled_masked_softmax", [x, "f32=0.3"], options)
        self.assert_contract(actual, "softmax", masked, options)

    @in_derived_forms
    def test_cross_entropy(self, *options):
        x = scores(8, 1001)
        labels = np.array([0, 1000, 417, -100, 1001, -1, 2**40, 2**32 + 5])
        logs, bounds = expect("log_softmax", x, drifts="--form=online" in options)
        (actual,) = run_example("cross_entropy", [x, labels], [*options, "--place=args:tight"])
        picked = (range(3), labels[:3])
        assert_within(actual[:3], -logs[picked], bounds[picked])
        assert_array_equal(actual[3:], [0, np.nan, np.nan, np.nan, np.nan])

    @in_derived_forms
    def test_entropy(self, *options):
        x = scores(6, 515, scale=1)
        x[0, 5:] = -np.inf
        p = softmax(x)
        expected = -(p * np.log(np.where(p == 0, 1, p))).sum(axis=1)
        assert_near(*run_example("entropy", [x], options), expected)

    @in_derived_forms
    def test_softmax_topk(self, *options):
        x = scores(4, 2003)
        x[0, [2002, 40, 1999]] = 20  # Ties go to the lower index.
        order = np.argsort(-x, axis=1, kind="stable")[:, :5]
        best, where = run_example("softmax_topk", [x], options, results=2)
        assert_array_equal(where, order)
        expected = expect("softmax", x, drifts="--form=online" in options)
        assert_within(best, *(np.take_along_axis(each, order, axis=1) for each in expected))

    @in_derived_forms
    def test_attention_with_grouped_queries(self, *options):
        shapes = [(4, 5, 16), (2, 37, 16), (2, 37, 12)]
        q, k, v = (scores(*shape, seed=seed, scale=1) for seed, shape in enumerate(shapes))
        keys, values = (np.float64(each).repeat(2, axis=0) for each in (k, v))
        expected = softmax(0.25 * q @ keys.transpose(0, 2, 1)) @ values
        assert_near(*run_example("attention", [q, k, v, "f32=0.25"], options), expected)

    @on_every_target
    def test_command_in_each_header(self, *options):
        paths = sorted({*EXAMPLES.rglob("*.mlir")} - {*EXAMPLES.glob("lit/*")})
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                text = path.read_text().replace("\\\n//", "")
                words = shlex.split(re.search(r"\./dev run (.*)", text)[1])
                self.assertEqual(words[0], str(path.relative_to(EXAMPLES.parent)))
                run(path, [], *options, *words[1:], "--check", results=0)


if __name__ == "__main__":
    unittest.main()
