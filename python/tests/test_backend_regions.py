"""What the back end takes in with a softmax, however it is spelled."""

import math

import pytest
import torch
import torch.nn.functional as F
from compiled import check, labels_for, normal

LOWEST = torch.finfo(torch.float32).min
B, H, T, D = 2, 4, 100, 24
Q, K, V = (normal(B, H, T, D, seed=n) for n in range(3))
FEW_K, FEW_V = K[:, :2], V[:, :2]
SEEN = torch.ones(T, T, dtype=torch.bool).tril()
PADDED = torch.where(
    SEEN & (torch.arange(T) >= torch.tensor([0, 70])[:, None, None, None]), 0, LOWEST
)
X, Y, LABELS = normal(70, 1000), normal(70, 1000, seed=1), labels_for(1000, 70)
IGNORED = labels_for(1000, 70, ignored=True)


def repeated(x):
    batch, heads, length, depth = x.shape
    return x[:, :, None].expand(batch, heads, 2, length, depth).reshape(batch, -1, length, depth)


def capped(q, k, v, mask):
    s = torch.tanh(q @ repeated(k).transpose(2, 3) * 0.2 / 30) * 30 + mask
    p = F.dropout(F.softmax(s, dim=-1, dtype=s.dtype).to(q.dtype), 0.1, training=False)
    return (p @ repeated(v)).transpose(1, 2).contiguous().view(len(q), q.shape[2], -1)


def in_place(q, k, v, seen):
    s = torch.einsum("bhid,bhjd->bhij", q, k)
    s /= math.sqrt(q.size(-1))
    s.masked_fill_(~seen, -math.inf)
    return torch.einsum("bhij,bhjd->bhid", s.softmax(-1), v)


def stored_through_mask(q, k, v, seen):
    s = q @ k.mT / 5
    s[~seen.expand(s.shape)] = -math.inf
    return s.softmax(-1) @ v


def alibi(q, k, v):
    at = torch.arange(q.shape[2])
    slopes = 0.5 ** torch.arange(1, q.shape[1] + 1)
    s = q @ k.mT / 5 - slopes[:, None, None] * (at[:, None] - at).abs()
    hidden = torch.ones(len(at), len(at), dtype=torch.bool).triu(1)
    return s.masked_fill(hidden, -math.inf).softmax(-1) @ v


def flat_heads(q, k, v, bias):
    batch, heads, length, depth = q.shape
    q, k, v = (x.reshape(-1, length, depth) for x in (q, k, v))
    s = torch.baddbmm(bias.repeat(batch, 1, 1), q, k.transpose(1, 2), alpha=0.2)
    s = s.view(batch, heads, length, length) + bias[0]
    return torch.bmm(s.view(-1, length, length).softmax(-1), v)


def sinks(q, k, v, sink, mask):
    s = q @ k.mT / 5 + mask
    s = torch.cat([s, sink.reshape(1, -1, 1, 1).expand(len(q), -1, q.shape[2], -1)], -1)
    s = s - s.max(-1, keepdim=True).values
    return s.softmax(-1)[..., :-1] @ v


def divided_late(q, k, v):
    s = q @ k.mT / 5
    m = s.amax(-1, keepdim=True)
    e = (s - m).exp()
    return e @ v / e.sum(-1, keepdim=True)


def with_logsumexp(q, k, v):
    s = q @ k.mT / 5
    return s.softmax(-1) @ v, s.logsumexp(-1)


sdpa = F.scaled_dot_product_attention
ATTENTION = {
    "capped": (capped, Q, FEW_K, FEW_V, PADDED[:1]),
    "in place": (in_place, Q, K, V, SEEN),
    "stored through a mask": (stored_through_mask, Q, K, V, SEEN),
    "alibi": (alibi, Q, K, V),
    "trained bias": (
        lambda q, k, v, b: (q @ k.mT / 5 + b).softmax(-1) @ v,
        Q,
        K,
        V,
        normal(H, T, T),
    ),
    "flat heads": (flat_heads, Q, K, V, normal(H, T, T)),
    "sinks": (sinks, Q, K, V, normal(H), PADDED[:1]),
    "divided late": (divided_late, Q, K, V),
    "with logsumexp": (with_logsumexp, Q, K, V),
    "causal call": (
        lambda q, k, v: sdpa(q, k, v, is_causal=True, enable_gqa=True),
        Q,
        FEW_K,
        FEW_V,
    ),
    "masked call": (lambda q, k, v, m: sdpa(q, k, v, m, scale=0.1), Q[0], K[0], V[0], SEEN),
    "decoding": (
        lambda q, k, v: sdpa(q, repeated(k), repeated(v)),
        Q[:, :, :1],
        *normal(2, B, 2, 3000, D),
    ),
}


