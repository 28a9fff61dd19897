"""Each operation that `sm.jit` traces. A case has several results, so as to compile once."""

import math

import numpy as np
import pytest
import softmax_mlir as sm
import torch
import torch.nn.functional as F
from support import normal
from traced import check

pytestmark = pytest.mark.filterwarnings("ignore:shift declined")

ARRAYS = {
    "x": normal(3, 5, scale=1),
    "y": normal(3, 5, scale=1, seed=1),
    "v": normal(5, scale=1, seed=2),
    "c": normal(2, 3, 5, scale=1, seed=3),
    "h": normal(3, 5, element="f16", scale=1, seed=4),
    "d": normal(3, 1, element="f64", scale=1, seed=5),
    "s": np.float32([[0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 80, -80, 2.5]]),
    "i": np.int32([[4, -3, 0, 2, 7]] * 3) * np.int32([[1], [-1], [2]]),
    "t": np.int64([4, 0, 2]),
    "m": normal(3, 5, seed=6) > -1,
}

BOTH = [
    "x + y, x - v, 2 - x, x * 3, 1 / (2 + abs(x)), x / y, -x, +x",
    "x**2, x**3, abs(x) ** 0.5, abs(x) ** 1.7, 2**x, 3**x, abs(x) ** y, x**-1, x**0, i**2, i**0",
    "x // 0.5, x % -0.5, i // 3, i % 3, i // -2, i % -2, i // -1, i / 2, i * 0.5",
    "x < y, x <= 0, 0 > x, x >= v, i == 2, i != t[:, None], m == (x > 0), m > (x > 0), i < 1.5",
    "m & (x > 0), m | (x > 0), m ^ True, ~m, ~i, i & 6, m + m, m * x, m * 2, m * m",
    "x + h, h * 2.0, h + d, i + x, i + t[:, None], h + m",
    "L.exp(s), L.log(s), L.sqrt(s), L.tanh(s), L.sign(x), L.square(s), L.reciprocal(s)",
    "L.exp2(x), L.expm1(x), L.log2(abs(x)), L.log10(abs(x)), L.log1p(abs(x)), L.sin(x), L.cos(x)",
    "L.floor(s), L.ceil(s), L.trunc(s), L.round(s), L.fmod(x, y), L.sqrt(abs(i))",
    "L.isnan(s), L.isinf(s), L.isfinite(s), L.isneginf(s), L.isposinf(s), L.isfinite(i)",
    "L.maximum(s, s.T), L.minimum(s, s.T), L.logaddexp(s, s.T), L.maximum(m, x > 0)",
    "L.logical_and(i, m), L.logical_or(x, m), L.logical_xor(m, i), L.logical_not(i)",
    "L.where(m, x, -math.inf), L.where(m, 1, i), L.where(m, h, v), L.where(m, 1.0, 0)",
    "L.clip(s, -1, 2), x.clip(min=0), L.clip(x, y, None), i.clip(0, 3), L.clip(i, 0.5, 3)",
    "L.nan_to_num(s, posinf=9, neginf=-9), L.nan_to_num(s, nan=1.0, posinf=2, neginf=3)",
    "x.sum(), x.sum(0), c.sum((0, -1), keepdims=True), i.sum(1), m.sum(-1), h.sum(axis=1)",
    "x.mean(), c.mean((1, 2)), h.mean(-1, keepdims=True), x.var(1), c.std((0, 2), keepdims=True)",
    "x.max(), x.min(), L.amax(c, (0, 1)), L.amin(i, 0), L.amax(s, 1), L.amax(m, 0)",
    "x.argmax(), x.argmin(0), c.argmax(1, keepdims=True), i.argmax(0), i.argmin(1), s.argmax(1)",
    "m.any(), m.all(0), L.any(i, 1), x[:, None].sum(1), x.sum().sum(), (0 * v + d).sum(1)",
    "x.T, c.mT, c.swapaxes(0, 2), L.moveaxis(c, 0, -1), x[None, :, None], c[..., None], x, x",
    "c.reshape(-1, 5), c.reshape(6, 5), c.reshape(2, -1), c.reshape(5, 3, 2), c.flatten()",
    "(x + y).T.reshape(-1), x.reshape(1, 3, 1, 5), d.reshape(-1), d.squeeze(), d.squeeze(1)",
    "L.exp(c.reshape(-1, c.shape[-1])).sum(-1).reshape(c.shape[:-1]), d[0].reshape(())",
    "L.broadcast_to(v, (4, 5)), L.broadcast_to(d, c.shape), L.broadcast_to(d, (3, 2)).reshape(-1)",
    "x[1], x[:, -1], c[1, :, 2], x[1:], x[:, :-1], c[..., 1:4:2], x.T[2:], x[5:], x[1:][1:]",
    "(x + y)[1], (x + y)[:, -1], (c * 2)[..., 1:4:2], (x + y)[:, 1:] - y[:, :-1], x[None][0]",
    "v[t], v[-t], x[:, t], c[..., t[:, None]], x[L.arange(len(x)), t], x[[2, 0]]",
    "c[1, :, t], v[L.arange(5)[:, None] - L.arange(5)]",
    "x @ y.T, x @ v, v @ y.T, v @ v, c @ x.T, x @ c.mT, i @ i.T, L.outer(v, v)",
    "L.einsum('ij,kj->ik', x, y), L.einsum('bij,ij', c, x), L.einsum('...j,j->...', c, v)",
    "L.einsum('ij,kj,k->i', x, y, x[:, 0]), L.einsum('ii', x @ y.T), L.einsum('ij->ji', x)",
    "x + L.arange(x.shape[1]), L.arange(1, x.shape[1], 2), L.arange(0.5, x.shape[0]) + x[:, 0]",
    "L.zeros_like(x), L.ones_like(i), L.full_like(h, 2), L.zeros(x.shape), L.full(v.shape, 3)",
    "L.tril(c), L.triu(x, 1), L.tril(m, -1), L.eye(x.shape[0]), L.ones((2, x.shape[0]))",
    "x * x.shape[-1] ** -0.5, x / math.sqrt(len(v)), x + (x.shape[0] - 1) // 2, x * x.ndim",
    "x[range(len(x)), t], x[range(2, -1, -1)], x[[0, 2], [1, -1]], x[:, (0, 2)], x[[]]",
    "L.linalg.norm(c), L.linalg.norm(x, 1, 1), L.linalg.norm(v, math.inf)",
    "L.linalg.norm(h, None, 0), L.linalg.norm(c, 'fro', (0, 2))",
    "L.round(d, decimals=1), L.round(d * 100, decimals=-1), L.linalg.vector_norm(c, ord=1)",
]

