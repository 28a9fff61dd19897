"""`functional` on what PyTorch's operator samples leave out."""

import inspect
import warnings
from math import inf

import numpy as np
import pytest
import torch
from functional_cases import ATTENTION, PYTORCH, OnlyKernels, compare, normal
from softmax_mlir.torch import functional
from torch._subclasses import FakeTensorMode
from torch.nn.attention.bias import causal_lower_right

HALF, DOUBLE = torch.bfloat16, torch.float64


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def labels(*shape, dtype=torch.int64):
    """Of three classes."""
    return torch.randint(3, shape).to(dtype)


def shares(*shape, dtype=torch.float32, grad=False):
    return torch.rand(shape).to(dtype).requires_grad_(grad)


def call(name, *args, **kwargs):
    shown = [tuple(x.shape) if torch.is_tensor(x) else x for x in args]
    return pytest.param(name, args, kwargs, id="-".join(map(str, [name, *shown, *kwargs])))


def attend(q, k, v, *args, **kwargs):
    """Takes shapes."""
    return call(ATTENTION, normal(*q), normal(*k), normal(*v), *args, **kwargs)


with torch.random.fork_rng([]):
    torch.manual_seed(0)
    BLIND_ROW = torch.tensor([[True, False, True, True], [False] * 4, [False, True, True, False]])
    RIGHT = [
        call("softmax", normal(4, 3).detach().T.requires_grad_(), np.int64(0)),
        call("softmax", normal(*[2] * 9), 4),
        call("softmax", labels(5), torch.tensor(0), dtype=float),
        call("softmax", normal(5, dtype=HALF), 0, dtype=torch.float32),
        call("log_softmax", labels(5, dtype=torch.bool), -1, dtype=torch.float32),
        call("logsumexp", normal(2, 3, 4), (2, 0), True),
        call("logsumexp", normal(3, 4), [], True),
        call("logsumexp", normal(*[2] * 10), [1, -3]),
        call("logsumexp", normal(3, 0), 1),
        call("logsumexp", labels(3, 4, dtype=torch.uint8), 1),
        call("logsumexp", labels(3, 4, dtype=torch.bool), 1),
        call("cross_entropy", normal(3), labels()),
        call("cross_entropy", normal(3, grad=False), labels(1)),
        call("cross_entropy", normal(3), shares(3, dtype=DOUBLE, grad=True)),
        call("cross_entropy", normal(9, 3), labels(9, dtype=torch.uint8), label_smoothing=-1),
        call("cross_entropy", normal(9, 3), labels(9), shares(3), None, 1, label_smoothing=0.2),
        call(
            "cross_entropy", normal(2, 3), shares(2, 3), shares(3, grad=True), label_smoothing=0.2
        ),
        call("cross_entropy", normal(2, 3), shares(2, 3), labels(3) + 1),
        call("cross_entropy", normal(2, 3, *[2] * 7), labels(*[2] * 8), reduction="none"),
        call("cross_entropy", normal(0, 3), labels(0)),
        call("cross_entropy", normal(2, 0), shares(2, 0)),
        attend((3, 8), (4, 8), (4, 2), scale=-0.5),
        attend((3, 8), (4, 8), (5, 4, 2), scale=torch.tensor(0.5)),
        attend((3, 8), (0, 8), (0, 2)),
        attend((3, 0), (4, 0), (4, 2)),
        attend((2, 0, 3, 8), (2, 1, 4, 8), (2, 1, 4, 2)),
        attend((1, 3, 8), (2, 4, 8), (2, 4, 2)),
        attend((4, 3, 8), (1, 4, 8), (1, 4, 2)),
        attend((2, 4, 3, 8), (2, 2, 4, 8), (2, 2, 4, 2), enable_gqa=True),
        attend((6, 3, 8), (2, 4, 8), (3, 4, 2), enable_gqa=True),
        attend((2, 3, 8), (2, 4, 8), (2, 4, 2), BLIND_ROW),
        attend((2, 3, 8), (2, 4, 8), (2, 4, 2), torch.zeros(3, 4).masked_fill(~BLIND_ROW, -inf)),
        attend((2, 1, 2, 3, 8), (3, 2, 4, 8), (3, 1, 4, 2), normal(2, 1, 1, 3, 4)),
        attend((2, 3, 2, 3, 8), (3, 2, 4, 8), (3, 2, 4, 2), normal(1, 1, 2, 3, 4)),
    ]
    WRONG = [
        call("softmax", labels(3), 0),
        call("softmax", normal(3), 1),
        call("softmax", normal(), -2),
        call("softmax", normal(3), False),
        call("softmax", normal(3), 0.0),
        call("softmax", [1.0], 0),
        call("log_softmax", normal(3), 0, dtype=torch.int32),
        call("log_softmax", normal(3), 0, dtype="float32"),
        call("logsumexp", normal(3, 4), (0, -2)),
        call("logsumexp", normal(3, 4), 2),
        call("logsumexp", normal(3, 4), None),
        call("logsumexp", normal(3, 4), 0, 1),
        call("logsumexp", normal(3, 4), 0, out=torch.empty(4)),
        call("logsumexp", shares(3, 4), 0, out=labels(4)),
        call("cross_entropy", normal(), shares()),
        call("cross_entropy", normal(3), labels(2)),
        call("cross_entropy", labels(2, 3), labels(2)),
        call("cross_entropy", normal(2, 3), labels(3)),
        call("cross_entropy", normal(2, 3), labels(2, 3)),
        call("cross_entropy", normal(2, 3), labels(2, dtype=torch.int32)),
        call("cross_entropy", normal(2, 3, 4), labels(2, 4, dtype=torch.uint8)),
        call("cross_entropy", normal(2, 3), labels(2) + 3),
        call("cross_entropy", normal(2, 3), labels(2), shares(4)),
        call("cross_entropy", normal(2, 3), labels(2), shares(3, dtype=DOUBLE)),
        call("cross_entropy", normal(2, 3), labels(2), shares(3, grad=True)),
        call("cross_entropy", normal(2, 3), shares(2, 3), ignore_index=1),
        call("cross_entropy", normal(2, 3), labels(2), ignore_index=None),
        call("cross_entropy", normal(2, 3), labels(2), label_smoothing=1.5),
        call("cross_entropy", normal(2, 3), labels(2), reduction="batchmean"),
        call(ATTENTION, normal(3, 8), normal(4, 8, dtype=DOUBLE), normal(4, 2)),
        attend((8,), (4, 8), (4, 2)),
        attend((3, 8), (4, 7), (4, 2)),
        attend((3, 8), (4, 8), (5, 2)),
        attend((4, 3, 8), (2, 4, 8), (2, 4, 2)),
        attend((4, 3, 8), (3, 4, 8), (3, 4, 2), enable_gqa=True),
        attend((3, 8), (4, 8), (4, 2), enable_gqa=True),
        attend((3, 8), (4, 8), (5, 4, 2), normal(5, 3, 4)),
        attend((3, 8), (4, 8), (4, 2), labels(3, 4)),
        attend((3, 8), (4, 8), (4, 2), normal(3, 4, dtype=DOUBLE)),
        attend((3, 8), (4, 8), (4, 2), normal(3, 4), is_causal=True),
        attend((3, 8), (4, 8), (4, 2), is_causal=1),
        attend((3, 8), (4, 8), (4, 2), dropout_p=1.5),
        attend((3, 8), (4, 8), (4, 2), scale=normal()),
    ]


