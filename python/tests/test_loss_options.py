"""The losses and their options, against PyTorch's own functions in f64."""

from math import inf, log, nan

import loss_cases as expected
import numpy as np
import pytest
import reference
import softmax_mlir as sm
import softmax_mlir.torch as smt
import torch
import torch.nn.functional as F
from loss_cases import CASES, bind, compare, draw
from softmax_mlir import _arguments
from softmax_mlir._autograd import as_tuple
from support import normal, to_f64
from torch.autograd import gradcheck, gradgradcheck


@pytest.mark.parametrize("case", CASES)
def test_values_and_gradients(case):
    for module in (sm, smt):
        compare(bind(case, module), bind(case), draw())


@pytest.mark.parametrize(("element", "dtype"), [("bf16", torch.bfloat16), ("f16", torch.float16)])
@pytest.mark.parametrize("case", ["everything", "token_logprobs", "kl_div"])
def test_16_bits(case, element, dtype):
    compare(bind(case, sm), bind(case), draw(dtype=dtype), element)


@pytest.mark.parametrize("case", CASES)
def test_numpy_arrays(case):
    tensors = draw()
    ours = bind(case, sm)({name: x.numpy() for name, x in tensors.items()})
    theirs = bind(case, sm)(tensors)
    np.testing.assert_array_equal(ours, theirs)
    assert isinstance(ours[0] if isinstance(ours, tuple) else ours, np.ndarray)


@pytest.mark.parametrize("case", ["mean", "everything", "soft", "token_logprobs_masked", "kl_div"])
def test_under_jit(case):
    function, second, options = CASES[case]

    def traced(x, target, named):
        calls = {"cross_entropy": sm.cross_entropy, "kl_div": sm.kl_div}
        return calls.get(name, sm.token_logprobs)(x, target, **named)

    def ours(tensors):
        named = {key: tensors.get(value, value) for key, value in options.items()}
        return sm.jit(traced)(tensors["x"], tensors[second], named)

    name = function.__name__
    compare(ours, bind(case), draw())


def test_class_weights_have_a_gradient_and_all_have_a_second():
    t = draw((3,), 5, torch.float64)
    x, y, weights = (t[name].requires_grad_() for name in ("x", "y", "weights"))

    def loss(x, weights):
        options = {"weight": weights, "reduction": "mean", **expected.TERMS}
        return sm.cross_entropy(x, t["labels"], **options)

    assert gradcheck(loss, (x, weights)) and gradgradcheck(loss, (x, weights))
    assert gradgradcheck(sm.kl_div, (x, y))
    assert gradgradcheck(lambda x: sm.token_logprobs(x, t["labels"]), x)


@pytest.mark.parametrize("case", ["everything", "soft"])
def test_the_gradient_as_a_function_may_overwrite_the_logits(case):
    t = draw()
    _, second, options = CASES[case]
    options = {key: t.get(value, value) for key, value in options.items()}
    x = t["x"].clone().requires_grad_()
    (0.5 * sm.cross_entropy(x, t[second], **options)).sum().backward()
    sm.cross_entropy_grad(t["x"], t[second], 0.5, out=t["x"], **options)
    reference.assert_near(to_f64(t["x"]), to_f64(x.grad))


def test_overwriting_gives_way_to_another_gradient():
    t = draw()
    for wants_more in (False, True):
        x = t["x"].clone().requires_grad_()
        logits, heats = x.clone(), t["heats"].clone().requires_grad_(wants_more)
        sum(smt.token_logprobs(logits, t["labels"], heats, overwrite_logits=True)).sum().backward()
        assert torch.equal(logits, t["x"] if wants_more else x.grad)


