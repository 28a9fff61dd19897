"""`flex_attention`, against dense attention in f64 with PyTorch's autograd."""

import functools
import math
import re
import types

import pytest
import softmax_mlir as sm
import torch
from softmax_mlir._trace import jit
from softmax_mlir.torch import flex_attention
from torch.nn.attention.flex_attention import and_masks, noop_mask, or_masks
from torch.nn.functional import embedding
from traced import TOLERANCES, dtype_name

B, H, Q, K = 2, 4, 7, 11


def normal(*shape, seed=0, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(dtype)


def operands(key_heads=H, dtype=torch.float32, queries=Q, keys=K):
    shapes = (B, H, queries, 8), (B, key_heads, keys, 8), (B, key_heads, keys, 5)
    return [normal(*shape, seed=n, dtype=dtype) for n, shape in enumerate(shapes)]


def tables(dtype=torch.float32):
    shapes = {
        "slopes": (H,),
        "bias": (H, Q, K),
        "long_bias": (H, Q + 3, K + 2),
        "relative": (H, Q + K),
        "learned": (6, H),
        "places": (K + 1, 3),
        "gain": (),
    }
    floats = {
        name: normal(*shape, seed=n, dtype=dtype) for n, (name, shape) in enumerate(shapes.items())
    }
    return types.SimpleNamespace(
        **floats,
        bucket=torch.arange(Q + K) * 7 % 6,
        document=torch.tensor([[0] * 3 + [1] * 9, [0] * 5 + [1] * 2 + [2] * 5], dtype=torch.int32),
        prefix=torch.tensor([0, 6]),
        allowed=normal(Q, K) > 0,
        cap=2.5,
    )


def over_indices(function, shape, *scores):
    for dim in reversed(range(4)):
        dims = (*[0] * len(scores), *(0 if n == dim else None for n in range(4)))
        function = torch.vmap(function, dims)
    return function(*scores, *map(torch.arange, shape))


def dense(q, k, v, score_mod=None, mask_mod=None, scale=None):
    k, v = (x.double().repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
    s = q.double() @ k.mT * (scale or q.shape[3] ** -0.5)
    if score_mod:
        s = over_indices(score_mod, s.shape, s).double()
    if mask_mod:
        s = s.masked_fill(~over_indices(mask_mod, s.shape), -math.inf)
    is_blind = (s == -math.inf).all(-1, keepdim=True)
    s = s.masked_fill(is_blind, 0)
    lse = s.logsumexp(-1).masked_fill(is_blind[..., 0], -math.inf)
    return s.softmax(-1).masked_fill(is_blind, 0) @ v, lse


def assert_close(actual, expected):
    scale = expected[expected.isfinite()].abs().max().item()
    bound = TOLERANCES[dtype_name(actual)] * scale
    torch.testing.assert_close(actual.double(), expected.double(), rtol=0, atol=bound)


def causal(b, h, i, j):
    return j <= i


def t5_bucket(distance):
    far = 2 + (torch.log(distance.abs().clamp(min=2) / 2) / math.log(5) * 3).long()
    return torch.where(distance.abs() < 2, distance.abs(), far.clamp(max=5))


def squared_often(s):
    for _ in range(12):
        s = (s * s + s).sin()
    return s


# Each takes the tables first, and comes with the number of picks in its kernel.
SCORES = {
    "alibi": (lambda t, s, b, h, i, j: s + t.slopes[h] * (j - i), 0),
    "bias": (lambda t, s, b, h, i, j: s + t.bias[h, i, j], 0),
    "bias in steps": (lambda t, s, b, h, i, j: s + t.bias.exp()[h][i][j], 0),
    "long bias": (lambda t, s, b, h, i, j: s + t.long_bias[h, i, j], 0),
    "relative": (lambda t, s, b, h, i, j: s + t.relative[h, i - j + K], 1),
    "from the end": (lambda t, s, b, h, i, j: s + t.relative[h, (i - j).clamp(-3, 3)], 1),
    "chained": (lambda t, s, b, h, i, j: s + t.learned[t.bucket[i - j + K], h], 2),
    "t5": (lambda t, s, b, h, i, j: s + embedding(t5_bucket(j - i), t.learned)[h], 1),
    "soft-cap": (lambda t, s, b, h, i, j: t.cap * torch.tanh(s / t.cap) * t.gain, 0),
    "hides": (lambda t, s, b, h, i, j: torch.where(j < i, s * s.sigmoid(), -math.inf), 0),
    "shared often": (lambda t, s, b, h, i, j: s + squared_often(t.bias[h, i, j].double() / 9), 0),
    "no score": (lambda t, s, b, h, i, j: -(i - j).abs(), 0),
    "vectors": (lambda t, s, b, h, i, j: s - (t.places[i] - t.places[j]).square().sum(), 0),
    "row softmax": (lambda t, s, b, h, i, j: (s * t.bias[h, i]).softmax(0)[j], 1),
}
MASKS = {
    "window": lambda t, b, h, i, j: (i - j).abs() < t.cap,
    "documents": lambda t, b, h, i, j: t.document[b, i] == t.document[b, j],
    "prefix": lambda t, b, h, i, j: (j < t.prefix[b]) | (j < i),
    "tensor": lambda t, b, h, i, j: t.allowed[i, j] & (h % 2 == 0),
}


def check_one_kernel(*arguments, picks=0):
    ir = sm.jit(flex_attention).emit("online", *arguments, return_lse=True)
    assert [ir.count(f"softmax.{op} ") for op in ("kernel", "pick")] == [1, picks]
    assert len(re.findall(r"softmax\.online %\w+ weights\(%\w+, %\w+\)", ir)) == 1
    assert len(re.findall(r"= tensor\.empty", ir)) == 2, "only the output and the logsumexp"
    return ir


def check(q, k, v, *mods, **options):
    o, lse = flex_attention(q, k, v, *mods, return_lse=True, **options)
    assert (o.dtype, lse.dtype) == (q.dtype, torch.promote_types(q.dtype, torch.float32))
    for actual, expected in zip((o, lse), dense(q, k, v, *mods, **options)):
        assert_close(actual, expected)


@pytest.mark.parametrize("name", SCORES)
def test_scores(name):
    function, picks = SCORES[name]
    arguments = *operands(), functools.partial(function, tables())
    check(*arguments)
    assert "floordiv" not in check_one_kernel(*arguments, picks=picks)


@pytest.mark.parametrize("name", MASKS)
def test_masks(name):
    arguments = *operands(key_heads=2), None, functools.partial(MASKS[name], tables())
    check(*arguments, scale=0.7)
    ir = check_one_kernel(*arguments)
    assert ir.count("floordiv") == 2
    score = re.search(r"softmax\.online (%\w+)", ir)[1]
    assert f"{score} = arith.select" in ir


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_dtypes(dtype):
    t = tables(dtype)
    check(*operands(1, dtype), lambda s, b, h, i, j: s + t.bias[h, i, j], causal)


@pytest.mark.parametrize("name", ["alibi", "long bias", "chained", "soft-cap"])
def test_gradients(name):
    def gradients(attention, dtype):
        t, qkv = tables(dtype), operands(2, dtype)
        floats = [x for x in vars(t).values() if getattr(x, "dtype", None) == dtype]
        inputs = [x.requires_grad_() for x in (*qkv, *floats)]
        mods = (functools.partial(f, t) for f in (SCORES[name][0], MASKS["prefix"]))
        results = attention(*qkv, *mods)
        cotangents = [normal(*x.shape, seed=9, dtype=dtype) for x in results]
        return torch.autograd.grad(results, inputs, cotangents, allow_unused=True)

    ours = gradients(functools.partial(flex_attention, return_lse=True), torch.float32)
    exact = gradients(dense, torch.float64)
    assert [x is None for x in ours] == [x is None for x in exact]
    assert sum(x is not None for x in ours) == 4
    for actual, expected in zip(ours, exact):
        if expected is not None:
            assert_close(actual, expected)


def test_a_detach_in_a_score_keeps_the_other_gradients():
    q, k, v = operands()
    q.requires_grad_()
    ours, exact = (
        torch.autograd.grad(f(q, k, v, lambda s, b, h, i, j: s * s.detach())[0].sum(), q)[0]
        for f in (functools.partial(flex_attention, return_lse=True), dense)
    )
    assert_close(ours, exact)


def test_hidden_keys_may_hold_nan():
    q, k, v = operands()
    expected = dense(q, k, v, None, causal)[0]
    k[:, :, Q:], v[:, :, Q:] = math.nan, math.nan
    assert_close(flex_attention(q, k, v, mask_mod=causal), expected)


def test_constant_scores_and_masks():
    q, k, v = operands()
    o = flex_attention(q, k, v, lambda s, b, h, i, j: 0.5)
    assert_close(o, v.double().mean(2, keepdim=True).expand_as(o))
    o, lse = flex_attention(q, k, v, mask_mod=lambda b, h, i, j: False, return_lse=True)
    assert (o == 0).all() and (lse == -math.inf).all()


def test_new_functions_sizes_and_values_are_not_traced_again(monkeypatch):
    def call(queries, keys, reach):
        slopes, prefix = normal(H, seed=reach), torch.tensor([reach, 1])
        near = and_masks(causal, noop_mask, lambda b, h, i, j: i - j < reach)
        mask = or_masks(near, lambda b, h, i, j: j < prefix[b])
        qkv = operands(queries=queries, keys=keys)
        check(*qkv, lambda s, b, h, i, j: s + slopes[h] * (j - i) / reach, mask)

    call(Q, K, 2)
    monkeypatch.setattr(jit, "_trace", None)
    call(Q, K, 3)
    call(Q + 2, K + 3, 5)


def test_inside_a_traced_function():
    def layer(attention, x, slopes):
        halved = slopes.softmax(0) / 2
        o = attention(x, x * 2, x, lambda s, b, h, i, j: s + halved[h] * (j - i), causal)
        return o + x

    x, slopes = operands()[0], normal(H)
    expected = layer(lambda *arguments: dense(*arguments)[0], x, slopes)
    assert_close(sm.jit(layer)(flex_attention, x, slopes), expected)


def test_under_torch_compile():
    def layer(q, k, v):
        return flex_attention(q * 2, k, v, mask_mod=causal) + 1

    q, k, v = operands()
    expected = dense(q * 2, k, v, None, causal)[0] + 1
    assert_close(torch.compile(layer, backend="eager")(q, k, v), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score_mod": lambda s, b, h, i, j: s if i > j else -s}, "use `where`"),
        ({"score_mod": lambda s, b, h, i, j: s + torch.ones(3)}, r"one value.*\(3,\)"),
        ({"score_mod": lambda s, b, h, i, j: None}, "not NoneType"),
        ({"score_mod": lambda s, b, h, i, j: torch.ones(3)[j]}, "11 values is out of range for 3"),
        ({"score_mod": lambda s, b, h, i, j: (s * torch.eye(2)).flatten()[0]}, "cannot regroup"),
        ({"mask_mod": lambda b, h, i, j: i - j}, "must be a boolean"),
        ({"k": normal(B, 3, K, 8), "v": normal(B, 3, K, 8)}, "must be a multiple"),
        ({"v": normal(B, H, K, 5).double()}, "one dtype"),
        ({"q": normal(Q, 8)}, "batch, heads, length, depth"),
        ({"q": 1.0}, "must be tensors"),
        ({"scale": "1"}, "scale must be a number"),
    ],
)
def test_errors_name_the_line(options, message):
    with pytest.raises(sm.Error, match=rf"test_flex\.py:\d+: .*{message}"):
        flex_attention(**dict(zip("qkv", operands())) | options)


def test_a_mask_must_be_a_function():
    with pytest.raises(TypeError, match="mask_mod must be a function or None, not Tensor"):
        flex_attention(*operands(), mask_mod=torch.ones(Q, K))
