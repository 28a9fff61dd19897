"""Concatenations under `sm.jit`, and the spellings of attention that become one kernel."""

import math
import re
import types

import numpy as np
import pytest
import softmax_mlir as sm
import torch
from traced import TOLERANCES, as_list, check


def normal(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def sweeps(function, *arguments):
    return [kernel["sweeps"] for kernel in sm.jit(function).stats(*arguments)["kernels"]]


def check_gradients(function, *arguments, order=1):
    def gradients(f, dtype):
        inputs = [x.to(dtype, copy=True).requires_grad_() for x in arguments]
        results = as_list(f(*inputs))
        for left in reversed(range(order)):
            loss = sum((x * x * normal(*x.shape, seed=7)).sum() for x in results)
            results = torch.autograd.grad(loss, inputs, create_graph=left > 0)
        return results

    ours, exact = gradients(sm.jit(function), torch.float32), gradients(function, torch.float64)
    for actual, expected in zip(ours, exact):
        bound = TOLERANCES["float32"] * expected.abs().max().item()
        torch.testing.assert_close(actual.double(), expected, rtol=0, atol=bound)


JOINS = {
    "columns": lambda x, y: torch.cat([x, y, x.exp()], -1),
    "views": lambda x, y: torch.concat((x.T, y[:, :1].expand(-1, 4).T)).softmax(0),
    "stack": lambda x, y: torch.stack([x.sum(1), y.amax(1)], dim=-1) * 2,
    "rotation": lambda x, y: torch.cat([-x[:, 2:], x[:, :2]], 1) * x + y.sum(),
    "both parts": lambda x, y: torch.cat([x, y], 1).softmax(1).split([x.shape[1], y.shape[1]], 1),
    "part and whole": lambda x, y: ((p := torch.cat([x, y], 1).softmax(1))[:, -3:], p),
    "across parts": lambda x, y: torch.cat([x, y], 1).softmax(1)[:, 1:],
    "nested": lambda x, y: torch.cat([torch.cat([x, y], 1), y[:, :1]], 1).logsumexp(1),
}


@pytest.mark.parametrize("name", JOINS)
def test_concatenations(name):
    x, y = normal(3, 5), normal(3, 3, seed=1)
    check(JOINS[name], x, y)
    check_gradients(JOINS[name], x, y)


def test_a_concatenation_with_no_max_still_gets_one():
    def naive(x, y):
        e = torch.cat([x, y], 1).exp()
        return (e / e.sum(1, keepdim=True))[:, :-3]

    x, y = normal(3, 5) + 100, normal(3, 3, seed=1) + 100
    torch.testing.assert_close(sm.jit(naive)(x, y), naive(x.double(), y.double()).float())


def test_second_derivative_of_a_concatenation():
    check_gradients(JOINS["part and whole"], normal(3, 5), normal(3, 3, seed=1), order=2)


def test_concatenations_promote():
    x = normal(3, 5)
    check(lambda *parts: torch.cat(parts), x.half(), x > 0, (9 * x).long())
    check(lambda *parts: torch.stack(parts), x > 0, x < 1)
    check(lambda a, b: np.concatenate([a, b], 1), x.numpy(), np.int32([[1], [2], [3]]))
    check(lambda a: np.stack([a, np.ones(a.shape, a.dtype)], axis=1), x.numpy())


def test_a_slice_follows_the_lengths_of_each_call():
    def function(x, y):
        return torch.cat([x, y], 1).softmax(1)[:, :-2]

    jitted = sm.jit(function)
    for first, second in ((5, 2), (0, 2), (4, 3), (3, 0), (1, 1)):
        check(function, normal(3, first), normal(3, second, seed=1), jitted=jitted)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: torch.cat([x, x.T]), r"cat: the shapes \(3, 5\) and \(5, 3\) differ"),
        (lambda x: torch.cat([x, x[0]], 1), r"cat: the shapes \(3, 5\) and \(5,\) differ"),
        (lambda x: torch.stack([x, x], 3), "stack: axis 3 is out of range"),
        (lambda x: torch.cat([]), "cat: it needs a list or a tuple of arrays"),
    ],
)
def test_bad_concatenations(function, message):
    with pytest.raises(sm.Error, match=message):
        sm.jit(function)(normal(3, 5))


def sink_last(scores, sinks):
    """As gpt-oss has it, with any number of columns."""
    columns = sinks[:, None].expand(scores.shape[0], -1, scores.shape[2], -1)
    joined = torch.cat([scores, columns], dim=-1)
    joined = joined - joined.max(dim=-1, keepdim=True).values
    return joined.softmax(-1, dtype=joined.dtype)[..., : -sinks.shape[1]]


def sink_first(scores, sinks):
    columns = sinks[:, None].expand(scores.shape[0], -1, scores.shape[2], -1)
    return torch.cat([columns, scores], dim=-1).softmax(-1)[..., sinks.shape[1] :]


def repeat_heads(x, repeats):
    batch, heads, length, depth = x.shape
    repeated = x[:, :, None].expand(batch, heads, repeats, length, depth)
    return repeated.reshape(batch, heads * repeats, length, depth)