def test_another_axis_out_and_dtype():
    t = draw((2, 4), 5)
    x, y, soft, labels = t["x"].mT, t["y"].mT, t["soft"].mT, t["labels"]
    for target in (labels, soft):
        options = {"weight": t["weights"], "label_smoothing": 0.1, "reduction": "mean"}
        ours = sm.cross_entropy(x, target, axis=1, out=torch.empty(()), **options)
        torch.testing.assert_close(ours, F.cross_entropy(x, target, **options))
    out = torch.empty(2, 4, dtype=torch.float64), torch.empty(2, 4, dtype=torch.float64)
    sm.token_logprobs(x, labels.char(), axis=1, out=out, dtype="float64")
    torch.testing.assert_close(out, expected.token_logprobs(x.mT.double(), labels))
    ours = sm.kl_div(x.bfloat16(), y, axis=1)
    torch.testing.assert_close(ours, expected.kl_div(x.mT.bfloat16().float(), y.mT))
    one = sm.cross_entropy(t["x"][0, 0], labels[0, 0], reduction="mean")
    torch.testing.assert_close(one, F.cross_entropy(t["x"][0, 0], labels[0, 0]))


def test_results_are_f32_under_autocast():
    t = draw(dtype=torch.bfloat16)
    for module in (sm, smt):
        with torch.autocast("cpu"):
            results = *module.token_logprobs(t["x"], t["labels"]), module.kl_div(t["x"], t["y"])
        assert {each.dtype for each in results} == {torch.float32}
    with torch.autocast("cpu"):
        assert sm.jit(lambda x, y: sm.kl_div(x, y))(t["x"], t["y"]).dtype == torch.float32


@pytest.mark.parametrize("shift", [0, 10000])
def test_a_long_row_far_from_zero_keeps_the_bound_of_a_loss(shift):
    t = draw((2, 2), 128256)
    t["x"] += shift
    t["y"] -= shift
    wide = {name: x.double() if x.is_floating_point() else x for name, x in t.items()}
    for name, second, options in (
        ("cross_entropy", "labels", {"label_smoothing": 0.5}),
        ("cross_entropy", "soft", {}),
        ("token_logprobs", "labels", {}),
        ("kl_div", "y", {}),
    ):
        functions = [getattr(module, name) for module in (sm, expected)]
        ours, theirs = (lambda t, f=f, s=second, o=options: f(t["x"], t[s], **o) for f in functions)
        actual, wanted = (to_f64(torch.stack(as_tuple(y))) for y in (ours(t), theirs(wide)))
        reference.assert_within(actual, wanted, (32 + 2 * abs(wanted)) * 2.0**-23, name)
        compare(ours, theirs, t)


@pytest.mark.parametrize("kept", [[0, 1], [3000, 9000], [9998, 9999]])
def test_impossible_classes_add_nothing(kept, loss_target):
    t = draw((3,), 10000)
    hidden = torch.ones(10000, dtype=torch.bool).index_fill(0, torch.tensor(kept), False)
    t["x"][:, hidden], t["y"][0, hidden], t["y"][1, 5:20] = -inf, -inf, -inf
    t["labels"][:] = kept[0]
    for case in ("token_logprobs", "kl_div"):
        compare(bind(case, sm), bind(case), t)
    x, soft = t["x"].requires_grad_(), t["soft"].masked_fill(hidden, 0)
    ours = sm.cross_entropy(x, soft)
    theirs = F.cross_entropy(x[:, kept].double(), soft[:, kept].double(), reduction="none")
    for actual, wanted in zip(*((y, *torch.autograd.grad(y.sum(), x)) for y in (ours, theirs))):
        reference.assert_near(to_f64(actual), to_f64(wanted))


ROWS = np.float32(
    [[1e8, 1e8], [-3e38] * 2, [3e38, -3e38], [0, -inf], [-inf] * 2, [0, inf], [0, nan], [nan, -inf]]
)