@pytest.mark.parametrize(("name", "args", "kwargs"), RIGHT)
def test_values_and_gradients(name, args, kwargs):
    compare(name, *args, **kwargs)


@pytest.mark.parametrize(("name", "args", "kwargs"), WRONG)
def test_errors(name, args, kwargs):
    with pytest.raises(Exception) as theirs:
        PYTORCH[name](*args, **kwargs)
    with pytest.raises(Exception) as ours:
        getattr(functional, name)(*args, **kwargs)
    assert ours.type is theirs.type


@pytest.mark.parametrize("name", PYTORCH)
def test_pytorchs_own_function_fails_the_comparison(name, monkeypatch):
    monkeypatch.setattr(functional, name, PYTORCH[name])
    x = normal(3, 3)
    args = {"cross_entropy": (x, labels(3)), ATTENTION: (x, x, x)}.get(name, (x, 0))
    with pytest.raises(AssertionError, match="PyTorch ran"):
        compare(name, *args)


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "cross_entropy"])
def test_signatures(name):
    def parameters(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    assert parameters(getattr(functional, name)) == parameters(PYTORCH[name])


@pytest.mark.parametrize(
    ("name", "args", "kwargs"),
    [
        call("softmax", shares(2, 3)),
        call("log_softmax", shares(2, 3, 4)),
        call("cross_entropy", shares(2, 3), labels(2), size_average=False),
        call("cross_entropy", shares(2, 3), labels(2), reduce=False),
        call("cross_entropy", shares(2, 3), labels(2), reduction="elementwise_mean"),
    ],
)
def test_deprecated_calls_warn(name, args, kwargs):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        expected = PYTORCH[name](*args, **kwargs)
        with OnlyKernels():
            actual = getattr(functional, name)(*args, **kwargs)
    torch.testing.assert_close(actual, expected)
    theirs, ours = caught
    assert str(ours.message) == str(theirs.message)
    assert name == "cross_entropy" or ours.filename == __file__


def test_a_narrower_dtype_rounds_the_input_first():
    x = torch.tensor([257.0, 256.0])
    assert functional.softmax(x, 0, dtype=HALF).tolist() == [0.5, 0.5]


def test_logsumexp_fills_out():
    x, out = shares(3, 4), torch.empty(0, dtype=DOUBLE)
    with OnlyKernels():
        assert functional.logsumexp(x, 1, True, out=out) is out
    torch.testing.assert_close(out, x.double().logsumexp(1, True), rtol=1e-14, atol=0)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("dtype", [HALF, torch.float32, DOUBLE], ids=str)
def test_result_types_under_autocast(device, dtype):
    """Fake tensors need no GPU, but `torch.autocast` does."""
    with FakeTensorMode():
        x, target = torch.empty(3, 3, dtype=dtype, device=device), torch.empty(3, device=device)
        calls = [(name, x, 1) for name in ("softmax", "log_softmax", "logsumexp")]
        calls += [("cross_entropy", x, target.long()), (ATTENTION, x, x, x, x)]
        if dtype != DOUBLE:
            calls += [("cross_entropy", x, target.long(), target), (ATTENTION, x, x.half(), x)]
        torch.set_autocast_enabled(device, True)
        try:
            for name, *args in calls:
                with OnlyKernels():
                    actual = getattr(functional, name)(*args)
                assert actual.dtype == PYTORCH[name](*args).dtype, name
        finally:
            torch.set_autocast_enabled(device, False)


def test_what_no_kernel_holds_runs_in_pytorch():
    q, k = shares(1, 2, 3, 8), shares(1, 2, 5, 8)
    nested = torch.nested.nested_tensor([shares(2, 3), shares(4, 3)], layout=torch.jagged)
    for name, *args in [
        ("logsumexp", torch.randn(3, 4, dtype=torch.complex64), 1),
        ("softmax", nested, -1),
        (ATTENTION, q, k, k, causal_lower_right(3, 5)),
    ]:
        actual, expected = getattr(functional, name)(*args), PYTORCH[name](*args)
        assert all(map(torch.equal, actual.unbind(), expected.unbind()))
