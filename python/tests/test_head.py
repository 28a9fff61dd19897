"""The last product fused into the loss, against the two apart in f64."""

import loss_cases
import pytest
import reference
import softmax_mlir as sm
import softmax_mlir.torch as smt
import torch
import torch.nn.functional as F
from loss_cases import CASES, compare, evaluate
from support import normal, to_f64
from torch.profiler import profile

CLASSES, DEPTH = 301, 16


def draw(rows=(3, 5), dtype=torch.float32):
    t = loss_cases.draw(rows, CLASSES, dtype)
    t["x"] = torch.tensor(normal(*rows, DEPTH, scale=1)).to(dtype)
    t["w"] = torch.tensor(normal(CLASSES, DEPTH, scale=0.3, seed=1)).to(dtype)
    t["b"] = t["bias"].flip(0)
    return t


def pair(second="labels", chunk_rows=4, has_bias=True, head=smt.linear_cross_entropy, **options):
    """Ours and PyTorch's."""

    def resolve(t):
        return {k: t.get(v, v) if isinstance(v, str) else v for k, v in options.items()}

    def ours(t):
        named, bias = resolve(t), t["b"] if has_bias else None
        named["class_weight"] = named.pop("weight", None)
        return head(t["x"], t["w"], t[second], bias, chunk_rows=chunk_rows, **named)

    def theirs(t):
        logits = F.linear(t["x"], t["w"], t["b"] if has_bias else None)
        return loss_cases.cross_entropy(logits, t[second], **resolve(t))

    return ours, theirs


@pytest.mark.parametrize("case", [n for n, c in CASES.items() if c[0] is loss_cases.cross_entropy])
def test_each_option(case):
    _, second, options = CASES[case]
    compare(*pair(second, **options), draw())


@pytest.mark.parametrize("reduction", ["none", "mean"])
@pytest.mark.parametrize("rows", [(), (1,), (7,), (3, 5)])
@pytest.mark.parametrize("chunk_rows", [1, 3, 11, None])
def test_any_chunks(chunk_rows, rows, reduction):
    compare(*pair(chunk_rows=chunk_rows, has_bias=False, reduction=reduction), draw(rows))


def test_a_mask_and_a_temperature_that_are_broadcast():
    t = draw()
    t["bias"], t["heats"] = t["y"][:, :1], t["heats"][:1]
    compare(*pair(mask="bias", temperature="heats", reduction="sum"), t)


@pytest.mark.parametrize("reduction", ["none", "sum"])
def test_no_rows(reduction):
    found = evaluate(pair(reduction=reduction)[0], draw((0,)))
    assert not any(each.any() for each in found.values())
    assert found["gradient of w"].shape == (CLASSES, DEPTH)


@pytest.mark.parametrize(
    ("options", "products"), [({"reduction": "mean"}, 3), ({}, 5), ({"recompute": True}, 4)]
)
def test_products_and_memory(options, products):
    t, ours = draw((64,)), pair(chunk_rows=32, has_bias=False, **options)[0]
    with profile(profile_memory=True) as events:
        evaluate(ours, t)
    assert sum(e.name in ("aten::mm", "aten::addmm_") for e in events.events()) == 2 * products
    assert max(e.self_cpu_memory_usage for e in events.events()) == 32 * CLASSES * 4


def test_rows_that_count_alike_need_no_further_product():
    t, (ours, theirs) = draw((64,)), pair(chunk_rows=32, has_bias=False)
    compare(lambda t: ours(t).mean(), lambda t: theirs(t).mean(), t)
    with profile() as events:
        evaluate(lambda t: ours(t).mean(), t)
    assert sum(e.name in ("aten::mm", "aten::addmm_") for e in events.events()) == 2 * 3


def test_a_mean_of_nothing_is_nan_with_no_gradient():
    t = draw()
    loss, *gradients = evaluate(
        pair(reduction="mean")[0], t | {"labels": t["labels"] * 0 - 100}
    ).values()
    assert loss.isnan() and not any(each.any() for each in gradients)


