"""Random calls of attention and its gradient, and PyTorch's of all scores in f64."""

import math

import softmax_mlir as sm
import torch
from softmax_mlir import _attention


def compile_with(monkeypatch, target, **options):
    """Has `sm.attention` use a target that it cannot be asked for."""

    def kernel_for(program, *types):
        return sm.compile(program(*types), target, **options)

    monkeypatch.setattr(_attention, "kernel_for", kernel_for)
    monkeypatch.setattr(_attention, "_RECENT", {})


def dense_scores(q, k, causal=False, mask=None, offset=0, window=None, softcap=None, **_):
    scores = q @ k.repeat_interleave(q.shape[1] // k.shape[1], 1).mT / math.sqrt(q.shape[3])
    if softcap:
        scores = softcap * torch.tanh(scores / softcap)
    if mask is not None:
        scores = scores.where(mask, -math.inf) if mask.dtype == torch.bool else scores + mask
    ahead = torch.arange(k.shape[2]) - torch.arange(q.shape[2])[:, None] - offset
    hidden = (causal & (ahead > 0)) | (ahead.abs() >= (window or math.inf))
    return scores.masked_fill(hidden, -math.inf)


def dense(q, k, v, sinks=None, **options):
    scores = dense_scores(q, k, **options)
    if sinks is not None:
        scores = torch.cat([scores, sinks[:, None, None].expand(*q.shape[:3], 1)], -1)
    blind = scores.isneginf().all(-1, keepdim=True)
    scores = scores.masked_fill(blind, 0)
    p = scores.softmax(-1).masked_fill(blind, 0)[..., : k.shape[2]]
    lse = scores.logsumexp(-1).masked_fill(blind[..., 0], -math.inf)
    return p @ v.repeat_interleave(q.shape[1] // v.shape[1], 1), lse


def draw_call(rng, all_queries, all_keys, depths):
    """Gives the tensors that can have gradients, and the other options."""

    def normal(*shape):
        return torch.tensor(rng.standard_normal(shape))

    def heads_of(count, length, depth):
        if rng.random() < 0.5:
            return normal(batch, length, count, depth).transpose(1, 2)
        return normal(batch, count, length, depth)

    batch, key_heads, group = rng.integers(1, 3, 3).tolist()
    heads = key_heads * group
    queries, keys, depth = (int(rng.choice(each)) for each in (all_queries, all_keys, depths))
    width = depth if rng.random() < 0.6 else int(rng.integers(1, 40))
    tensors = {
        "q": heads_of(heads, queries, depth),
        "k": heads_of(key_heads, keys, depth),
        "v": heads_of(key_heads, keys, width),
    }
    options = {"causal": rng.random() < 0.5, "offset": int(rng.integers(-2, keys))}
    for name, value in (("window", int(rng.integers(1, 100))), ("softcap", 2.0)):
        if rng.random() < 0.3:
            options[name] = value
    if rng.random() < 0.4:
        tensors["sinks"] = normal(heads)
    if rng.random() < 0.7:
        shape = [n if rng.random() < 0.6 else 1 for n in (batch, heads, queries)]
        # Stretches of hidden keys, so that some blocks are hidden whole.
        seen = normal(*shape, keys) > -1
        seen &= torch.arange(keys) // int(rng.choice([1, 150])) % 2 == 0
        if rng.random() < 0.4:
            options["mask"] = seen
        else:
            tensors["mask"] = normal(*seen.shape).masked_fill(~seen, -math.inf)
    return tensors, options


def compare(rng, tensors, options, dtype):
    """Gives the name, our value and the right one of each result and of some gradients.

    Each key that no query sees holds NaN or inf.
    """
    own = {name: tensor.to(dtype).clone() for name, tensor in tensors.items()}
    twins = {name: tensor.double().clone() for name, tensor in own.items()}
    scores = dense_scores(**twins, **options)
    unseen = scores.isneginf().all(2).unflatten(1, (own["k"].shape[1], -1)).all(2)
    own["k"][unseen], own["v"][unseen] = rng.choice([math.nan, math.inf], 2)
    names = [name for name in tensors if rng.random() < 0.8] or ["k"]
    for name in names:
        own[name].requires_grad_(), twins[name].requires_grad_()

    count = int(rng.integers(1, 3))
    results = sm.attention(**own, **options, return_lse=count == 2)
    results, expected = results if count == 2 else [results], dense(**twins, **options)[:count]
    weights = [torch.tensor(rng.standard_normal(each.shape)).to(each.dtype) for each in results]
    ours = torch.autograd.grad(results, [own[name] for name in names], weights)
    theirs = torch.autograd.grad(
        [each for each in expected if each.requires_grad],
        [twins[name] for name in names],
        [weight.double() for weight, each in zip(weights, expected) if each.requires_grad],
    )
    for name, gradient in zip(names, ours):
        assert name not in ("k", "v") or not gradient[unseen].any()
    found = zip(["o", "lse"][:count] + names, [*results, *ours], [*expected, *theirs])
    return [(name, actual.detach(), wanted.detach()) for name, actual, wanted in found]
