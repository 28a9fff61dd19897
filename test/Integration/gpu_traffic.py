# RUN: %python %s
"""The bytes that the kernels' instructions move, as the simulator counts them."""

import unittest

import numpy as np
from gpu import SIMULATED, SM_80, SM_90
from harness import EXAMPLES, Case, run
from programs import build_function

SIZES = {"f32": 4, "f16": 2, "bf16": 2}


@unittest.skipUnless(SIMULATED, "only the simulator counts bytes")
class Traffic(unittest.TestCase):
    def assert_near(self, moved, ideal):
        self.assertGreaterEqual(moved, ideal)
        self.assertLessEqual(moved, 1.02 * ideal)

    def assert_one_read_and_one_write(self, rows, length, type, *options):
        with self.subTest(rows=rows, length=length, type=type):
            source = build_function([Case(np.zeros((1, 1)), type=type)])
            inputs = [f"{rows}x{length}x{type}=1"]
            stats = run(source, inputs, *SM_90.options, *options, results=0).stats
            self.assertEqual(stats["launches"], 1)
            self.assert_near(stats["global_bytes_read"], rows * length * SIZES[type])
            self.assert_near(stats["global_bytes_written"], rows * length * SIZES[type])

    def test_softmax_at_the_ends_of_the_range(self):
        for type in SIZES:
            for rows, length in ((1, 1), (1001, 3), (1, 262143), (4, 262144)):
                self.assert_one_read_and_one_write(rows, length, type)
        self.assert_one_read_and_one_write(133, 50257, "bf16")
        self.assert_one_read_and_one_write(67, 262144, "f16")

    def test_softmax_at_random_shapes(self):
        rng = np.random.default_rng(0)
        for exponent in np.arange(2, 18.1, 0.5):
            length = int(2**exponent) - int(rng.integers(0, 3))
            rows = int(2 ** rng.uniform(0, min(21 - exponent, 14)))
            self.assert_one_read_and_one_write(rows, length, rng.choice(list(SIZES)))

    def test_softmax_of_views(self):
        self.assert_one_read_and_one_write(3, 50257, "bf16", "--place=arg1:pad=47")
        self.assert_one_read_and_one_write(3, 50257, "f32", "--place=arg1:offset=1")
        self.assert_one_read_and_one_write(3, 262143, "f16", "--batch-invariant")

    def test_logits_are_read_once_where_no_row_is_written(self):
        for name in ("logsumexp", "cross_entropy", "softmax_topk"):
            for device, rows, length in (
                (SM_90, 1, 128256),
                (SM_90, 2, 1048589),
                (SM_90, 540, 9001),
                (SM_80, 3, 50257),
            ):
                with self.subTest(name, chip=device.name, rows=rows, length=length):
                    labels = [f"{rows}xi64=7"] if name == "cross_entropy" else []
                    inputs = [f"{rows}x{length}xf32=random", *labels]
                    options = [*device.options, "--check"]
                    stats = run(EXAMPLES / f"{name}.mlir", inputs, *options, results=0).stats
                    moved = stats["global_bytes_read"] + stats["global_bytes_written"]
                    self.assert_near(moved, rows * length * 4)


if __name__ == "__main__":
    unittest.main()
