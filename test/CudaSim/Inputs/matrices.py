"""16-bit matrices, and what kernels on tensor cores must make of them."""

import numpy as np
from driver import download, upload

FRACTION_BITS = {"f16": 10, "bf16": 7}


def encode(values, element):
    """The bits of numbers near `values`."""
    if element == "f16":
        return np.asarray(values).astype(np.float16).view(np.uint16)
    return (np.asarray(values).astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


def decode(bits, element):
    with np.errstate(invalid="ignore"):
        if element == "f16":
            return bits.view(np.float16).astype(np.float64)
        return (bits.astype(np.uint32) << 16).view(np.float32).astype(np.float64)


def draw(element, *shapes):
    """Gives the arrays in f64, and their addresses on the device."""
    random = np.random.default_rng(0)
    arrays = [encode(random.standard_normal(shape), element) for shape in shapes]
    return [decode(bits, element) for bits in arrays], [upload(bits) for bits in arrays]


def check_product(run, element, rows, depth, columns):
    """`run` takes the addresses of a, b and the f32 result, all in row-major order."""
    (a, b), pointers = draw(element, (rows, depth), (depth, columns))
    result = upload(np.full((rows, columns), np.nan, np.float32))
    run(*pointers, result)
    error = abs(download(result, (rows, columns), np.float32) - a @ b)
    # Each term, and each partial sum, loses less than a unit in the last place.
    np.testing.assert_array_less(error, depth * 2.0**-23 * (abs(a) @ abs(b)))


def check_attention(run, element, shape, causal):
    """`run` takes the addresses of q, k, v and the result, each (heads, length, depth)."""
    (q, k, v), pointers = draw(element, shape, shape, shape)
    result = upload(encode(np.full(shape, np.nan), element))
    run(*pointers, result)
    p = np.exp(q @ k.swapaxes(1, 2) / np.sqrt(shape[2])) * (np.tri(shape[1]) if causal else 1)
    p /= p.sum(axis=2, keepdims=True)
    error = abs(decode(download(result, shape, np.uint16), element) - p @ v)
    # Probabilities and results are rounded to 16 bits.
    bound = 2.0 ** -FRACTION_BITS[element] * (p @ abs(v) + abs(p @ v))
    np.testing.assert_array_less(error, bound)
