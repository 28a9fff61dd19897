"""Attention, against the whole matrix of scores in f64."""

import numpy as np
import pytest
import reference
import softmax_mlir as sm
import torch
from support import ROOT, normal, run_python, to_f64


def operands(queries=9, keys=21, key_heads=2, element="f32"):
    shapes = (2, 4, queries, 16), (2, key_heads, keys, 16), (2, key_heads, keys, 24)
    return [normal(*shape, element=element, scale=1, seed=n) for n, shape in enumerate(shapes)]


def expect(q, k, v, causal=False, scale=0.25, mask=None, offset=0, window=None, softcap=None):
    k, v = (np.repeat(to_f64(a), q.shape[1] // a.shape[1], 1) for a in (k, v))
    scores = to_f64(q) @ k.swapaxes(2, 3) * scale
    if softcap:
        scores = softcap * np.tanh(scores / softcap)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    ahead = np.arange(k.shape[2]) - np.arange(q.shape[2])[:, None] - offset
    hidden = (causal & (ahead > 0)) | (abs(ahead) >= (window or np.inf))
    return reference.expect("zero_masked", np.where(hidden, -np.inf, scores))[0] @ v


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"causal": True, "scale": -0.1},
        {"causal": True, "offset": 12},
        {"causal": True, "offset": -3},
        {"causal": True, "offset": 12, "window": 4},
        {"window": 3, "offset": 1},
        {"softcap": 1.5, "mask": normal(4, 9, 21, scale=1)},
        {"causal": True, "mask": normal(2, 1, 1, 21, seed=4) > 0},
    ],
    ids=lambda options: "-".join(options),
)
def test_options(options):
    q, k, v = operands()
    reference.assert_near(sm.attention(q, k, v, **options), expect(q, k, v, **options))


@pytest.mark.parametrize(
    ("queries", "keys", "key_heads"), [(1, 3000, 1), (70, 300, 4), (3, 0, 2), (0, 5, 2)]
)
def test_shapes(queries, keys, key_heads):
    q, k, v = operands(queries, keys, key_heads)
    reference.assert_near(sm.attention(q, k, v), expect(q, k, v))


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_half_precision(element):
    q, k, v = operands(element=element)
    o, expected = sm.attention(q, k, v, causal=True), expect(q, k, v, causal=True)
    assert o.dtype == q.dtype
    reference.assert_near(to_f64(o), expected, element=element)


@pytest.mark.parametrize("queries", [1, 3, 20])
@pytest.mark.parametrize(
    ("options", "unseen"),
    [
        ({"causal": True, "offset": 9}, lambda queries: slice(9 + queries, None)),
        ({"window": 5, "offset": 40}, lambda queries: np.r_[:36, 44 + queries : 64]),
        ({"mask": np.arange(64) % 3 > 0, "softcap": 2.0}, lambda queries: slice(None, None, 3)),
        ({"mask": np.where(np.arange(64) < 40, 1, -np.inf)}, lambda queries: slice(40, None)),
    ],
    ids=["causal", "window", "mask", "added"],
)
def test_unseen_keys_may_hold_anything(queries, options, unseen):
    q, k, v = operands(queries, 64)
    expected, clean = expect(q, k, v, **options), sm.attention(q, k, v, **options)
    reference.assert_near(clean, expected)
    for junk in (np.nan, np.inf):
        k[:, :, unseen(queries)] = v[:, :, unseen(queries)] = junk
        np.testing.assert_array_equal(sm.attention(q, k, v, **options), clean)


def test_agrees_with_pytorch_on_a_models_layout():
    q, k, v = (torch.tensor(a).transpose(1, 2).contiguous().transpose(1, 2) for a in operands())
    expected = torch.nn.functional.scaled_dot_product_attention(
        q.double(), k.double(), v.double(), is_causal=True, enable_gqa=True
    )
    reference.assert_near(sm.attention(q, k, v, causal=True).numpy(), expected.numpy())


def test_a_layer_of_distilgpt2():
    from transformers import AutoModel, AutoTokenizer

    name = "distilbert/distilgpt2"
    model = AutoModel.from_pretrained(name, dtype=torch.float32)
    text = (ROOT / "docs/design.md").read_text(encoding="utf-8")
    tokens = AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids[:, :300]
    with torch.no_grad():
        layer, hidden = model.h[3], model(tokens, output_hidden_states=True).hidden_states[3]
        projected = layer.attn.c_attn(layer.ln_1(hidden))
    q, k, v = projected.view(1, 300, 3, 12, 64).permute(2, 0, 3, 1, 4).numpy()
    expected = expect(q, k, v, causal=True, scale=0.125)
    reference.assert_near(sm.attention(q, k, v, causal=True), expected)
    reference.assert_near(sm.attention(q[:, :, -1:], k, v), expected[:, :, -1:])


