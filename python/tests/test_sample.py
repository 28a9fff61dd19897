"""`sm.sample` against sorting in f64."""

import math

import numpy as np
import pytest
import softmax_mlir as sm
import softmax_mlir.torch as smt
import torch
from softmax_mlir import _sample
from sorted_sample import assert_drawn, distribution


@pytest.fixture(params=["cpu", "cuda-sim"])
def target(request, monkeypatch):
    kernels = {}

    def kernel_for(program, *types):
        if types not in kernels:
            kernels[types] = sm.compile(program(*types), request.param)
        return kernels[types]

    monkeypatch.setattr(_sample, "kernel_for", kernel_for)
    return request.param


def draw_rows(rng, length):
    normal = rng.standard_normal(length)
    return np.float32(
        [
            normal,
            normal * 4 + 1e4,
            np.round(normal * 2),
            np.zeros(length),
            np.sort(normal) * 3,
            np.where(np.arange(length) % 11 == 0, normal, -np.inf),
            np.where(normal > -1, normal, np.finfo("f").min) * (length > 1),
            -np.exp(normal * 8),
            -np.log(rng.permutation(length) + 1) * 1.1,
        ]
    )


@pytest.mark.parametrize("length", [1, 7, 300, 4099, 50257])
def test_against_sorting(target, length):
    rng = np.random.default_rng(length)
    x = draw_rows(rng, length)
    for _ in range(12 if target == "cpu" else 2):
        choices = {
            "temperature": [0, 0.25, 1, 1, 3.0],
            "top_k": [0, 0, 1, 50, length // 2, length, length + 5],
            "top_p": [1, 1, 0, 0.3, 0.95, 0.999],
            "min_p": [0, 0, 0, 0.01, 0.3, 1],
        }
        settings = {name: rng.choice(values, len(x)) for name, values in choices.items()}
        uniform = rng.random(len(x), np.float32)
        for n, drawn in enumerate(zip(*sm.sample(x, uniform, **settings))):
            own = {name: values[n] for name, values in settings.items()}
            assert_drawn(x[n], uniform[n], *drawn, **own)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_types_and_views(target, dtype):
    torch.manual_seed(0)
    wide = (3 * torch.randn(2, 1501, 3)).to(dtype)
    for x, axis in ((wide[:, 1:], 1), (wide.mT.contiguous()[..., 3:], -1)):
        uniform = torch.rand(2, 3)
        tokens, log_p = sm.sample(x, uniform, 0.5, 700, 0.9, axis=axis)
        assert tokens.dtype == torch.int64
        assert log_p.dtype == torch.promote_types(dtype, torch.float32)
        for at in np.ndindex(2, 3):
            row, drawn = (
                x.movedim(axis, -1)[at].double().numpy(),
                (int(tokens[at]), float(log_p[at])),
            )
            assert_drawn(row, float(uniform[at]), *drawn, temperature=0.5, top_k=700, top_p=0.9)


def test_ties_go_to_the_lower_index(target):
    x = np.float32(np.arange(3000) % 3 == 1)
    ends = np.float32([0, np.nextafter(1, 0, dtype="f")])
    for settings, count in (({"top_k": 700}, 700), ({"top_k": 1000, "top_p": 0.25}, 250)):
        tokens, log_p = sm.sample(np.stack([x, x]), ends, **settings)
        assert tokens.tolist() == [1, 3 * count - 2]
        np.testing.assert_allclose(log_p, -math.log(count), rtol=1e-6)
    assert [each.item() for each in sm.sample(x, 0.9, temperature=0)] == [1, 0]


def test_rows_with_nothing_to_draw(target):
    x = np.zeros((7, 2000), np.float32)
    x[0, 1999], x[1, 5], x[2], x[3] = np.nan, np.inf, -np.inf, np.nan
    uniform = np.float32([0.5, 0.5, 0.5, 0.5, np.nan, 1.5, 0.50025])
    for settings in ({}, {"temperature": 0}, {"top_k": 9, "top_p": 0.5, "min_p": 0.1}):
        tokens, log_p = sm.sample(x, uniform, **settings)
        assert not tokens[:6].any() and np.isnan(log_p[:6]).all()
        assert_drawn(x[6], uniform[6], tokens[6], log_p[6], **settings)


def test_frequencies():
    rng, draws = np.random.default_rng(0), 200_000
    row, settings = (
        rng.standard_normal(100, np.float32),
        {"temperature": 0.8, "top_k": 60, "top_p": 0.9},
    )
    tokens, _ = sm.sample(np.broadcast_to(row, (draws, 100)), rng.random(draws), **settings)
    counts, expected = np.bincount(tokens, minlength=100), draws * distribution(row, **settings)
    kept = expected > 0
    assert not counts[~kept].any()
    # χ² has a mean of one for each class, and a variance of two.
    chi_squared = ((counts - expected)[kept] ** 2 / expected[kept]).sum()
    assert chi_squared < kept.sum() + 4 * math.sqrt(2 * kept.sum())


def test_settings_compile_nothing_and_a_gpu_shares_a_row(target):
    x = np.zeros((1, 128256), np.float32)
    kernel = _sample.kernel_for(*_sample.sample_call(None, x, 1, 0.5, 1, 0, 1, 0).program)
    first, second = (kernel.stats(x, 0.5, *each) for each in ((1, 0, 1, 0), (0, 50, 0.9, 0.1)))
    assert first["kernels"] == second["kernels"] and len(first["kernels"]) == 1
    assert ("cluster = 16" in first["kernels"][0]["schedule"]) == (target != "cpu")


def test_the_log_probability_has_a_gradient():
    x, t = torch.randn(3, 500, requires_grad=True), torch.tensor([0.5, 1, 2], requires_grad=True)
    tokens, log_p = sm.sample(x, torch.rand(3), t, top_k=20)
    kept = x.masked_fill(x < x.topk(20).values[:, -1:], -1e30) / t[:, None]
    expected = kept.log_softmax(-1).gather(1, tokens[:, None])
    for ours, theirs in zip(
        *(torch.autograd.grad(each.sum(), (x, t)) for each in (log_p, expected))
    ):
        torch.testing.assert_close(ours, theirs)


def test_one_graph_under_torch_compile():
    def step(x, uniform, top_p, k):
        return *smt.sample(x, uniform, 0.8, k, top_p), *smt.softmax_topk(x, 30, temperature=top_p)

    compiled = torch.compile(step, backend="aot_eager", fullgraph=True)
    for length, top_p, k in ((100, 0.9, 7), (300, 0.5, 40), (77, 0.7, 0)):
        arguments = torch.randn(3, length), torch.rand(3), top_p, k
        torch.testing.assert_close(compiled(*arguments), step(*arguments))


@pytest.mark.parametrize(
    ("settings", "error", "text"),
    [
        ({"temperature": -1}, ValueError, "temperature must be from 0"),
        ({"top_k": -1}, ValueError, "top_k must be at least 0"),
        ({"top_k": 2.5}, TypeError, "integer"),
        ({"top_k": None}, TypeError, "top_k must be a number or an array"),
        ({"top_k": np.ones(2)}, TypeError, "signed integers"),
        ({"top_p": np.array([0.5, 95])}, ValueError, "top_p must be from 0 to 1, not 95"),
        ({"min_p": math.nan}, ValueError, "min_p"),
        ({"min_p": np.zeros(3)}, ValueError, "does not broadcast"),
        ({"logits": np.zeros((2, 0))}, ValueError, "no columns"),
    ],
)
def test_refusals(settings, error, text):
    with pytest.raises(error, match=text):
        sm.sample(**{"logits": np.zeros((2, 5)), "uniform": np.zeros(2)} | settings)
