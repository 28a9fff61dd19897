# RUN: %python %s
"""Upstream's ops run at the very edge of their tensors, and are refused one step past it."""

import unittest
from pathlib import Path

import numpy as np
from harness import on_every_target, refusal, run
from numpy.testing import assert_array_equal
from reference import assert_near, expect

SOURCE = Path(__file__).parent / "Inputs" / "bounds.mlir"


def count(*shape):
    return np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)


def spell(inputs):
    return [f"index={each}" if isinstance(each, int) else each for each in inputs]


class Function:
    def __init__(self, test, entry, options):
        self.test, self.options = test, (f"--entry={entry}", *options)

    def __call__(self, *inputs):
        return run(SOURCE, spell(inputs), *self.options, "--check").outputs[0]

    def refuses(self, *inputs, saying):
        self.test.assertRegex(refusal(SOURCE, spell(inputs), *self.options, "--check"), saying)


class Bounds(unittest.TestCase):
    @on_every_target
    def test_linalg_operands_must_agree(self, *options):
        product = Function(self, "product", options)
        assert_array_equal(product(count(2, 3), count(2)), [6, 240])
        product.refuses(count(5000, 3), count(2), saying="linalg.reduce.* is 2, but .* is 5000")
        product.refuses(count(2, 3), count(5000), saying="is 5000, but .* is 2")

    @on_every_target
    def test_linalg_computed_indices(self, *options):
        window = Function(self, "window", options)
        assert_array_equal(window(count(5), count(3), count(2)), [36, 720])
        assert_array_equal(window(count(0), count(0), count(2)), [1, 2])
        window.refuses(count(4), count(3), count(2), saying="reach index 4, but .* is 4")

        scatter, zeros = Function(self, "scatter", options), lambda n: np.zeros(n, np.float32)
        assert_array_equal(scatter(count(6), zeros(4), zeros(3)), [8, 6, 4, 3, 11, 7, 3])
        assert_array_equal(scatter(count(2), zeros(2), zeros(3)), [2, 1, 0, 0, 3])
        scatter.refuses(count(3), zeros(3), zeros(3), saying="reach index 3, but .* is 3")
        scatter.refuses(count(7), zeros(4), zeros(3), saying="reach index -1, but .* is 3")

    @on_every_target
    def test_computed_indices_in_kernels(self, *options):
        convolve, zeros = Function(self, "convolve", options), np.zeros(3, np.float32)
        assert_array_equal(convolve(count(5), count(3), zeros), np.correlate(count(5), count(3)))
        convolve.refuses(count(4), count(3), zeros, saying="conv_1d.* reach index 4, but .* is 4")

        reverse = Function(self, "reverse", options)
        assert_array_equal(reverse(count(5), count(5)), count(5)[::-1])
        reverse.refuses(count(4), count(4), saying="reach index 4, but .* is 4")
        reverse.refuses(count(6), count(6), saying="reach index -1, but .* is 6")

    @on_every_target
    def test_elements_that_linalg_does_not_write_are_kept(self, *options):
        diagonal = Function(self, "diagonal", options)
        assert_array_equal(diagonal(-count(2), count(2, 2)), [[-1, 2], [3, -2]])
        diagonal.refuses(count(3), count(3, 2), saying="is 2, but .* is 3")

    @on_every_target
    def test_slices(self, *options):
        take, x = Function(self, "slice", options), count(10)
        assert_array_equal(take(x, 0, 10, 1), x)
        assert_array_equal(take(x, 3, 3, 3), x[3::3])
        assert_array_equal(take(x, 9, 4, -3), x[9::-3])
        assert_array_equal(take(x, 10, 0, 1), [])
        take.refuses(x, 0, 11, 1, saying="takes 11 indices of dimension 0 .* where 10 fit")
        take.refuses(x, 4, 3, 3, saying="takes 3 indices .* where 2 fit")
        take.refuses(x, 8, 4, -3, saying="takes 4 indices .* where 3 fit")
        take.refuses(x, 0, 5, 1 << 62, saying="takes 5 indices .* where 1 fit")
        take.refuses(x, 0, -1, 1, saying="takes -1 indices")
        for first in (-1, 10):
            take.refuses(x, first, 1, 1, saying=f"starts at {first}, but .* is 10")

        insert = Function(self, "insert_row", options)
        assert_array_equal(insert(-count(2), count(2, 3), 1, 2), [[1, 2, 3], [4, -1, -2]])
        insert.refuses(count(2), count(2, 3), 2, 2, saying="starts at 2, but .* is 2")
        insert.refuses(count(3), count(2, 3), 0, 3, saying="takes 3 indices .* where 2 fit")
        insert.refuses(count(9), count(2, 3), 0, 2, saying="source is 9, but the slice's is 2")

    @on_every_target
    def test_elements(self, *options):
        read = Function(self, "fill_with_element", options)
        write = Function(self, "set_element", options)
        assert_array_equal(read(count(10), 9), [10, 10])
        assert_array_equal(write(count(3), 2, "f32=7"), [1, 2, 7])
        for at in (-1, 10):
            read.refuses(count(10), at, saying=f"tensor.extract.* is {at}, but .* is 10")
            write.refuses(count(10), at, "f32=7", saying=f"tensor.insert.* is {at}, but .* is 10")

    @on_every_target
    def test_reshapes_pads_and_concatenations(self, *options):
        fours = Function(self, "fours", options)
        assert_array_equal(fours(count(8), 2), count(2, 4))
        fours.refuses(count(10), 2, saying="is 10, but the product of its parts is 8")
        fours.refuses(count(10), 3, saying="is 10, but the product of its parts is 12")
        fours.refuses(count(8), (1 << 62) + 2, saying="over the limit")

        pad = Function(self, "pad", options)
        assert_array_equal(pad(count(3), 2), [0, 0, 1, 2, 3, 0])
        pad.refuses(count(4), 2, saying="is 7, but its result's is 6")
        pad.refuses(count(7), -2, saying="padding of -2 is negative")

        stack = Function(self, "stack", options)
        assert_array_equal(stack(count(2, 2), count(1, 2)), [[1, 2], [3, 4], [1, 2]])
        stack.refuses(count(2, 2), count(1, 9), saying="operand 2 is 9, but .* is 2")
        stack.refuses(count(2, 2), count(2, 2), saying="is 4, but its result's is 3")

    @on_every_target
    def test_elements_in_a_loop(self, *options):
        shift = Function(self, "shift_in_loop", options)
        assert_array_equal(shift(count(5), -count(4), 4), [2, -2, 4, 5])
        assert_array_equal(shift(count(2), -count(1), 2), [2])
        shift.refuses(count(4), count(4), 4, saying="tensor.extract.* is 4, but .* is 4")
        shift.refuses(count(9), count(3), 5, saying="tensor.insert.* is 3, but .* is 3")

    @on_every_target
    def test_indices_from_data_touch_nothing_outside(self, *options):
        move = Function(self, "indexed_by_data", options)
        actual = move(count(4), -count(4), np.int64([3, 4, 0]), np.int64([1, 3, -1]))
        assert_array_equal(actual, [-1, 4, -3, np.nan])
        actual = move(count(0), -count(2), np.int64([0, 0, 0]), np.int64([1, 2, 1]))
        assert_array_equal(actual, [-1, np.nan])
        move.refuses(count(4), count(0), *[np.int64([0, 0, 0])] * 2, saying="tensor is 0")

    def test_a_slice_at_an_index_from_data(self):
        take = Function(self, "slice_at_data", ())
        assert_array_equal(take(count(5), np.int64(3)), [4, 5])
        take.refuses(count(5), np.int64(4), saying="takes 2 indices .* where 1 fit")


