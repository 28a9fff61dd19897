# RUN: %python %s
"""Small input makes little code and little work, or is refused."""

import unittest

import numpy as np
from gpu import emit
from harness import EXAMPLES, in_every_form, on_every_target, random, refusal, run
from reference import assert_near, expect

SOFTMAX = EXAMPLES / "softmax.mlir"


def softmax_text(source, axis, name):
    return f"""
    %max{name} = softmax.reduce max {source} over %{axis} : f32
    %shifted{name} = arith.subf {source}, %max{name} : f32
    %exp{name} = math.exp %shifted{name} : f32
    %sum{name} = softmax.reduce add %exp{name} over %{axis} : f32
    %p{name} = arith.divf %exp{name}, %sum{name} : f32"""


def one_kernel(body, result):
    return f"""
!matrix = tensor<?x?xf32>
func.func @f(%X: !matrix) -> !matrix {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : !matrix
  %cols = tensor.dim %X, %c1 : !matrix
  %y = softmax.kernel (%i < %rows, %j < %cols)
      ins(%p0 = %X[%i, %j] : !matrix) outs(%X[%i, %j] : !matrix) {{{body}
    softmax.yield {result} : f32
  }}
  return %y : !matrix
}}"""


def alternating(count):
    body = "".join(softmax_text(f"%p{n}", "ji"[n % 2], n + 1) for n in range(count))
    return one_kernel(body, f"%p{count}")


class QuickAnswers(unittest.TestCase):
    @in_every_form
    def test_softmaxes_over_alternating_axes(self, *options):
        x = expected = np.float32(random([23, 37]))
        for axis in (1, 0, 1, 0):
            expected = expect("softmax", expected, axis, "f64")[0]
        done = run(alternating(4), [x], *options, "--place=result1:over=arg1")
        assert_near(done.outputs[0], expected)
        self.assertGreaterEqual(len(done.stats["kernels"]), 4)

    def test_each_further_softmax_adds_a_kernel_and_no_nesting(self):
        lines = [emit("loops", alternating(n), ["9x70xf32"]).count("\n") for n in (3, 6)]
        self.assertLess(lines[1], 4 * lines[0])

    @on_every_target
    def test_a_softmax_over_columns_is_not_repeated_for_each_row(self, *options):
        body = softmax_text("%p0", "j", 1) + softmax_text("%p0", "i", 2)
        source = one_kernel(body + "\n%both = arith.mulf %p1, %p2 : f32", "%both")
        x = np.float32(random([64, 96]))
        done = run(source, [x], *options)
        assert_near(done.outputs[0], expect("softmax", x, 0)[0] * expect("softmax", x, 1)[0])
        if "--target=cuda-sim" in options:
            self.assertLess(done.stats["global_bytes_read"], 5 * x.nbytes)

    @on_every_target
    def test_an_empty_result_takes_no_work(self, *options):
        # Visiting each row would take hours.
        done = run(SOFTMAX, ["1000000x1000000x0xf32=0"], *options, "--check")
        self.assertEqual(done.outputs[0].shape, (1000000, 1000000, 0))
        self.assertEqual(done.stats.get("launches", 0), 0)

    def test_a_reference_that_does_not_fit_in_memory_is_refused(self):
        # The function has no work to do, but the reference has a max for each empty row.
        source = """!rows = tensor<?x?x?xf32>
        func.func @f(%x: !rows, %other: tensor<2xf32>) -> (!rows, tensor<2xf32>) {
          %y = softmax.softmax %x axis(2) : !rows
          return %y, %other : !rows, tensor<2xf32> }"""
        message = refusal(source, ["1000000x1000000x0xf32=0", "2xf32=0"], "--check")
        self.assertIn("the reference of --check: out of memory", message)

    @on_every_target
    def test_too_much_unrolling_is_refused(self, *options):
        fields = "--schedule=block = 256, residency = registers, across = 1, width = 16"
        message = refusal(SOFTMAX, ["12x70x3xf32=0"], *options, "--place=arg1:transposed", fields)
        self.assertIn("'block' = 256 with 'width' = 16 unrolls into too much code", message)

    def test_too_many_single_loads_are_refused(self):
        fields = "--schedule=across = -1, width = 128, unroll = 16"
        message = refusal(SOFTMAX, ["12x70x200xf32=0"], "--place=arg1:transposed", fields)
        self.assertIn("'unroll' = 16 with 'width' = 128 unrolls into too much code", message)


if __name__ == "__main__":
    unittest.main()
