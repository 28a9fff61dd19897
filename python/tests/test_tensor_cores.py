"""Attention in f16 and bf16 with its gradient, on the simulator's tensor cores."""

import ctypes
import itertools
import os
from pathlib import Path

import numpy as np
import pytest
import softmax_mlir as sm
import torch
from drawn_attention import compare, compile_with, dense, draw_call

SEEDS = range(*map(int, os.environ.get("SOFTMAX_TEST_SEEDS", "0:8").split(":")))
DTYPES = [torch.float16, torch.bfloat16]


def count_matrix_instructions():
    read = ctypes.CDLL(Path(sm._native.__file__).parent / "lib/libsoftmax-cuda-sim.so")
    read, count = read.cudaSimReadCounter, ctypes.c_uint64()
    read.restype = ctypes.c_char_p
    for index in itertools.count():
        if read(index, ctypes.byref(count)).decode() == "instructions.matrix":
            return count.value


def assert_near(actual, expected, name, rounding=0, least=0):
    """The bound of f32, and one unit in the last place of the result's type."""
    finite = expected[expected.isfinite()].abs()
    largest = max(float(finite.max()) if finite.numel() else 0, least)
    info = torch.finfo(actual.dtype)
    torch.testing.assert_close(
        actual.double(),
        expected,
        rtol=info.eps,
        atol=(2e-5 + rounding) * largest + info.eps * info.tiny,
        msg=lambda text: f"{name}: {text}",
    )


@pytest.fixture(autouse=True)
def simulated(monkeypatch):
    compile_with(monkeypatch, "cuda-sim")


def differentiate(function, tensors, cotangent):
    leaves = [each.clone().requires_grad_() for each in tensors]
    return torch.autograd.grad(function(*leaves), leaves, cotangent)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_call(seed):
    rng, dtype, rounds = np.random.default_rng(seed), DTYPES[seed % 2], seed % 4 > 1
    sizes = [1, 4, 16, 70, 150], [2, 64, 129, 300], [24, 32, 64, 80, 96, 128, 256]
    tensors, options = draw_call(rng, *sizes)
    before = count_matrix_instructions()
    found = compare(rng, tensors, options | {"round_probabilities": rounds}, dtype)
    assert count_matrix_instructions() > before
    for name, actual, wanted in found:
        # Small gradients of a sum still have the rounding errors of its terms.
        assert_near(actual, wanted, name, rounds * torch.finfo(dtype).eps, least=1)


@pytest.mark.parametrize("name", "qkv")
def test_each_gradient_uses_them_and_has_the_same_bits_every_time(name):
    tensors = {each: torch.randn(1, 2, 90, 64).bfloat16() for each in "qkv"}
    leaf = tensors[name].requires_grad_()
    o = sm.attention(**tensors, causal=True)
    before = count_matrix_instructions()
    first, second = (torch.autograd.grad(o, leaf, o.detach(), retain_graph=True) for _ in range(2))
    # Each computes at least the visible scores and one product, at 2,048 terms an instruction.
    assert count_matrix_instructions() - before >= 2 * 2 * (90 * 90 * 64) // 2048
    assert torch.equal(*first, *second)


@pytest.mark.parametrize("scale", [2.0**-12, 2.0**11])
def test_gradients_beyond_the_range_of_f16(scale):
    """The cotangents of the scores would underflow or overflow in it."""
    q, k, v, cotangent = (torch.randn(1, 1, n, 32).half() for n in (40, 200, 200, 40))
    tensors, cotangent = (q, k * 2.0**-6, v * 64), cotangent * scale
    ours = differentiate(sm.attention, tensors, cotangent)
    wide = [each.double() for each in tensors]
    theirs = differentiate(lambda *each: dense(*each)[0], wide, cotangent.double())
    for name, actual, wanted in zip("qkv", ours, theirs):
        fits = wanted.abs() < 60000
        assert_near(actual[fits], wanted[fits], name)


@pytest.mark.parametrize("rounds", [False, True])
@pytest.mark.parametrize("dtype", DTYPES)
def test_large_scores(dtype, rounds):
    """Each query has one key that matters, in either direction."""
    q, k, v = (torch.randn(1, 2, n, 64).to(dtype) for n in (20, 300, 300))
    q, k = q * 3000, k * 3000
    o = sm.attention(q, k, v.requires_grad_(), round_probabilities=rounds)
    assert_near(o.detach(), dense(q.double(), k.double(), v.detach().double())[0], "o")
    (dv,) = torch.autograd.grad(o.sum(), v)
    assert torch.equal(dv.double().sum(2), torch.full((1, 2, 64), 20.0).double())
