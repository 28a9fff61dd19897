# RUN: %python %s
"""Values on softmax-run's command line."""

import unittest

import numpy as np
from harness import run
from identity import read, refuse
from numpy.testing import assert_array_equal


def values(text, element="f32", rank=2, *options):
    return read(text, element, rank, *options).outputs[0]


class Lists(unittest.TestCase):
    def test_ways_to_write_one(self):
        for text in [
            "2x2xf32=1,2,3,4",
            "2x2xf32=1 2 3 4",
            "2x2xf32 = 1., +2, 30e-1, 0x1p2,",
            "tensor<2x2xf32>=[[1, 2],\n [3, 4]]",
            "2x2xf32=[[1. 2.]\r\n [3. 4.]]",
        ]:
            assert_array_equal(values(text), [[1, 2], [3, 4]])

    def test_special_values(self):
        actual = values("1x6xf32=-inf,Infinity,NaN,-0,1e-50,-3.4028235e38")
        assert_array_equal(actual, np.float32([[-np.inf, np.inf, np.nan, 0, 0, -3.4028235e38]]))
        self.assertTrue(np.signbit(actual[0, 3]))

    def test_one_value_for_all(self):
        assert_array_equal(values("3x20000xf16=0.1", "f16"), np.full((3, 20000), 0.1, np.float16))
        self.assertEqual(values("3x0xf32=").shape, (3, 0))
        self.assertEqual(values("0x3xf32=1").shape, (0, 3))

    def test_integers(self):
        assert_array_equal(values("4xi1=true,False,1,0", "i1", 1), [True, False, True, False])
        assert_array_equal(values(f"2xi64=-100,{2**63 - 1}", "i64", 1), [-100, 2**63 - 1])

    def test_mistakes(self):
        for text, cause in [
            ("2x2xf32=1,2,3", "2x2xf32 has 4 elements, but the list has 3"),
            ("2x2xf32=", "the list has 0"),
            ("1x3xf32=1,,3", "value 2 is missing"),
            ("2x2xf32=1,5 2,5", "the decimal mark is '.'"),
            ("1x2xf32=1,two", "'two' is not a number"),
            ("1x2xf32=1,1e", "'1e' is not a number"),
            ("1x2xf32=1;2", "'1;2' is not a number"),
            ("1x1xf32=1e39", "'1e39' does not fit f32"),
            ("1x1xi8=128", "from -128 to 127"),
            ("1x1xi32=1.5", "'1.5' is not an i32"),
            ("1x1xfloat=1", "'float' is not an element type"),
            ("?x2xf32=1", "expected sizes and a type"),
            ("-1x2xf32=1", "expected sizes and a type"),
            ("2x2=1", "expected sizes and a type"),
            ("2x2xf64=1", "it is 2x2xf64, but the argument is ?x?xf32"),
            ("4xf32=1", "it is 4xf32, but the argument is ?x?xf32"),
            ("1,2,3,4", "values are written after their type"),
            ("1x1x1x1x1x1x1x1x1xf32=0", "rank is 9"),
            (f"{2**62}x4xf32=0", "limit of 2^40 elements"),
            (f"{2**20}x{2**20}xf32=random", "needs 8192.0 GiB"),
        ]:
            self.assertIn(cause, refuse(text))


class Random(unittest.TestCase):
    def test_floats_are_standard_normal(self):
        x = values("500x400xbf16=random", "bf16")
        self.assertAlmostEqual(x.mean(), 0, delta=0.01)
        self.assertAlmostEqual(x.std(), 1, delta=0.01)
        self.assertAlmostEqual((x[:, 1:] * x[:, :-1]).mean(), 0, delta=0.01)

    def test_only_the_seed_changes_them(self):
        def draw(*options):
            return values("300x301xf32=random", "f32", 2, *options)

        first = draw("--threads=1")
        assert_array_equal(draw("--threads=3", "--place=arg1:transposed,pad=1"), first)
        self.assertLess((draw("--seed=1") == first).mean(), 0.01)

    def test_static_arguments_get_scores_labels_and_masks(self):
        types = ["tensor<9x7xf32>", "tensor<9x7xf32>", "tensor<999xi32>", "tensor<9999xi1>"]
        arguments = ", ".join(f"%{index}: {each}" for index, each in enumerate(types))
        results = ", ".join(types)
        program = (
            f"func.func @f({arguments}) -> ({results}) {{ return %0, %1, %2, %3 : {results} }}"
        )
        x, y, labels, mask = run(program, [], results=4).outputs
        self.assertFalse((x == y).any())
        self.assertEqual(set(labels), set(range(7)))
        self.assertAlmostEqual(mask.mean(), 0.75, delta=0.02)


if __name__ == "__main__":
    unittest.main()
