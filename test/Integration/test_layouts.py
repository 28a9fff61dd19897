# RUN: %python %s
"""Misaligned buffers, views, and results written over their arguments."""

import unittest

import numpy as np
from harness import Case, check, in_derived_forms, on_every_target, random, refusal, run
from programs import build_function
from reference import assert_within, expect

INTO_ARGUMENT = """
func.func @into(%x: tensor<4x33xf32>, %other: tensor<4x33xf32>) -> tensor<4x33xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<4x33xf32>) outs(%OUT : tensor<4x33xf32>)
      -> tensor<4x33xf32>
  return %y : tensor<4x33xf32>
}
"""

TWO_RESULTS = """
func.func @both(%x: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %p = softmax.softmax %x axis(1) : tensor<?x?xf32>
  %l = softmax.log_softmax %x axis(1) : tensor<?x?xf32>
  return %p, %l : tensor<?x?xf32>, tensor<?x?xf32>
}
"""


def in_place(count):
    return [f"--place=result{n}:over=arg{n}" for n in range(1, count + 1)]


class Layouts(unittest.TestCase):
    @in_derived_forms
    def test_input_and_output_misaligned_differently(self, *options):
        cases = [Case(random([5, 1024])), Case(random([3, 4099]), type="bf16")]
        check(cases, *options, "--place=args:offset=1", "--place=results:offset=3")

    @on_every_target
    def test_one_side_misaligned(self, *options):
        cases = [Case(random([9, 64])), Case(random([2, 40000]), type="f16")]
        check(cases, *options, "--place=args:offset=3")
        check(cases, *options, "--place=results:offset=1")

    @in_derived_forms
    def test_first_columns_of_a_wider_buffer(self, *options):
        check([Case(random([3, 50257]))], *options, "--place=arg1:pad=47")

    @on_every_target
    def test_padding_is_neither_read_nor_written(self, *options):
        cases = [Case(random([7, length])) for length in (5, 128, 1001)]
        cases.append(Case(random([2, 9, 21]), type="bf16", axis=1))
        check(cases, *options, "--place=args:pad=3", "--place=results:pad=4")

    @in_derived_forms
    def test_transposed_input(self, *options):
        check([Case(np.asfortranarray(random([37, 301])))], *options)

    @on_every_target
    def test_transposed_output(self, *options):
        cases = [Case(random([37, 301])), Case(random([3, 4, 5]), "logsumexp", axis=1)]
        check(cases, *options, "--place=results:transposed")
        check(cases, *options, "--place=args:transposed,pad=1", "--place=results:transposed")

    @on_every_target
    def test_one_result_in_place_and_one_aligned_otherwise(self, *options):
        x = np.float32(random([3, 5000]))
        for over, other in ((1, 2), (2, 1)):
            places = f"--place=result{over}:over=arg1", f"--place=result{other}:offset=1"
            done = run(TWO_RESULTS, [x], *options, *places, results=2)
            for op, output in zip(("softmax", "log_softmax"), done.outputs):
                assert_within(output, *expect(op, x))

    @in_derived_forms
    def test_in_place(self, *options):
        cases = [
            Case(random([9, 37])),
            Case(random([2, 300007]), "log_softmax"),
            Case(random([3, 19, 35]), type="bf16", axis=1),
        ]
        check(cases, *options, *in_place(len(cases)))

    @on_every_target
    def test_in_place_in_a_view(self, *options):
        cases = [Case(random([9, 1001])), Case(random([300, 7]), type="f16")]
        check(cases, *options, "--place=args:offset=1,pad=6", *in_place(len(cases)))

    @on_every_target
    def test_in_place_over_another_result_s_input(self, *options):
        cases = [Case(random([4, 33])), Case(random([4, 33], seed=1))]
        check(cases, *options, "--place=result1:over=arg2", "--place=result2:over=arg1")

    @on_every_target
    def test_partial_overlap_is_refused(self, *options):
        case = Case(random([4, 33]))
        place = "--place=result1:over=arg1,offset=1"
        self.assertIn("overlap", refusal(build_function([case]), [case.x], *options, place))

    @on_every_target
    def test_argument_that_is_an_outs_is_not_written(self, *options):
        # softmax-run fails a kernel that writes to an argument.
        x = np.float32(random([4, 33]))
        for out in ("%x", "%other"):
            done = run(INTO_ARGUMENT.replace("%OUT", out), [x, np.zeros_like(x)], *options)
            assert_within(done.outputs[0], *expect("softmax", x))


if __name__ == "__main__":
    unittest.main()
