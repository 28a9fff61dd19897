"""Attention's derived gradient, against PyTorch's of the whole matrix of scores in f64."""

import math
import os

import numpy as np
import pytest
import softmax_mlir as sm
import torch
from softmax_mlir import _attention
from support import run_python

SEEDS = range(*map(int, os.environ.get("SOFTMAX_TEST_SEEDS", "0:10").split(":")))


def dense_scores(q, k, causal=False, mask=None, offset=0, window=None, softcap=None, **_):
    scores = q @ k.repeat_interleave(q.shape[1] // k.shape[1], 1).mT / math.sqrt(q.shape[3])
    if softcap:
        scores = softcap * torch.tanh(scores / softcap)
    if mask is not None:
        scores = scores.where(mask, -math.inf) if mask.dtype == torch.bool else scores + mask
    ahead = torch.arange(k.shape[2]) - torch.arange(q.shape[2])[:, None] - offset
    hidden = (causal & (ahead > 0)) | (ahead.abs() >= (window or math.inf))
    return scores.masked_fill(hidden, -math.inf)


def dense(q, k, v, sinks=None, **options):
    scores = dense_scores(q, k, **options)
    if sinks is not None:
        scores = torch.cat([scores, sinks[:, None, None].expand(*q.shape[:3], 1)], -1)
    blind = scores.isneginf().all(-1, keepdim=True)
    scores = scores.masked_fill(blind, 0)
    p = scores.softmax(-1).masked_fill(blind, 0)[..., : k.shape[2]]
    lse = scores.logsumexp(-1).masked_fill(blind[..., 0], -math.inf)
    return p @ v.repeat_interleave(q.shape[1] // v.shape[1], 1), lse


def draw_call(rng, is_small):
    """The tensors that can have gradients, and the other options."""

    def normal(*shape):
        return torch.tensor(rng.standard_normal(shape))

    def heads_of(count, length, depth):
        if rng.random() < 0.5:
            return normal(batch, length, count, depth).transpose(1, 2)
        return normal(batch, count, length, depth)

    batch, key_heads, group = rng.integers(1, 3, 3).tolist()
    heads = key_heads * group
    queries = int(rng.choice([1, 3, 9] if is_small else [1, 5, 13, 70, 200, 400]))
    keys = int(rng.choice([2, 35, 70] if is_small else [2, 63, 65, 300, 1100]))
    depth = int(rng.choice([8, 20, 32] if is_small else [3, 32, 64, 80, 128]))
    width = depth if rng.random() < 0.6 else int(rng.integers(1, 40))
    tensors = {
        "q": heads_of(heads, queries, depth),
        "k": heads_of(key_heads, keys, depth),
        "v": heads_of(key_heads, keys, width),
    }
    options = {"causal": rng.random() < 0.5, "offset": int(rng.integers(-2, keys))}
    for name, value in (("window", int(rng.integers(1, 100))), ("softcap", 2.0)):
        if rng.random() < 0.3:
            options[name] = value
    if rng.random() < 0.4:
        tensors["sinks"] = normal(heads)
    if rng.random() < 0.7:
        shape = [n if rng.random() < 0.6 else 1 for n in (batch, heads, queries)]
        # Stretches of hidden keys, so that some blocks are hidden whole.
        seen = normal(*shape, keys) > -1
        seen &= torch.arange(keys) // int(rng.choice([1, 150])) % 2 == 0
        if rng.random() < 0.4:
            options["mask"] = seen
        else:
            tensors["mask"] = normal(*seen.shape).masked_fill(~seen, -math.inf)
    return tensors, options


def assert_near(actual, expected, dtype, name):
    """Small gradients of a sum still have the rounding errors of its terms."""
    finite = expected[expected.isfinite()].abs()
    largest = max(float(finite.max()) if finite.numel() else 0, 1)
    bound = {torch.float64: 1e-12, torch.float32: 2e-5}.get(dtype, 2e-5 + torch.finfo(dtype).eps)
    torch.testing.assert_close(
        actual.double(), expected, rtol=0, atol=bound * largest, msg=lambda text: f"{name}: {text}"
    )


@pytest.fixture(params=["cpu", "cuda-sim"])
def target(request, monkeypatch):
    def kernel_for(program, *types):
        return sm.compile(program(*types), request.param)

    monkeypatch.setattr(_attention, "kernel_for", kernel_for)
    monkeypatch.setattr(_attention, "_RECENT", {})
    return request.param


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_call(seed, target):
    """Each key that no query sees holds NaN or inf."""
    rng = np.random.default_rng(seed)
    dtype = [torch.float32, torch.bfloat16, torch.float32, torch.float64, torch.float32][seed % 5]
    tensors, options = draw_call(rng, target != "cpu")
    own = {name: tensor.to(dtype).clone() for name, tensor in tensors.items()}
    twins = {name: tensor.double().clone() for name, tensor in own.items()}
    scores = dense_scores(**twins, **options)
    unseen = scores.isneginf().all(2).unflatten(1, (own["k"].shape[1], -1)).all(2)
    own["k"][unseen], own["v"][unseen] = rng.choice([math.nan, math.inf], 2)
    names = [name for name in tensors if rng.random() < 0.8] or ["k"]
    for name in names:
        own[name].requires_grad_(), twins[name].requires_grad_()

    count = int(rng.integers(1, 3))
    results = sm.attention(**own, **options, return_lse=count == 2)
    results, expected = results if count == 2 else [results], dense(**twins, **options)[:count]
    weights = [torch.tensor(rng.standard_normal(each.shape)).to(each.dtype) for each in results]
    ours = torch.autograd.grad(results, [own[name] for name in names], weights)
    theirs = torch.autograd.grad(
        [each for each in expected if each.requires_grad],
        [twins[name] for name in names],
        [weight.double() for weight, each in zip(weights, expected) if each.requires_grad],
    )
    for name, actual, wanted in zip(["o", "lse"], results, expected):
        assert_near(actual.detach(), wanted.detach(), dtype, name)
    for name, actual, wanted in zip(names, ours, theirs):
        assert_near(actual, wanted, dtype, name)
        if name in ("k", "v"):
            assert not actual[unseen].any()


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