class Loops(unittest.TestCase):
    @on_every_target
    def test_softmax_in_a_loop(self, *options):
        repeat, expected = Function(self, "softmax_in_loop", options), count(3, 7)
        assert_array_equal(repeat(expected, 0), expected)
        for _ in range(3):
            expected = expect("softmax", expected, -1, "f64")[0]
        assert_near(repeat(count(3, 7), 3), expected)

    @on_every_target
    def test_tensors_that_change_places(self, *options):
        a, b = count(5), -count(5)
        actual = Function(self, "swap_in_loop", options)(a, b, 3)
        for _ in range(3):
            a, b = b, expect("softmax", a, -1, "f64")[0]
        assert_near(actual, np.concatenate([a, b]))

    @on_every_target
    def test_a_tensor_keeps_its_sizes(self, *options):
        replace = Function(self, "replace_in_loop", options)
        assert_near(replace(count(4), -count(4), 1), expect("softmax", -count(4))[0])
        replace.refuses(count(4), count(5), 1, saying="is 5, but what its loop started with is 4")

    def test_other_loops_are_refused_by_name(self):
        repeat = Function(self, "softmax_in_while", ())
        repeat.refuses(count(5), 2, saying="a new tensor .* scf.for")


class Refusals(unittest.TestCase):
    def test_the_users_op_is_named(self):
        for entry, saying in [
            ("softmax_in_if", "'scf.if' op .* a size depends on its result"),
            ("softmax_in_affine_for", "'affine.for' op .* only an scf.for can carry"),
            ("pack", "'linalg.pack' op .* no form on buffers"),
            ("gather", "'tensor.gather' op .* no form on buffers"),
        ]:
            Function(self, entry, ()).refuses(saying=rf"bounds.mlir:\d+:\d+: {saying}")


if __name__ == "__main__":
    unittest.main()
