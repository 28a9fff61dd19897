"""Attention's derived gradient, against PyTorch's of the whole matrix of scores in f64."""

import math
import os

import numpy as np
import pytest
import softmax_mlir as sm
import torch
from drawn_attention import compare, compile_with, dense, draw_call
from support import run_python

SEEDS = range(*map(int, os.environ.get("SOFTMAX_TEST_SEEDS", "0:10").split(":")))
# Queries, keys and depths.
SIZES = {
    "cpu": ([1, 5, 13, 70, 200, 400], [2, 63, 65, 300, 1100], [3, 32, 64, 80, 128]),
    "cuda-sim": ([1, 3, 9], [2, 35, 70], [8, 20, 32]),
}


def assert_near(actual, expected, dtype, name):
    """Small gradients of a sum still have the rounding errors of its terms."""
    finite = expected[expected.isfinite()].abs()
    largest = max(float(finite.max()) if finite.numel() else 0, 1)
    bound = {torch.float64: 1e-12, torch.float32: 2e-5}.get(dtype, 2e-5 + torch.finfo(dtype).eps)
    torch.testing.assert_close(
        actual.double(), expected, rtol=0, atol=bound * largest, msg=lambda text: f"{name}: {text}"
    )


@pytest.mark.parametrize("target", SIZES)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_call(seed, target, monkeypatch):
    compile_with(monkeypatch, target)
    rng = np.random.default_rng(seed)
    dtype = [torch.float32, torch.bfloat16, torch.float32, torch.float64, torch.float32][seed % 5]
    for name, actual, wanted in compare(rng, *draw_call(rng, *SIZES[target]), dtype):
        assert_near(actual, wanted, dtype, name)


def test_a_key_that_is_seen_passes_its_nan_on():
    q, k, v = (torch.randn(1, 1, 20, 16) for _ in range(3))
    k[0, 0, 12, 3] = math.nan
    (dq,) = torch.autograd.grad(sm.attention(q.requires_grad_(), k, v, causal=True).sum(), q)
    assert dq[0, 0].isnan().all(-1).tolist() == [False] * 12 + [True] * 8
    assert dq[0, 0, :12].isfinite().all()


@pytest.mark.parametrize("empty", [0, 2, 3], ids=["batch", "queries", "keys"])
def test_nothing_to_attend(empty):
    batch, heads, queries, keys = (0 if n == empty else 2 for n in range(4))
    q, k, v = (torch.ones(batch, heads, n, 4, requires_grad=True) for n in (queries, keys, keys))
    for tensor, gradient in zip(
        (q, k, v), torch.autograd.grad(sm.attention(q, k, v).sum(), (q, k, v))
    ):
        assert torch.equal(gradient, torch.zeros_like(tensor))


MEMORY = """
import re, softmax_mlir as sm, torch

def differentiate(q, k, v, cotangent):
    return torch.autograd.grad(sm.attention(q, k, v, causal=True), (q, k, v), cotangent)

def read_mib(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024

tensors = [torch.randn(1, 1, 16384, 64, requires_grad=n < 3) for n in range(4)]
differentiate(*tensors)
open("/proc/self/clear_refs", "w").write("5")
before = read_mib("VmRSS")
differentiate(*tensors)
print(read_mib("VmHWM") - before)
"""


def test_no_matrix_of_scores_is_stored():
    """It would take 1,024 MiB. The output and the three gradients take 16."""
    grown = float(run_python("-c", MEMORY, MALLOC_MMAP_THRESHOLD_="65536"))
    assert 12 <= grown < 16 + 32


def test_a_second_derivative_with_grouped_heads_and_sinks():
    shapes = (1, 2, 9, 8), (1, 1, 11, 8), (1, 1, 11, 8), (2,)
    q, k, v, sinks = leaves = [torch.randn(s).double().requires_grad_() for s in shapes]

    def differentiate_twice(o):
        first = torch.autograd.grad((o * o).sum(), leaves, create_graph=True)
        return torch.autograd.grad(sum((each * each).sum() for each in first), leaves)

    ours = differentiate_twice(sm.attention(q, k, v, sinks=sinks))
    torch.testing.assert_close(ours, differentiate_twice(dense(q, k, v, sinks)[0]))


def test_the_backward_pass_sees_the_scores_that_the_max_saw():
    """With one query too. A score that came out larger would have a probability far over 1."""
    q, k, v = (torch.randn(1, 4, n, 64) * 1e4 for n in (1, 300, 300))
    (dv,) = torch.autograd.grad(sm.attention(q, k, v.requires_grad_()).sum(), v)
    torch.testing.assert_close(dv.sum(2), torch.ones(1, 4, 64))
