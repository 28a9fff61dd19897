"""Autograd, the custom ops and torch.compile."""

import numpy as np
import pytest
import reference
import softmax_mlir as sm
import softmax_mlir.torch as smt
import torch
import torch.nn.functional as F
from support import example, normal, to_f64
from torch._subclasses import FakeTensorMode
from torch.autograd import gradcheck, gradgradcheck
from torch.fx.experimental.proxy_tensor import make_fx

LABELS = torch.tensor([1, -100, 6])
MASK = torch.tensor([True, False, True, True, True, False, True])


def leaf(*shape, dtype=torch.float64, seed=0):
    return torch.tensor(normal(*shape, scale=1, seed=seed), dtype=dtype, requires_grad=True)


# Ours, given the module that provides it, and PyTorch's.
CASES = {
    "softmax": (lambda m, x: m.softmax(x), lambda x: x.softmax(-1)),
    "softmax_axis": (lambda m, x: m.softmax(x, 0), lambda x: x.softmax(0)),
    "options": (
        lambda m, x: m.softmax(x, temperature=0.5, softcap=3.0, mask=MASK),
        lambda x: (3 * torch.tanh(x / 1.5)).masked_fill(~MASK, -torch.inf).softmax(-1),
    ),
    "log_softmax": (lambda m, x: m.log_softmax(x), lambda x: x.log_softmax(-1)),
    "logsumexp": (lambda m, x: m.logsumexp(x), lambda x: x.logsumexp(-1)),
    "topk": (lambda m, x: m.softmax_topk(x, 2)[0], lambda x: x.softmax(-1).topk(2)[0]),
    "cross_entropy": (
        lambda m, x: m.cross_entropy(x, LABELS),
        lambda x: F.cross_entropy(x, LABELS, reduction="none"),
    ),
}


def value_and_gradient(function, x):
    y = function(x)
    weights = torch.tensor(normal(*y.shape, scale=1, seed=1)).to(y.dtype)
    return to_f64(y), to_f64(torch.autograd.grad(y, x, weights)[0])


def assert_same(ours, theirs):
    actual = value_and_gradient(ours, leaf(3, 7, dtype=torch.float32))
    for got, expected in zip(actual, value_and_gradient(theirs, leaf(3, 7))):
        reference.assert_near(got, expected)


@pytest.mark.parametrize("case", CASES)
def test_gradcheck(case):
    assert gradcheck(lambda x: CASES[case][0](smt, x), leaf(3, 7))


@pytest.mark.parametrize("case", CASES)
def test_the_plain_functions_keep_gradients(case):
    ours, theirs = CASES[case]
    assert_same(lambda x: ours(sm, x), theirs)


def test_gradients_of_temperature_and_mask():
    def function(x, t, mask):
        return sm.softmax(x, temperature=t.exp(), mask=mask)

    assert gradcheck(function, (leaf(3, 7), leaf(3, seed=1), leaf(7, seed=2)))
    assert sm.softmax(leaf(3, 7), mask=MASK.numpy()).requires_grad
    assert sm.softmax(leaf(3, 7).detach(), mask=leaf(7)).requires_grad


def test_a_masked_row_has_a_zero_gradient():
    x = leaf(2, 7)
    y = smt.softmax(x, mask=torch.tensor([[True], [False]]), zero_masked_rows=True)
    y.square().sum().backward()
    assert x.grad[0].all() and not x.grad[1].any()


@pytest.mark.parametrize("incoming", [1.0, np.nan])
def test_logsumexp_of_a_masked_row_has_a_zero_gradient(incoming):
    x = torch.tensor([[-np.inf] * 3, [0, -np.inf, 0]], requires_grad=True)
    sm.logsumexp(x).backward(torch.tensor([incoming, 1]))
    assert x.grad.tolist() == [[0, 0, 0], [0.5, 0, 0.5]]


def test_a_huge_softcap_has_a_gradient():
    x = leaf(3, 5, dtype=torch.float32)
    ours = value_and_gradient(lambda x: 100 * sm.softmax(x, softcap=1e38), x)
    theirs = value_and_gradient(lambda x: 100 * x.double().softmax(-1), x)
    for actual, expected in zip(ours, theirs):
        reference.assert_near(to_f64(actual), to_f64(expected))


def test_a_tensor_of_temperatures_under_transforms():
    def ours(x, temperature):
        return smt.softmax(x, temperature=temperature)

    x, t = leaf(4, 3, 7).detach(), leaf(4, 3, seed=1).detach().exp()
    expected = (x / t[..., None]).softmax(-1)
    torch.testing.assert_close(torch.vmap(ours)(x, t), expected)
    with pytest.raises(ValueError, match="temperature must be positive"):
        torch.vmap(ours)(x, -t)
    for mode in ("real", "fake", "symbolic"):
        traced = make_fx(ours, tracing_mode=mode)(2 * x, 3 * t)
        torch.testing.assert_close(traced(x, t), expected)
    with FakeTensorMode():
        assert ours(torch.empty(3, 7), torch.empty(3)).shape == (3, 7)


def test_a_negative_temperature_is_refused_or_nan():
    x, temperature = leaf(2, 5), torch.tensor([1.0, -1.0], dtype=torch.bfloat16)
    for logits in (x, x.detach()):
        with pytest.raises(ValueError, match="temperature must be positive"):
            sm.softmax(logits, temperature=temperature)
    compiled = torch.compile(smt.softmax, backend="aot_eager", fullgraph=True)
    assert compiled(x, temperature=temperature).isnan().all(-1).tolist() == [False, True]


