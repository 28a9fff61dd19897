"""Compares a traced function with the function itself, on the same values in f64."""

import numpy as np
import softmax_mlir as sm
import torch
from support import to_f64

TOLERANCES = {"float64": 1e-12, "float32": 2e-5, "float16": 2**-10, "bfloat16": 2**-7}


def dtype_name(array):
    return str(array.dtype).removeprefix("torch.")


def widen(value):
    if not hasattr(value, "dtype") or dtype_name(value) not in TOLERANCES:
        return value
    return value.double() if isinstance(value, torch.Tensor) else value.astype(np.float64)


def as_list(results):
    return list(results) if isinstance(results, (tuple, list)) else [results]


def check(function, *arguments, jitted=None):
    """The types and shapes must be the library's, and the values those of f64."""
    actual = as_list((jitted or sm.jit(function))(*arguments))
    with np.errstate(all="ignore"):
        typed = as_list(function(*arguments))
        exact = as_list(function(*map(widen, arguments)))
    assert len(actual) == len(typed)
    for ours, theirs, expected in zip(actual, typed, exact):
        assert isinstance(ours, torch.Tensor) == isinstance(theirs, torch.Tensor)
        assert (dtype_name(ours), ours.shape) == (dtype_name(theirs), theirs.shape)
        expected, tolerance = to_f64(expected), TOLERANCES.get(dtype_name(ours), 0)
        if any(dtype_name(a) == "float32" for a in arguments if hasattr(a, "dtype")) and tolerance:
            tolerance = max(tolerance, TOLERANCES["float32"])
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(to_f64(ours), expected, rtol=0, atol=tolerance * scale)
