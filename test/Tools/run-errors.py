# RUN: %python %s
"""A mistake on softmax-run's command line gives one message that names it."""

import unittest
from pathlib import Path

import numpy as np
from harness import EXAMPLES, refusal, run

SOFTMAX = EXAMPLES / "softmax.mlir"
COPY = Path(__file__).parent / "Inputs" / "copy.mlir"
X = "1x2x4xf32=1"


class Errors(unittest.TestCase):
    def test_options(self):
        for options, cause in [
            ("--frobnicate", "unknown option '--frobnicate'; --help lists them"),
            ("--blocksize=4", "did you mean --block-size?"),
            ("--check=yes", "--check takes no value"),
            ("--form=", "--form needs a value"),
            ("other.mlir", "expected one file"),
            ("--target=gpu", "the targets are cpu, cuda and cuda-sim"),
            ("--form=fast", "as-written"),
            ("--chip=h100", "such as sm_80"),
            ("--target=cuda-sim --chip=sm_12", "has no chip 'sm_12'; it has sm_75"),
            ("--threads=0", "from 1 to 1024"),
            ("--threads=many", "from 1 to 1024"),
            ("--block-size=-4", "from 1 to 1073741824"),
            ("--seed=1.5", "whole number"),
            ("--schedule=wide=4", "wide"),
            ("--check --rtol=nan", "not negative"),
            ("--atol=1e-3", "need --check"),
            ("--cpu=pentium9", "unknown CPU 'pentium9'"),
            ("--emit=asm --cpu=z80", "z80"),
            ("--emit=asm --bench", "--emit runs nothing"),
            ("--emit=binary", "binary"),
            ("--input=f32=1", "@softmax takes 1 argument, but got 2 --input"),
            ("--output=a.npy --output=b.npy", "@softmax has 1 result, but got 2 --output"),
        ]:
            with self.subTest(options):
                self.assertIn(cause, refusal(SOFTMAX, [X], *options.split()))

    def test_placements(self):
        for place, cause in [
            ("offset=1", "expected argN, resultN, args or results"),
            ("arg0:offset=1", "N counts from 1"),
            ("arg3:offset=1", "there is no argument 3: the function has 2 arguments"),
            ("arg1:strides=1x2x3x4x5", "but got 5 strides"),
            ("arg1:strides=2.5", "strides are whole numbers"),
            ("arg1:strides=1,pad=1", "strides does not go with"),
            ("scratch:tight", "scratch takes only 'front'"),
            ("args:stride=4", "'stride=4' is not one of offset=N"),
            ("args:pad=-1", "from 0 to 65536"),
            ("results:over=arg1", "one result goes over one argument"),
            ("result2:over=arg1", "it is 4xi64, which does not fit over 2x3xf32"),
            ("result1:over=arg1,pad=1", "has that argument's layout"),
        ]:
            self.assertIn(cause, refusal(COPY, [], "--entry=two", f"--place={place}"))
        scaled = EXAMPLES / "scaled_masked_softmax.mlir"
        self.assertIn("argument 2 is not a tensor", refusal(scaled, [], "--place=arg2:tight"))

    def test_sources(self):
        for source, cause in [
            (EXAMPLES / "absent.mlir", "absent.mlir: No such file or directory"),
            (EXAMPLES, "examples: Is a directory"),
            (Path("/dev/zero"), "larger than the limit of 64 MiB"),
            ("", "no public function"),
            ("func.func @f() {\n  softmax.nonsense\n}", "program.mlir:2:3: "),
            (COPY, "f32, two"),
            (SOFTMAX, "such as --input=8x8x8xf32=random"),
        ]:
            self.assertIn(cause, refusal(source, []))
        self.assertIn("'three'", refusal(COPY, [], "--entry=three"))

    def test_text_that_would_crash_the_parser(self):
        def program(op):
            return f"""func.func @f(%dimensions: tensor<2x3xf32>) -> tensor<3x2xf32> {{
              %e = tensor.empty() : tensor<3x2xf32>
              %y = {op}
              return %y : tensor<3x2xf32> }}"""

        operands = "ins(%dimensions : tensor<2x3xf32>) outs(%e : tensor<3x2xf32>)"
        for name in ("transpose", "broadcast", "reduce { arith.addf }"):
            key = "permutation" if name == "transpose" else "dimensions"
            for axes in ("0", "[1 0]", "[1,]", "[1, 0", "[1.0]", "(1, 0)", f"[{1 << 64}]"):
                message = refusal(program(f"linalg.{name} {operands} {key} = {axes}"), [])
                self.assertIn(":3:1: expected a list of axes", message)
        commented = f'linalg.transpose {operands} permutation = // ["\n [0x1, // ]\n 0 ]'
        x = np.arange(6, dtype=np.float32).reshape(2, 3)
        np.testing.assert_array_equal(run(program(commented), [x]).outputs[0], x.T)
        self.assertIn(":3:1: brackets nest deeper", refusal(program("[" * 100), []))

    def test_input_files(self):
        self.assertIn("absent.npy: No such file or directory", refusal(SOFTMAX, ["absent.npy"]))
        self.assertIn("examples: Is a directory", refusal(SOFTMAX, [str(EXAMPLES)]))
        self.assertIn("not a .npy file", refusal(SOFTMAX, ["/dev/zero"]))


if __name__ == "__main__":
    unittest.main()
