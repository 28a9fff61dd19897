# RUN: %python %s
"""`--check` refuses wrong results that are handed to it, however the program is spelled."""

import re
import tempfile
import unittest
from pathlib import Path

import numpy as np
from graph import Graph
from harness import EXAMPLES, random, refusal, run
from reference import expect, round_to

FRONT_ENDS = Path(__file__).parents[1] / "FrontEnds" / "Inputs"
# No probability of such a row reaches 2e-5.
LENGTH = 128_256
X = np.float32(random((5, LENGTH), scale=0.15))
P, TIGHT = expect("softmax", X)


def lengthen(name):
    text = (FRONT_ENDS / f"{name}.mlir").read_text()
    return re.sub(r"(?<=x)37(?=x)|(?<=, )37(?=\])", str(LENGTH), text)


def one_line(op, type):
    rows = f"tensor<?x?x{type}>"
    return f"""func.func @f(%x: {rows}) -> {rows} {{
      %y = softmax.{op} %x axis(1) : {rows}
      return %y : {rows} }}"""


class Planted(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name, "stored.npy")

    def store(self, values):
        np.save(self.file, values)
        return ["--check", f"--stored={self.file}"]

    def count_refused(self, source, inputs, values, *options):
        message = refusal(source, inputs, *options, *self.store(values))
        found = re.search(r"check failed for result 1: (\d+) of", message)
        self.assertIsNotNone(found, message)
        return int(found[1])

    def assert_tight(self, source, x, expected, bound, *options):
        """Each row is planted in its own way, and just the wrong elements are refused."""
        planted = expected.copy()
        planted[0] = 0
        planted[1] *= 1.01
        planted[2, 77] += 1.1 * bound[2, 77]
        planted[3] += 0.9 * bound[3]
        self.assertEqual(self.count_refused(source, [x], planted, *options), 2 * x.shape[1] + 1)

    def assert_can_fail(self, source, inputs, expected):
        """The compiled result passes, and the largest element's bound is 2e-5 of it."""
        run(source, inputs, "--check", results=0)
        bound = 2e-5 * abs(expected).max()
        for planted in (0 * expected, 1.01 * expected):
            self.assertGreater(self.count_refused(source, inputs, planted), 0.9 * expected.size)
        planted = expected + 0.9 * np.minimum(bound, 1e-3 * abs(expected))
        planted.flat[abs(expected).argmax()] += 0.2 * bound
        self.assertEqual(self.count_refused(source, inputs, planted), 1)

    def test_every_spelling_of_softmax_has_the_tight_bound(self):
        spellings = {
            "softmax.softmax": (one_line("softmax", "f32"),),
            "naive kernel": (EXAMPLES / "naive_softmax.mlir",),
        }
        for entry in ("repeated_exp", "named_ops", "one_op"):
            spellings[entry] = (lengthen("spellings"), f"--entry={entry}")
        for name in ("torch/softmax_dynamic", "torch/safe_softmax", "jax/softmax", "jax/naive"):
            spellings[name] = (lengthen(name),)
        for name in ("tosa/softmax", "tosa/softmax_dynamic", "tosa/softmax_linalg"):
            spellings[name] = (lengthen(name),)
        for name, (source, *options) in spellings.items():
            with self.subTest(name):
                self.assert_tight(source, X, P, TIGHT, *options)

    def test_log_softmax(self):
        for source in (one_line("log_softmax", "f32"), lengthen("tosa/log_softmax")):
            self.assert_tight(source, X, *expect("log_softmax", X))

    def test_f64(self):
        x = np.float64(X)
        source = (FRONT_ENDS / "torch/softmax_dynamic.mlir").read_text()
        source = source.replace("0xFF800000", "0xFFF0000000000000").replace("f32", "f64")
        self.assert_tight(source, x, *map(np.float64, expect("softmax", x, element="f64")))

    def test_small_probabilities_beside_large_ones(self):
        x = np.float32(random((5, 100)))
        x[:4, 0] = 60
        expected, bound = expect("softmax", x)
        self.assert_tight(FRONT_ENDS / "torch/softmax_dynamic.mlir", x, expected, bound)

    def test_variants_of_softmax(self):
        late = expect("softmax", np.float64(X) / np.float32(0.7))[0]
        self.assert_can_fail(lengthen("torch/late_temperature"), [X], late)
        capped = expect("softmax", 2 * np.tanh(np.float64(X) / 2))[0]
        self.assert_can_fail(lengthen("torch/soft_cap"), [X], capped)

    def test_a_peaked_row_excuses_nothing_in_a_flat_one(self):
        x = X.copy()
        x[4, 9] = 40
        g = Graph()
        scores, factor = g.argument(value=np.float64(x)), np.float32([3, 0.5, 2, 1e-3, 1])
        scaled = g.map("arith.mulf", "ij,i->ij", g.softmax(scores), g.argument(value=factor))
        sloped = g.apply("math.tanh", scores)
        shifted = g.map("arith.subf", "ij,ij->ij", scores, sloped)
        total = g.reduce("arith.addf", "ij->i", g.apply("math.exp", shifted))
        logs = g.map("arith.subf", "ij,i->ij", shifted, g.apply("math.log", total))
        through_logs = g.apply("math.exp", logs)
        capped = lengthen("torch/soft_cap").replace("2.000000e+00", "5.000000e+01")
        late = lengthen("torch/late_temperature")
        wide = np.float64(x)
        for name, source, inputs, expected in [
            ("scaled", g.text(scaled), [x, factor], expect("softmax", x)[0] * factor[:, None]),
            ("logs", g.text(through_logs), [x, factor], expect("softmax", wide - np.tanh(wide))[0]),
            ("capped", capped, [x], expect("softmax", 50 * np.tanh(wide / 50))[0]),
            ("late", late, [x], expect("softmax", wide / np.float32(0.7))[0]),
        ]:
            with self.subTest(name):
                for target in ("cpu", "cuda-sim"):
                    run(source, inputs, "--check", f"--target={target}", results=0)
                planted = expected * np.array([0, 1.01, 1, 0.99, 1])[:, None]
                self.assertEqual(self.count_refused(source, inputs, planted), 3 * LENGTH)

    def test_result_that_is_tiny_throughout(self):
        g = Graph()
        x, factor = g.argument(3, 50), g.argument(value=np.full(3, 1e-25))
        y = g.map("arith.mulf", "ij,i->ij", g.softmax(x), factor)
        inputs = [np.float32(each.value) for each in g.arguments]
        self.assert_can_fail(g.text(y), inputs, y.value)

    def test_attention_over_many_keys(self):
        shapes = [(1, 4, 8), (1, LENGTH, 8), (1, LENGTH, 8)]
        q, k, v = (np.float32(random(shape, seed, 1)) for seed, shape in enumerate(shapes))
        expected = expect("softmax", 0.25 * np.float64(q) @ k.transpose(0, 2, 1))[0] @ v
        self.assert_can_fail(EXAMPLES / "attention.mlir", [q, k, v, "f32=0.25"], expected)

    def test_sixteen_bits(self):
        x = round_to(X, "bf16")
        expected = expect("softmax", x)[0]
        for name in ("torch/softmax_bf16", "jax/softmax_bf16"):
            run(lengthen(name), [x], "--check", results=0)
            planted = expected * np.array([0, 1.1, 1, 1, 1])[:, None]
            self.assertEqual(self.count_refused(lengthen(name), [x], planted), 2 * LENGTH)

    def test_reference_does_not_subtract_the_max_as_the_compiler_does(self):
        # Less the max, whose weight is 0, the only term underflows even in f64.
        source = """func.func @f(%X: tensor<2xf32>, %W: tensor<2xf32>) -> tensor<f32> {
          %n = arith.constant 2 : index
          %Y = tensor.empty() : tensor<f32>
          %y = softmax.kernel (%j < %n)
              ins(%x = %X[%j] : tensor<2xf32>, %w = %W[%j] : tensor<2xf32>)
              outs(%Y[] : tensor<f32>) {
            %exp = math.exp %x : f32
            %term = arith.mulf %w, %exp : f32
            %sum = softmax.reduce add %term over %j : f32
            %log = math.log %sum : f32
            softmax.yield %log : f32 }
          return %y : tensor<f32> }"""
        inputs = ["2xf32=3,1000", "2xf32=1,0"]
        run(source, inputs, "--check", "--stored=f32=3")
        message = refusal(source, inputs, "--check", "--stored=f32=-inf")
        self.assertIn("is -inf but should be 3 within", message)

    def test_misuse(self):
        source, inputs = EXAMPLES / "naive_softmax.mlir", ["1x2xf32=0"]
        for options, message in [
            (["--stored=1x2xf32=0.5"], "--stored needs --check"),
            (["--check", "--stored=1x3xf32=0.5"], "--stored for result 1: it is 1x3xf32"),
            (["--check", *["--stored=1x2xf32=0.5"] * 2], "has 1 result, but got 2 --stored"),
        ]:
            self.assertIn(message, refusal(source, inputs, *options))


if __name__ == "__main__":
    unittest.main()
