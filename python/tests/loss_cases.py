"""Calls of the losses, each beside the same loss in PyTorch's own functions."""

from math import inf

import numpy as np
import reference
import torch
import torch.nn.functional as F
from support import normal, to_f64


def scores(x, temperature=None, softcap=None, mask=None):
    if isinstance(temperature, torch.Tensor) and 0 < temperature.ndim < x.ndim:
        temperature = temperature[..., None]
    s = x if temperature is None else x / temperature
    s = s if softcap is None else softcap * torch.tanh(s / softcap)
    if mask is None:
        return s
    return s + mask if mask.is_floating_point() else s.masked_fill(~mask, -inf)


def cross_entropy(
    x, target, ignore_index=-100, weight=None, label_smoothing=0, z_loss=0, reduction="none", **rest
):
    s = scores(x, **rest)
    flat, is_soft = s.reshape(-1, s.shape[-1]), target.is_floating_point()
    target = target.reshape(flat.shape if is_soft else -1)
    options = {"reduction": reduction, "label_smoothing": label_smoothing}
    loss = F.cross_entropy(flat, target, weight, ignore_index=ignore_index, **options)
    counts = torch.ones(len(flat), dtype=torch.bool) if is_soft else target != ignore_index
    if z_loss:
        extra = z_loss * flat.logsumexp(-1).square() * counts
        divisor = counts.sum() if is_soft or weight is None else weight[target[counts]].sum()
        loss = loss + {"none": extra, "sum": extra.sum(), "mean": extra.sum() / divisor}[reduction]
    return loss.reshape(s.shape[:-1]) if reduction == "none" else loss


def _expect(log_p, values):
    return (log_p.exp() * values.masked_fill(log_p == -inf, 0)).sum(-1)


def token_logprobs(x, labels, ignore_index=-100, **rest):
    log_p, counts = scores(x, **rest).log_softmax(-1), labels != ignore_index
    picked = log_p.gather(-1, (labels * counts)[..., None])[..., 0]
    return torch.where(counts, picked, 0), torch.where(counts, -_expect(log_p, log_p), 0)


def kl_div(p, q, reduction="none", **rest):
    log_p, log_q = (scores(x, **rest).log_softmax(-1) for x in (p, q))
    rows = _expect(log_p, log_p - log_q)
    return rows if reduction == "none" else getattr(rows, reduction)()


def draw(rows=(2, 3), classes=301, dtype=torch.float32):
    """The tensors that the cases name. No label's class is masked."""

    def floats(*shape, seed):
        return torch.tensor(normal(*shape, scale=2, seed=seed))

    labels = torch.tensor(np.random.default_rng(0).integers(classes, size=rows))
    keep = (floats(classes, seed=1) > -1).index_fill(0, labels.ravel(), True)
    labels.view(-1)[1:2] = -100
    tensors = {
        "x": floats(*rows, classes, seed=2),
        "y": floats(*rows, classes, seed=3),
        "soft": floats(*rows, classes, seed=4).softmax(-1),
        "weights": floats(classes, seed=5).sigmoid(),
        "heats": 0.5 + floats(*rows, seed=6).sigmoid(),
        "bias": floats(classes, seed=7),
    }
    return {"labels": labels, "keep": keep} | {name: x.to(dtype) for name, x in tensors.items()}


TERMS = {"label_smoothing": 0.1, "z_loss": 0.01}
SCORE = {"temperature": 0.7, "softcap": 5.0}
# The function, its second argument, and its options. A word that `draw` knows is that tensor.
CASES = {
    "mean": (cross_entropy, "labels", {"reduction": "mean"}),
    "smoothed": (cross_entropy, "labels", {"label_smoothing": 0.2}),
    "weighted": (cross_entropy, "labels", {"weight": "weights", "reduction": "mean"}),
    "masked": (cross_entropy, "labels", {"mask": "keep", "z_loss": 0.1, "reduction": "sum"}),
    "everything": (
        cross_entropy,
        "labels",
        {**TERMS, **SCORE, "weight": "weights", "mask": "bias", "reduction": "mean"},
    ),
    "soft": (cross_entropy, "soft", {"temperature": "heats"}),
    "soft_everything": (
        cross_entropy,
        "soft",
        {**TERMS, **SCORE, "weight": "weights", "reduction": "mean"},
    ),
    "token_logprobs": (token_logprobs, "labels", {"temperature": 0.7}),
    "token_logprobs_masked": (
        token_logprobs,
        "labels",
        {"temperature": "heats", "softcap": 5.0, "mask": "keep"},
    ),
    "kl_div": (kl_div, "y", {"temperature": 2.0}),
    "kl_div_masked": (
        kl_div,
        "y",
        {"temperature": "heats", "softcap": 5.0, "mask": "keep", "reduction": "mean"},
    ),
}


def bind(case, module=None):
    """The case as a function of what `draw` gives: that of `module`, or else PyTorch's."""
    function, second, options = CASES[case]
    function = getattr(module, function.__name__) if module else function

    def call(tensors):
        named = {k: tensors.get(v, v) if isinstance(v, str) else v for k, v in options.items()}
        return function(tensors["x"], tensors[second], **named)

    return call


def evaluate(function, tensors, is_wide=False):
    """The results, and the gradients of all floats but the class weights, which PyTorch lacks."""
    tensors = {
        name: x.detach().to(torch.float64 if is_wide else x.dtype).requires_grad_(name != "weights")
        if x.is_floating_point()
        else x
        for name, x in tensors.items()
    }
    results = function(tensors)
    results = results if isinstance(results, tuple) else (results,)
    # Small whole numbers, which every dtype holds.
    cotangents = [
        (1 + n + torch.arange(y.numel()) % 3).reshape(y.shape).to(y.dtype)
        for n, y in enumerate(results)
    ]
    leaves = {name: x for name, x in tensors.items() if x.requires_grad}
    gradients = torch.autograd.grad(results, list(leaves.values()), cotangents, allow_unused=True)
    found = {f"gradient of {name}": x for name, x in zip(leaves, gradients) if x is not None}
    return {f"result {n}": y for n, y in enumerate(results)} | found


def compare(ours, theirs, tensors, element="f32"):
    actual, expected = evaluate(ours, tensors), evaluate(theirs, tensors, is_wide=True)
    assert actual.keys() == expected.keys()
    for name, value in actual.items():
        reference.assert_near(to_f64(value), to_f64(expected[name]), name, element)