def operands(key_heads=4):
    return normal(2, 4, 7, 8), normal(2, key_heads, 11, 8, seed=1), normal(2, key_heads, 11, 5)


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("softmax", [sink_last, sink_first])
def test_a_softmax_with_sinks_reads_its_scores_in_one_kernel(softmax, columns):
    scores, sinks = 3 * normal(2, 4, 3, 37), normal(4, columns, seed=1)
    scores[0, :, 0], sinks[1], sinks[2] = -math.inf, 200, -200
    check(softmax, scores, sinks)
    ir = sm.jit(softmax).emit("online", scores, sinks)
    assert ir.count("softmax.kernel") == 1 and not re.search("= tensor.(concat|extract)", ir)
    assert sweeps(softmax, scores, sinks)[-1] == 2


@pytest.mark.parametrize(("softmax", "columns"), [(sink_last, 1), (sink_first, 2)])
def test_attention_with_sinks_is_one_kernel(softmax, columns):
    def attention(q, k, v, mask, sinks):
        k, v = (repeat_heads(x, q.shape[1] // x.shape[1]) for x in (k, v))
        p = softmax(q @ k.transpose(2, 3) * 0.3 + mask, sinks)
        return (p.to(v.dtype) @ v).transpose(1, 2).contiguous()

    arguments = *operands(2), normal(2, 1, 7, 11), normal(4, columns, seed=2)
    check(attention, *arguments)
    check_gradients(attention, *arguments)
    ir = sm.jit(attention).emit("online", *arguments)
    assert ir.count("softmax.kernel") == ir.count("tensor.empty") == 1
    assert sweeps(attention, *arguments) == [1] * columns, "several sinks have a small kernel first"


def test_the_eager_attention_of_gpt_oss_is_one_kernel():
    model = pytest.importorskip("transformers.models.gpt_oss.modeling_gpt_oss")

    def attention(q, k, v, mask, sinks):
        layer = types.SimpleNamespace(sinks=sinks, num_key_value_groups=groups, training=False)
        return model.eager_attention_forward(layer, q, k, v, mask, scaling=0.3)[0]

    groups, arguments = 2, (*operands(2), normal(2, 1, 7, 11), normal(4, seed=2))
    check(attention, *arguments)
    assert sweeps(attention, *arguments) == [1]
    assert sweeps(attention, *(x.bfloat16().requires_grad_() for x in arguments)) == [1]


def by_hand(s, v):
    m = s.amax(-1, keepdim=True)
    total = (e := (s - m).exp()).sum(-1, keepdim=True)
    return e / total @ v, (m + total.log()).squeeze(-1)


ENDINGS = {
    "softmax": lambda s, v: s.softmax(-1) @ v,
    "then logsumexp": lambda s, v: (s.softmax(-1) @ v, s.logsumexp(-1)),
    "from logsumexp": lambda s, v: ((s - (lse := s.logsumexp(-1))[..., None]).exp() @ v, lse),
    "divides last": lambda s, v: (e := (s - s.amax(-1, True)).exp()) @ v / e.sum(-1, True),
    "by hand": by_hand,
}


@pytest.mark.parametrize("name", ENDINGS)
def test_attention_by_hand_is_one_kernel(name):
    def attention(q, k, v, bias):
        s = (q @ k.mT * q.shape[-1] ** -0.5 / 3).tanh() * 3 + bias
        later = torch.ones(s.shape[-2:], dtype=torch.bool).triu(1)
        return ENDINGS[name](s.masked_fill(later, -math.inf), v)

    arguments = *operands(), normal(4, 7, 11, seed=2)
    check(attention, *arguments)
    assert sweeps(attention, *arguments) == [1]


@pytest.mark.parametrize(
    "options",
    [
        {"causal": True, "offset": 2, "window": 3, "sinks": normal(4), "return_lse": True},
        {"mask": normal(7, 11) > 0, "window": 2, "softcap": 1.5, "scale": 1},
        {"mask": normal(2, 1, 1, 11)},
    ],
)
def test_a_traced_function_may_call_attention(options):
    def function(q, k, v):
        return sm.attention(q, k, v, **options)

    check(function, *operands(2))
    assert sweeps(function, *operands(2)) == [1]


def assert_as_eager(function, *shapes):
    """Gives the kernels, once the result and the gradients agree with PyTorch's in f64."""
    leaves = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    compiled = sm.jit(function)
    ours, theirs = compiled(*leaves), function(*leaves)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(o.sum(), leaves) for o in (ours, theirs)))
    return compiled.stats(*leaves)["kernels"]


def test_a_choice_after_an_added_tensor_is_no_mask():
    assert_as_eager(
        lambda q, k, v, bias: (q @ k.mT + bias).clamp(-1, 2).softmax(-1) @ v,
        *[(9, 8), (20, 8), (20, 5), (9, 20)],
    )


def test_scores_that_no_tiles_serve_are_stored():
    """Or else the last product would compute them again for each of its columns."""
    kernels = assert_as_eager(
        lambda q, k, v: (q @ k.mT).softmax(-1).nan_to_num() @ v, (9, 8), (20, 8), (20, 5)
    )
    assert [kernel["plan"]["tiles"]["depth"] > 0 for kernel in kernels] == [True, False, True]


def test_a_mask_hides_its_keys_through_a_scale():
    q, k, v = (torch.randn(n, 16) for n in (9, 20, 20))
    seen = torch.arange(20) < 12
    attend = sm.jit(
        lambda q, k, v, t: ((q @ k.mT).masked_fill(~seen, -torch.inf) / t).softmax(-1) @ v
    )
    expected = (q @ k[:12].mT / 4).softmax(-1) @ v[:12]
    v[12:] = torch.nan
    torch.testing.assert_close(attend(q, k, v, 4.0), expected)
    assert attend(q, k, v.nan_to_num(), -4.0).isnan().all()