def test_extreme_rows(loss_target):
    first, even, bad = np.zeros(len(ROWS), int), np.zeros_like(ROWS), [nan] * 4

    def check(actual, *values):
        np.testing.assert_allclose(actual, [*values, *bad], atol=1e-6)

    log_p, entropy = sm.token_logprobs(ROWS, first)
    check(log_p, -log(2), -log(2), 0, 0)
    check(entropy, log(2), log(2), 0, 0)
    check(sm.kl_div(ROWS, even), 0, 0, log(2), log(2))
    check(sm.kl_div(ROWS, ROWS), 0, 0, 0, 0)
    assert sm.kl_div(even, ROWS)[3] == inf and np.isnan(sm.kl_div(even, ROWS)[4:]).all()
    check(sm.cross_entropy(ROWS, even + np.float32([1, 0])), log(2), log(2), 0, 0)
    smoothed = sm.cross_entropy(ROWS, first, label_smoothing=0.5)
    np.testing.assert_allclose(smoothed[[0, 1, 3, 4, 5, 6, 7]], [log(2), log(2), inf, *bad], 1e-6)


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_an_ignored_row_may_hold_anything(reduction, loss_target):
    x, labels = torch.tensor(ROWS, requires_grad=True), torch.tensor([0] + [7] * 7)
    options = {"ignore_index": 7, "temperature": 0.5}
    loss = sm.cross_entropy(x, labels, reduction=reduction, label_smoothing=0.1, **options)
    total = loss.sum() + sum(sm.token_logprobs(x, labels, **options)).sum()
    total.backward()
    assert total.item() == pytest.approx(log(2))
    assert x.grad[0].isfinite().all() and not x.grad[1:].any()
    assert not sm.cross_entropy_grad(x.detach(), labels, z_loss=1.0, **options)[1:].any()


def test_a_mean_of_nothing_is_nan_with_no_gradient():
    x = torch.zeros(2, 3, requires_grad=True)
    loss = sm.cross_entropy(x, torch.tensor([-100, -100]), reduction="mean")
    assert loss.isnan() and not torch.autograd.grad(loss, x)[0].any()


def test_empty_shapes():
    x, labels = torch.zeros(2, 0, 4, requires_grad=True), torch.zeros(2, 0, dtype=torch.int64)
    assert [each.shape for each in sm.token_logprobs(x, labels)] == [(2, 0)] * 2
    assert sm.cross_entropy(x, labels, reduction="mean").isnan()
    total = sm.kl_div(x, x, reduction="sum")
    assert total == 0 and torch.autograd.grad(total, x)[0].shape == x.shape
    nothing = torch.zeros(2, 0)
    assert sm.kl_div(nothing, nothing).tolist() == [0, 0]
    assert sm.cross_entropy(nothing, nothing).tolist() == [0, 0]


def test_settings_compile_nothing_anew():
    t = draw()
    for number, value in enumerate([0.5, 1.0, 0.25]):
        before = _arguments.kernel_for.cache_info().misses
        names = "temperature", "softcap", "z_loss", "label_smoothing"
        sm.cross_entropy(t["x"], t["labels"], **dict.fromkeys(names, value))
        sm.token_logprobs(t["x"], t["labels"], value)
        sm.kl_div(t["x"], t["y"], value)
        assert number == 0 or _arguments.kernel_for.cache_info().misses == before


X, LABELS = normal(2, 5), np.array([0, 1])


@pytest.mark.parametrize(
    ("error", "text", "call"),
    [
        (ValueError, "'none', 'sum' or 'mean'", lambda: sm.kl_div(X, X, reduction="batchmean")),
        (ValueError, r"q_logits has \(1, 5\)", lambda: sm.kl_div(X, X[:1])),
        (TypeError, "q_logits must be float", lambda: sm.kl_div(X, X.astype(int))),
        (ValueError, "temperature must be positive", lambda: sm.kl_div(X, X, 0)),
        (IndexError, "label 5", lambda: sm.token_logprobs(X, LABELS + 4)),
        (TypeError, "signed integers", lambda: sm.token_logprobs(X, X)),
        (TypeError, "or else probabilities", lambda: sm.cross_entropy(X, X[:, :4])),
        (ValueError, "from 0 to 1", lambda: sm.cross_entropy(X, LABELS, label_smoothing=1.5)),
        (ValueError, "z_loss must be", lambda: sm.cross_entropy(X, LABELS, z_loss=nan)),
        (ValueError, "there are 5 classes", lambda: sm.cross_entropy(X, LABELS, weight=X[0, 1:])),
    ],
)
def test_wrong_arguments_are_named(error, text, call):
    with pytest.raises(error, match=text):
        call()


def test_full_smoothing_with_an_impossible_label():
    x = torch.tensor([[0, -torch.inf]])
    assert sm.cross_entropy(x, torch.tensor([1]), label_smoothing=1.0).item() == torch.inf