def test_mistakes_are_named():
    q, k, v = operands()
    for arguments, message in [
        ((q[0], k[0], v[0]), r"\(batch, heads, length, depth\)"),
        ((q[..., :8], k, v), "batch and depth"),
        ((q, k, v[:, :, :5]), "batch, heads and length"),
        ((q[:, :3], k, v), "a multiple"),
    ]:
        with pytest.raises(ValueError, match=message):
            sm.attention(*arguments)
    with pytest.raises(TypeError, match="one dtype"):
        sm.attention(q, k, v.astype(np.float16))
    with pytest.raises(ValueError, match="window must be at least 1"):
        sm.attention(q, k, v, window=0)
    with pytest.raises(ValueError, match=r"sinks has shape \(2,\), but q has 4 heads"):
        sm.attention(q, k, v, sinks=np.zeros(2, "f"))


@pytest.mark.parametrize("queries", [1, 9, 40])
def test_sinks_and_logsumexp(queries):
    q, k, v = operands(queries)
    sinks = np.array([-np.inf, 0, 3, 1000], "f")
    o, lse = sm.attention(q, k, v, causal=True, offset=-1, sinks=sinks, return_lse=True)
    scores = to_f64(q) @ np.repeat(to_f64(k), 2, 1).swapaxes(2, 3) / 4
    scores[..., np.arange(21) >= np.arange(queries)[:, None]] = -np.inf
    keys_alone = np.logaddexp.reduce(scores, -1)
    expected = np.logaddexp(keys_alone, sinks[:, None])
    np.testing.assert_allclose(lse, expected, rtol=1e-6, atol=1e-6)
    share = np.exp(keys_alone - np.where(np.isinf(expected), 0, expected))
    reference.assert_near(o, expect(q, k, v, causal=True, offset=-1) * share[..., None])


@pytest.mark.parametrize(("element", "epsilon"), [("f16", 2**-10), ("bf16", 2**-7)])
def test_rounded_probabilities(element, epsilon):
    q, k, v = operands(40, 301, element=element)
    v = np.ascontiguousarray(v[..., :16])
    o, expected = sm.attention(q, k, v, round_probabilities=True), expect(q, k, v)
    bound = epsilon * (expect(q, k, abs(to_f64(v))) + abs(expected))
    assert (abs(to_f64(o) - expected) <= bound).all()


UNREADABLE = """
import ctypes, mmap, softmax_mlir as sm, torch
from softmax_mlir.torch import flex_attention

def with_a_hole(values):
    # Keys 256 to 1,791, of 256 bytes each, are pages that end the process if they are read.
    pages = torch.frombuffer(mmap.mmap(-1, values.nbytes), dtype=values.dtype).view(values.shape)
    start = ctypes.c_void_p(pages.copy_(values).data_ptr() + 256 * 256)
    assert ctypes.CDLL(None).mprotect(start, 1536 * 256, 0) == 0
    return pages.requires_grad_()

whole = [torch.randn(1, 1, 2048, 64, requires_grad=True) for _ in range(2)]
k, v = (with_a_hole(each.detach()) for each in whole)
seen = (torch.arange(2048) < 200) | (torch.arange(2048) >= 1800)
owner = (~seen).long()
added = torch.zeros(2048).where(seen, -torch.inf)
for queries, attend in (
    (1, lambda q: sm.attention(q, k, v, mask=seen)),
    (30, lambda q: sm.attention(q, k, v, mask=seen.repeat(30, 1))),
    (5, lambda q: sm.attention(q, k, v, mask=added)),
    (30, lambda q: flex_attention(q, k, v, None, lambda b, h, i, j: owner[i] == owner[j])),
    (5, lambda q: flex_attention(q, k, v, None, lambda b, h, i, j: (j - 200) % 2048 >= 1600)),
):
    q = torch.randn(1, 1, queries, 64, requires_grad=True)
    ours = attend(q)
    theirs = torch.nn.functional.scaled_dot_product_attention(q, *whole, seen[None])
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(ours.sum(), (q, k, v)), torch.autograd.grad(theirs.sum(), (q, *whole))
    )
"""


def test_hidden_blocks_are_not_read():
    run_python("-c", UNREADABLE)