@pytest.mark.parametrize("needs_grad", [False, True])
def test_a_loss_is_f32_under_autocast(needs_grad):
    x = leaf(4, 300, dtype=torch.float32).detach().bfloat16().requires_grad_(needs_grad)
    labels = torch.tensor([0, 7, 299, -100])
    compiled = torch.compile(smt.cross_entropy, backend="aot_eager", fullgraph=True)
    with torch.autocast("cpu"):
        expected = F.cross_entropy(x.float(), labels, reduction="none")
        for function in (sm.cross_entropy, smt.cross_entropy, compiled):
            torch.testing.assert_close(function(x, labels), expected)
        assert sm.cross_entropy(x, labels, dtype=torch.bfloat16).dtype == torch.bfloat16
        assert sm.cross_entropy(x.double(), labels).dtype == torch.float64
    assert sm.cross_entropy(x, labels).dtype == torch.bfloat16


def test_bf16_in_and_f32_out():
    x, wide = leaf(3, 7, dtype=torch.bfloat16), leaf(3, 7).bfloat16().double()
    gradient = value_and_gradient(lambda x: sm.softmax(x, dtype="float32"), x)[1]
    expected = value_and_gradient(lambda x: x.softmax(-1), wide)[1]
    reference.assert_near(gradient, expected, element="bf16")


def test_calls_with_no_gradient_refuse_to_lose_one():
    x, q = leaf(3, 7, dtype=torch.float32), leaf(1, 1, 2, 4)
    for call in (
        lambda: sm.softmax(x, out=torch.empty(3, 7)),
        lambda: sm.softmax(x.detach(), out=x),
        lambda: sm.compile(example("logsumexp"))(x, out=torch.empty(3)),
        lambda: sm.cross_entropy_grad(x, LABELS),
        lambda: sm.attention(q.detach(), q.detach(), q, out=torch.empty_like(q)),
    ):
        with pytest.raises(sm.GradientError, match="requires grad"):
            call()
        with torch.no_grad():
            call()


@pytest.mark.parametrize("case", CASES)
def test_a_second_derivative(case):
    assert gradgradcheck(lambda x: CASES[case][0](sm, x), leaf(3, 7))


def test_the_ops_that_start_from_a_result():
    x, grad = leaf(3, 7), leaf(3, 7, seed=1).detach()
    for name in ("softmax", "log_softmax"):
        y = getattr(x, name)(-1)
        ours = getattr(torch.ops.softmax_mlir, f"{name}_backward")(y.detach(), 1, x.dtype, grad)
        torch.testing.assert_close(ours, torch.autograd.grad(y, x, grad)[0])


def test_autograd_notices_a_write_in_place():
    saved = torch.randn(3, 7)
    product = leaf(3, 7) * saved
    sm.softmax(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.sum().backward()
    with torch.inference_mode():
        x = torch.zeros(1, 4)
        assert sm.softmax(x, out=x).tolist() == [[0.25] * 4]


def test_the_gradient_may_overwrite_the_logits():
    x, wide = leaf(3, 7, dtype=torch.float32), leaf(3, 7)
    logits = x * 2
    loss = smt.cross_entropy(logits, LABELS, overwrite_logits=True).sum()
    loss.backward(retain_graph=True)
    F.cross_entropy(wide * 2, LABELS, reduction="sum").backward()
    reference.assert_near(to_f64(x.grad), to_f64(wide.grad))
    assert torch.equal(logits * 2, x.grad)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


F32 = torch.float32


@pytest.mark.parametrize(
    ("op", "arguments"),
    [
        ("softmax", (1, F32, False)),
        ("log_softmax", (1, F32)),
        ("logsumexp", (1, F32)),
        ("softmax_topk", (1, F32, 2)),
        ("cross_entropy", (1, F32, LABELS, -100, False)),
        ("gradient", (1, torch.ones(3, 2), "softmax_topk")),
        ("softmax_backward", (1, F32, torch.ones(3, 7))),
        ("log_softmax_backward", (1, F32, torch.ones(3, 7))),
        ("logsumexp_backward", (1, torch.ones(3))),
        ("cross_entropy_backward", (1, LABELS, -100, torch.ones(3))),
    ],
)
def test_opcheck(op, arguments):
    x = torch.tensor(normal(7, 3)).T.requires_grad_(not op.endswith(("backward", "gradient")))
    torch.library.opcheck(getattr(torch.ops.softmax_mlir, op), (x, *arguments))


def test_torch_compile_in_one_graph_with_dynamic_sizes():
    def ours(x):
        losses = smt.cross_entropy(x + 1, LABELS, overwrite_logits=True)
        return losses + sum(case(smt, x).square().sum() for case, _ in CASES.values())

    def theirs(x):
        losses = CASES["cross_entropy"][1](x + 1)
        return losses + sum(case(x).square().sum() for _, case in CASES.values())

    assert_same(torch.compile(ours, fullgraph=True, dynamic=True, backend="aot_eager"), theirs)


def test_inductor():
    """Our ops alone, so that it has no C++ of its own to compile, which takes a minute."""

    def ours(x):
        return smt.cross_entropy(smt.log_softmax(smt.softmax(x), 0), LABELS)

    def theirs(x):
        return F.cross_entropy(x.softmax(-1).log_softmax(0), LABELS, reduction="none")

    assert_same(torch.compile(ours, fullgraph=True, options={"cpp.vec_isa_ok": False}), theirs)


def test_the_plain_functions_are_right_under_torch_compile():
    ours = torch.compile(lambda x: sm.softmax(x * 2), backend="aot_eager")
    assert_same(ours, lambda x: (x * 2).softmax(-1))