NUMPY = [
    "x.astype(np.int32), i.astype('f4'), x.astype(bool), m.astype(h.dtype), x.astype(float)",
    "np.take_along_axis(x, t[:, None], 1), np.take_along_axis(x, -t[None], -1), x.take(t, 1)",
    "np.add.reduce(x), np.maximum.reduce(x, -1), np.expand_dims(x, (0, 2)), c.transpose(2, 0, 1)",
    "x[::-1], (x + y)[:, ::-2], np.ravel(x), np.dot(x, v), np.tri(len(x)), x / x.size, i.mean(0)",
    "x * np.float64(2), x / np.sqrt(len(v)), x + np.array([1, 2, 3, 4, 5]), x * [1, 2, 3, 4, 5]",
    "i // 0, i % 0, np.asarray(x, 'f8'), np.power(i, 3), x.sum(dtype=float), np.sign(s)",
    "np.eye(5)[t] * x, (np.eye(5) * 0.9 + 0.02)[t], np.arange(9)[t], x * np.ones(2, 'f4').sum()",
    "np.sum(x, 1, where=m), i.sum(where=m[0], initial=2), np.mean(x, 1, where=m), m.sum(where=m)",
    "np.max(x, 1, initial=-np.inf, where=m), i.min(0, initial=1, where=m), x.max(initial=9)",
    "x[:0].max(0, initial=-2), i[:0].max(initial=-2), i[:0].min(initial=2), np.linalg.norm(i)",
    "np.round(i * 7, -1), i.round(1), np.around(d, 2), np.ones(3)",
]