def written_out(x):
    e = torch.exp(x - x.max(dim=1).values[:, None])
    return e / e.sum(1, keepdim=True)


def detached_shift(x, labels):
    with torch.no_grad():
        m = x.amax(-1)
    return (x - m.unsqueeze(-1)).exp().sum(-1).log() + m - x[torch.arange(len(x)), labels]


def policy(x, labels):
    log_p = F.log_softmax(x / 0.7, -1)
    return log_p.gather(-1, labels[:, None]).squeeze(-1), -(log_p.exp() * log_p).sum(-1)


def distillation(x, y):
    return F.kl_div(F.log_softmax(x / 2, -1), F.softmax(y / 2, -1), reduction="batchmean") * 4


ROWS = {
    "written out": ("softmax", written_out, X),
    "module": ("softmax", torch.nn.LogSoftmax(0), X),
    "softmin": ("softmax", lambda x: F.softmin(x, 1), X),
    "channels last": ("softmax", lambda x: x.permute(0, 3, 1, 2).softmax(1), normal(2, 40, 50, 19)),
    "top-k": ("loss", lambda x: tuple(x.softmax(-1).topk(4)), X),
    "detached shift": ("loss", detached_shift, X, LABELS),
    "policy": ("loss", policy, X, LABELS),
    "distillation": ("loss", distillation, X, Y),
    "smoothed": ("loss", lambda x, y: F.cross_entropy(x, y, label_smoothing=0.1), X, IGNORED),
    "two steps": ("loss", lambda x, y: F.nll_loss(x.log_softmax(1), y), X, IGNORED),
}
MODES = pytest.mark.parametrize(("trains", "dynamic"), [(False, True), (True, False)])


@MODES
@pytest.mark.parametrize("name", ATTENTION)
def test_attention_is_one_sweep(name, trains, dynamic):
    [line] = check(*ATTENTION[name], trains=trains, dynamic=dynamic)
    assert ": attention on " in line and line.endswith("compiled, 1 sweep")


@MODES
@pytest.mark.parametrize("name", ROWS)
def test_rows_are_one_region(name, trains, dynamic):
    title, *call = ROWS[name]
    [line] = check(*call, trains=trains, dynamic=dynamic)
    assert f": {title} on " in line and "compiled" in line


CLASSES = 90_000  # A chunk then has 128 rows.
HIDDEN, WEIGHT = normal(2, 70, 8), normal(CLASSES, 8) / 3
TOKENS = labels_for(CLASSES, 2, 70, ignored=True)


def shifted(hidden, weight, tokens):
    logits = torch.tanh(F.linear(hidden, weight) / 30) * 30
    kept = logits[..., :-1, :].contiguous()
    return F.cross_entropy(kept.view(-1, kept.size(-1)), tokens[..., 1:].reshape(-1))


def classes_second(hidden, weight, tokens, bias):
    logits = F.linear(hidden, weight, bias).transpose(1, 2)
    return F.cross_entropy(logits, tokens, bias.detach().abs(), label_smoothing=0.1)


def weighted_rows(hidden, weight, tokens, share):
    logits = (hidden @ weight.T).flatten(0, 1)
    losses = F.cross_entropy(logits, tokens.view(-1), reduction="none").view(tokens.shape)
    return (losses * share).sum() / share.abs().sum()


def by_hand(hidden, weight, tokens):
    logits = hidden @ weight.T
    total = logits.logsumexp(2)
    return (total - logits.gather(2, tokens.abs()[..., None])[..., 0] + 1e-2 * total**2).mean()


def distilled(hidden, weight, teacher):
    log_p = F.linear(hidden, weight).log_softmax(-1)
    return F.kl_div(log_p, teacher.softmax(-1), reduction="batchmean")


HEADS = {
    "distilled": (distilled, HIDDEN, WEIGHT, normal(1, 70, CLASSES).expand(2, -1, -1)),
    "shifted": (shifted, HIDDEN, WEIGHT, TOKENS),
    "classes second": (classes_second, HIDDEN, WEIGHT, TOKENS, normal(CLASSES)),
    "weighted rows": (weighted_rows, HIDDEN, WEIGHT, TOKENS, normal(70)),
    "by hand": (by_hand, HIDDEN, WEIGHT, TOKENS),
}


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", HEADS)
def test_a_loss_takes_its_product(name, dynamic):
    [line] = check(*HEADS[name], trains=True, dynamic=dynamic)
    assert ": product and loss on " in line
