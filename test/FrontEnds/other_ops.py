# RUN: %python %s
"""Ops that are no softmax still compile and run right."""

import unittest
from pathlib import Path

import numpy as np
from harness import on_every_target, random, refusal, run
from numpy.testing import assert_array_equal
from reference import assert_near, expect

SOURCE = Path(__file__).parent / "Inputs" / "others.mlir"


def values(*shape):
    return np.float32(random(shape, scale=1))


def call(entry, inputs, options):
    return run(SOURCE, inputs, f"--entry={entry}", *options, "--check").outputs[0]


class OtherOps(unittest.TestCase):
    @on_every_target
    def test_convolution_with_global_weights(self, *options):
        x = values(11)
        assert_near(call("convolution", [x], options), np.correlate(x, [1, 2, 4]))

    @on_every_target
    def test_slice_pad_and_concatenation(self, *options):
        x = values(4, 6)
        expected = np.column_stack([np.zeros(4), expect("softmax", x[:, 2:])[0], x[:, 2:]])
        assert_near(call("slices", [x], options), expected)

    @on_every_target
    def test_embedding(self, *options):
        table, ids = values(7, 19), np.int32([6, 0, 3, 3, 1])
        assert_array_equal(call("embedding", [table, ids], options), table[ids])

    @on_every_target
    def test_reshape_to_sizes_given_at_run_time(self, *options):
        x = values(4, 6)
        actual = call("reshape", [x, "index=3", "index=8"], options)
        assert_near(actual, expect("softmax", x.reshape(3, 8))[0])
        message = refusal(SOURCE, [x, "index=5", "index=5"], "--entry=reshape", *options)
        self.assertIn("a reshape must keep the number of elements (24 and 25)", message)

    @on_every_target
    def test_reshaped_result_is_written_once(self, *options):
        x = values(2, 3, 20)
        done = run(SOURCE, [x], "--entry=flattened_result", *options)
        assert_near(done.outputs[0], expect("softmax", x)[0].reshape(2, 60))
        if "--target=cuda-sim" in options:
            self.assertEqual(done.stats["global_bytes_written"], x.nbytes)

    @on_every_target
    def test_tosa_broadcasts_when_the_program_runs(self, *options):
        for shapes in [((3, 9), (3, 9)), ((3, 1), (1, 9))]:
            x, y = (values(*shape) for shape in shapes)
            assert_array_equal(call("tosa_broadcast", [x, y], options), x + y)
        message = refusal(SOURCE, [values(3, 9), values(2, 9)], "--entry=tosa_broadcast", *options)
        self.assertIn("sizes disagree", message)


if __name__ == "__main__":
    unittest.main()