TORCH = [
    "x.int(), i.float(), x.bool(), m.to(h.dtype), x.double(), h.type_as(x), x.to(d), x.to('cpu')",
    "x.softmax(-1), F.softmax(c, dim=1)",
    "torch.log_softmax(h, 0), F.log_softmax(x, -1, dtype=float)",
    "x.logsumexp(-1), torch.logsumexp(c, (0, 2), True), s.T.logsumexp(1), s[:, :0].logsumexp(1)",
    "*x.max(1), *torch.min(c, 0, keepdim=True), x.max(-1).values, torch.max(x, y), *i.max(0)",
    "*x.topk(2), *c.topk(1, dim=1), *torch.topk(x, 3, largest=False), *x.softmax(1).topk(5)",
    "x.gather(1, t[:, None]), x.gather(1, t[None])",
    "x.take_along_dim(t[None], 1), x.index_select(1, t)",
    "x.masked_fill(m, -math.inf), i.masked_fill(m, 9), x.where(m, y), x.clamp_min(0), x.detach()",
    "s.sigmoid(), F.logsigmoid(s), F.softplus(s, 2)",
    "s.relu(), F.silu(x), F.gelu(x), x.abs().rsqrt()",
    "F.gelu(x, approximate='tanh'), x.erf(), torch.xlogy(s, s.T), torch.special.entr(s)",
    "x.add(y, alpha=2), torch.sub(x, 1), torch.div(i, 2, rounding_mode='floor'), x.pow(2), x.neg()",
    "c.permute(2, 0, 1), c.transpose(0, 1), x.t()",
    "c.view(-1, c.size(-1)), c.flatten(1), v.unsqueeze(1)",
    "d.expand(-1, 4), d.expand_as(c)",
    "c.flatten(1).unflatten(1, (5, -1)), x.T.contiguous().view_as(x)",
    "x.new_zeros(2, len(x))",
    "torch.ones(len(x), len(v), device=x.device), x * torch.tensor(2.0).double()",
    "x + torch.tensor([1, 2, 3, 4, 5]), F.one_hot(t, len(v))",
    "F.linear(c, x, y[:, 0]), x / x.numel()",
    "F.cross_entropy(x, t)",
    "F.cross_entropy(x, t, reduction='none', ignore_index=0), F.nll_loss(x, t)",
    "F.cross_entropy(x, t, v.abs(), label_smoothing=0.1, ignore_index=2), F.cross_entropy(v, t[0])",
    "F.cross_entropy(x, y.softmax(1), v.abs(), label_smoothing=0.1)",
    "F.cross_entropy(c, (i[:2] > 0).long())",
    "F.kl_div(x, y.relu(), reduction='batchmean')",
    "F.kl_div(x, y, reduction='sum', log_target=True)",
    "x.norm(), x.norm(dim=-1), torch.norm(c, 1, (0, 2), True), F.normalize(h)",
    "F.normalize(x, 1, 0), F.cosine_similarity(x, y), torch.cosine_similarity(c, d, -1)",
    "*x.chunk(2, 1), *(x + y).chunk(4, -1), *x[:0].chunk(2), *torch.split(x, 2)",
    "*x.split([1, 4], 1), *(x + y).split(9)",
    "*x.unbind(), *torch.unbind(c * 2, -2), x / x.shape[:-1].numel(), x * c.size()[1:].numel()",
]


def run(case, library, convert):
    names = [name for name in ARRAYS if name in compile(f"({case})", "", "eval").co_names]
    modules = {"L": library, "F": F, "math": math, "np": np, "torch": torch}
    function = eval(f"lambda {', '.join(names)}: ({case})", modules)
    check(function, *(convert(ARRAYS[name]) for name in names))


@pytest.mark.parametrize("case", BOTH + NUMPY)
def test_numpy(case):
    run(case.replace(".mT", ".swapaxes(-1, -2)") if np.__version__ < "2" else case, np, np.asarray)


@pytest.mark.parametrize("case", BOTH + TORCH)
def test_torch(case):
    run(case, torch, torch.from_numpy)


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy])
def test_own_functions(convert):
    def function(x, m, d):
        p = sm.softmax(x, temperature=0.5, softcap=2.0, mask=m, zero_masked_rows=True)
        return p, sm.log_softmax(x, 0, mask=x), sm.logsumexp(x), sm.softmax(x, temperature=d)

    check(function, *map(convert, (ARRAYS["x"], ARRAYS["m"], abs(ARRAYS["v"][:3]))))


def test_two_tensors_of_indices():
    run("x[t % 3, t], c[t % 2, :, t], c[:, t % 3, t]", np, np.asarray)


def test_only_a_cast_rounds_to_16_bits():
    x = torch.tensor([1 + 2**-10, 256.0])
    assert sm.jit(lambda x: x.bfloat16().float())(x).tolist() == [1, 256]
    assert sm.jit(lambda x: (x + 1) - x)(x.bfloat16()).tolist() == [1, 1]


def test_an_index_out_of_range_gives_nan():
    picked = sm.jit(lambda v, t: v[t])(np.float32([1, 2]), np.array([-3, -2, 1, 2, 2**40]))
    np.testing.assert_array_equal(picked, [np.nan, 1, 2, np.nan, np.nan])


def test_a_loss_under_autocast_is_float32():
    loss, x, t = sm.jit(F.cross_entropy), torch.ones(2, 3).bfloat16(), torch.tensor([0, 1])
    assert loss(x, t).dtype == torch.bfloat16
    with torch.autocast("cpu"):
        assert loss(x, t).dtype == torch.float32


def test_the_default_dtype_is_followed():
    halve, i = sm.jit(lambda i: i / 2), torch.arange(3)
    assert halve(i).dtype == torch.float32
    torch.set_default_dtype(torch.float64)
    try:
        assert halve(i).dtype == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
