"""What the tests share. Expected values come from test/Integration/reference.py, in f64."""

import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import reference

ROOT = Path(__file__).parents[2]
DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def example(name):
    return (ROOT / "examples" / f"{name}.mlir").read_text()


def normal(*shape, element="f32", scale=3, seed=0):
    return (scale * np.random.default_rng(seed).standard_normal(shape)).astype(DTYPES[element])


def to_f64(array):
    if hasattr(array, "detach"):
        return array.detach().double().cpu().numpy()
    return np.asarray(array).astype(np.float64)


def check(op, actual, scores, axis=-1, element="f32"):
    """`actual` is `op` of `scores` within the numerical contract."""
    reference.assert_within(to_f64(actual), *reference.expect(op, to_f64(scores), axis, element))


def run_python(*arguments, **variables):
    """Runs a fresh interpreter that must succeed, and gives what it printed."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **variables}
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=600, env=environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
