# RUN: %python %s
"""What torch-mlir, JAX and mlir-opt really emit, against the results of PyTorch and JAX."""

import unittest
from pathlib import Path

import numpy as np
from harness import TARGETS, refusal, run
from reference import assert_within, last_place

INPUTS = Path(__file__).parent / "Inputs"

# The sweeps of each kernel. A program that is not listed is one kernel of two sweeps.
SWEEPS = {
    # It multiplies each log-probability by a one-hot row, and 0 * -inf is NaN.
    "jax/cross_entropy": [2],
    "attention": [1],
    "cross_entropy": [1],
    "logsumexp": [1],
    "sdpa": [1],
    "classifier": [1, 2],
    "mean_loss": [1, 1],
    # Norm, QKV, attention, projection, norm, and the two products of the MLP.
    "block": [3, 1, 1, 1, 3, 1, 1],
}


def load(path):
    arrays = np.load(path.with_suffix(".npz"))
    return [[arrays[k] for k in sorted(arrays) if k.startswith(of)] for of in ("input", "result")]


def get_bound(path, expected):
    """The frameworks round too, and in 16 bits JAX does so after every op."""
    element = path.stem.split("_")[1] if "f16" in path.stem else "f32"
    if element == "f32":
        floor = 0 if is_probability(expected) else min(abs(expected).max(), 1)
        return 4e-6 * np.maximum(abs(expected), floor)
    if path.stem.startswith("attention"):
        return 4 * last_place(abs(expected).max(), element)
    return (12 if path.parent.name == "jax" else 1) * last_place(expected, element)


def is_probability(values):
    return ((values >= 0) & (values <= 1)).all()


def make_test(path, target):
    def test(self):
        inputs, expected = load(path)
        # The front ends make a signless i8 of an unsigned one.
        inputs = [each.view(np.int8) if each.dtype == np.uint8 else each for each in inputs]
        check = ["--check"] if target == "cpu" else []
        done = run(path, inputs, f"--target={target}", *check, results=len(expected))
        for actual, wanted in zip(done.outputs, map(np.float64, expected)):
            assert_within(actual, np.asarray(wanted), get_bound(path, np.asarray(wanted)))
        full_name = f"/{path.parent.name}/{path.stem}"
        sweeps = next((each for name, each in SWEEPS.items() if f"/{name}" in full_name), [2])
        self.assertEqual([kernel["sweeps"] for kernel in done.stats["kernels"]], sweeps)
        if target == "cuda-sim" and len(sweeps) == 1 and "16" not in path.stem:
            # A temporary or a copy would be written too.
            self.assertEqual(done.stats["global_bytes_written"], sum(e.nbytes for e in expected))

    return test


class Frameworks(unittest.TestCase):
    def test_failed_assertion_names_the_sizes(self):
        inputs = ["5x37xf32=random", "36xf32=0"]
        message = refusal(INPUTS / "torch/additive_mask_dynamic.mlir", inputs)
        self.assertIn("mismatched size for broadcast (37 and 36)", message)

    def test_label_out_of_range_gives_nan(self):
        path = INPUTS / "torch/cross_entropy_dynamic.mlir"
        done = run(path, ["3x4xf32=0", "3xi64=4,1,-7"], "--check", "--place=args:tight")
        assert_within(done.outputs[0], np.array([np.nan, np.log(4), np.nan]), 1e-6)

    def test_size_of_one_is_broadcast_when_the_program_runs(self):
        path = INPUTS / "torch/attention_dynamic.mlir"
        q, k, v = load(path)[0]
        (shared,) = run(path, [q, k[:1], v], "--check").outputs
        (repeated,) = run(path, [q, k[[0, 0]], v]).outputs
        assert_within(shared, repeated, 1e-6)


for path in sorted(INPUTS.glob("*/*.mlir")):
    for target in TARGETS:
        name = f"test_{path.parent.name}_{path.stem}_{target}".replace("-", "_")
        setattr(Frameworks, name, make_test(path, target))

if __name__ == "__main__":
    unittest.main()