def test_vmap():
    head = torch.vmap(smt.linear_cross_entropy, (0, None, 0))
    compare(lambda t: head(t["x"], t["w"], t["labels"]), pair(has_bias=False)[1], draw())


def test_a_frozen_weight_needs_the_logits_once():
    def frozen(function):
        return lambda t: function(t | {"w": t["w"].detach()})

    ours, theirs = map(frozen, pair(chunk_rows=15, has_bias=False))
    with profile() as events:
        evaluate(ours, draw())
    assert sum(e.name == "aten::mm" for e in events.events()) == 2
    compare(ours, theirs, draw())


def test_a_second_backward_pass_and_no_second_derivative():
    t = draw()
    w = t["w"].requires_grad_()
    loss = 3 * pair(reduction="mean")[0](t)
    first, second = (torch.autograd.grad(loss, w, retain_graph=True)[0] for _ in range(2))
    torch.testing.assert_close(first, second)
    with pytest.raises(sm.GradientError, match="no second derivative"):
        torch.autograd.grad(loss, w, create_graph=True)


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_autocast_rounds_no_worse_with_many_chunks(reduction):
    t = draw((96,))
    ours, theirs = pair(chunk_rows=1, reduction=reduction)
    exact = evaluate(theirs, t, is_wide=True)
    found, unfused = (evaluate(torch.autocast("cpu")(each), t) for each in (ours, theirs))
    for name, wanted in exact.items():
        assert found[name].dtype == torch.float32
        assert (found[name] - wanted).norm() <= 2 * (unfused[name] - wanted).norm() + 1e-5, name


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_in_one_compiled_graph(reduction):
    head = torch.compile(
        smt.linear_cross_entropy, fullgraph=True, dynamic=True, backend="aot_eager"
    )
    options = {"temperature": 0.7, "weight": "weights", "reduction": reduction, "z_loss": 0.1}
    compare(*pair(head=head, chunk_rows=None, **options), draw())


def test_f16():
    t = draw((64,), torch.float16)
    ours, theirs = pair(reduction="mean", dtype=torch.float32)[0], pair(reduction="mean")[1]
    found, exact = evaluate(ours, t), evaluate(theirs, t, is_wide=True)
    for name in ("gradient of w", "gradient of x"):
        bound = 2.0**-8 * to_f64(exact[name].abs().max())
        reference.assert_within(to_f64(found[name]), to_f64(exact[name]), bound)


def test_wrong_arguments_are_named():
    t = draw()
    x, w, labels = t["x"], t["w"], t["labels"]
    for error, text, arguments, options in (
        (ValueError, r"\(classes, depth\)", (x, w.T, labels), {}),
        (ValueError, "bias has shape", (x, w, labels, t["b"][1:]), {}),
        (TypeError, "one dtype", (x, w.double(), labels), {}),
        (TypeError, "must be a tensor", (x.numpy(), w, labels), {}),
        (ValueError, "labels has shape", (x, w, labels[0]), {}),
        (IndexError, r"at \(0, 0\) is out of range", (x, w, labels + CLASSES), {}),
        (ValueError, "chunk_rows", (x, w, labels), {"chunk_rows": 0}),
        (ValueError, "reduction", (x, w, labels), {"reduction": "all"}),
    ):
        with pytest.raises(error, match=text):
            smt.linear_cross_entropy(*arguments, **options)


def test_a_mean_in_float16_does_not_overflow():
    """The sum over the rows would, before it is divided."""
    x, labels = torch.full((2048, 2), 100.0).half(), torch.zeros(2048, dtype=torch.int64)
    w = torch.zeros(4, 2).half().requires_grad_()
    smt.linear_cross_entropy(x, w, labels, reduction="mean").backward()
    assert w.grad[:, 0].tolist() == [-75, 25, 25, 25]
