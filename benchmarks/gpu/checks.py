"""Compares every element of a contestant's result with PyTorch in f64."""

from __future__ import annotations

from typing import TYPE_CHECKING

import loss_peers
import torch
from loss_programs import LOSSES, SAMPLERS
from suite import TOP, Problem
from targets import OURS

if TYPE_CHECKING:
    from devices import Tensors

CHUNK_ELEMENTS = 1 << 24
FRACTION_BITS = {"f16": 10, "bf16": 7}


def last_place(values: torch.Tensor, fraction_bits: int) -> torch.Tensor:
    return torch.exp2(values.abs().log2().floor() - fraction_bits)


def require_within(values: torch.Tensor, expected: torch.Tensor, bound: torch.Tensor) -> None:
    if values.shape != expected.shape:
        raise ValueError(f"wrong result: its shape is {tuple(values.shape)}")
    if wrong := int((~((values - expected).abs() <= bound)).sum()):
        raise ValueError(f"wrong result: {wrong} of {expected.numel()} are out of bounds")


def _check_rows(problem: Problem, is_ours: bool, inputs: Tensors, results: Tensors) -> None:
    x = inputs[0].double()
    peak = x.amax(1, keepdim=True)
    shifted = x - peak
    log_sum = shifted.exp().sum(1, keepdim=True).log()
    actual = [results[0].double()]
    if problem.op in ("softmax", "softmax_topk"):
        if problem.op == "softmax_topk":
            # Any of several tied columns may be named.
            actual.append((shifted.gather(1, results[1]) - log_sum).exp())
            shifted = shifted.topk(TOP).values
        scale = expected = (shifted - log_sum).exp()
        bound = (32 - 2 * shifted) * 2.0**-23 * expected
    else:
        if problem.op == "cross_entropy":
            expected = (log_sum - shifted.gather(1, inputs[1][:, None])).squeeze(1)
        else:
            expected = shifted - log_sum if problem.writes_rows else (peak + log_sum).squeeze(1)
        scale = 1 + expected.abs()
        bound = (32 + 2 * expected.abs()) * 2.0**-23
        if problem.op == "logsumexp":
            bound += last_place(peak.squeeze(1), 23)

    # We are held to the numerical contract. A peer only has to compute the same function.
    if not is_ours:
        bound = scale * (1e-3 if problem.element == "f32" else 2.0**-5)
    elif problem.element == "bf16":
        bound += last_place(expected, 7)
    for values in actual:
        require_within(values, expected, bound)


def _check_attention(problem: Problem, is_ours: bool, inputs: Tensors, results: Tensors) -> None:
    k, v, q = (each.double() for each in inputs)
    scores = q.view(len(k), problem.queries, -1) @ k.mT * k.shape[2] ** -0.5
    expected = (scores.softmax(-1) @ v).view(q.shape)
    if is_ours:
        bound = 2e-5 * expected.abs().max()
        if problem.element != "f32":
            bound = bound + last_place(expected, 7)
    else:
        bound = expected.abs().max() * 2.0**-5
    require_within(results[0].double(), expected, bound)


def _check_loss(problem: Problem, is_ours: bool, inputs: Tensors, results: Tensors) -> None:
    wide = [each.double() if each.is_floating_point() else each for each in inputs]
    for actual, expected in zip(results, loss_peers.solver(problem)(*wide)):
        share = 2e-5 if is_ours else 1e-3 if actual.dtype == torch.float32 else 2.0**-5
        bound = share * expected.abs().max()
        if actual.dtype == torch.bfloat16:
            bound = bound + last_place(expected, 7)
        require_within(actual.double(), expected, bound)


def _check_sample(problem: Problem, is_ours: bool, inputs: Tensors, results: Tensors) -> None:
    """Rounding may move the nucleus's end by a column, which is under `slack` of it."""
    uniform, _, top_k, top_p, _ = SAMPLERS[problem.op]
    slack, token = 1e-4, results[0][:, None]
    best, order = inputs[0].double().sort(descending=True, stable=True)
    p = best[:, : int(top_k) or None].softmax(1)
    p = p.where(p.cumsum(1) - p < top_p, 0)
    p = torch.zeros_like(best).scatter(1, order[:, : p.shape[1]], p / p.sum(1, keepdim=True))
    own = p.gather(1, token)[:, 0]
    require_within(results[1].double(), own.log(), torch.tensor(slack))
    if is_ours:
        middle = p.cumsum(1).gather(1, token)[:, 0] - own / 2
        require_within(middle, torch.full_like(own, uniform), own / 2 + slack)


def check_copy(inputs: Tensors, results: Tensors) -> None:
    if not torch.equal(results[0], inputs[0].view(-1)[: len(results[0])]):
        raise ValueError("wrong result: the copy differs")


def check(problem: Problem, contestant: str, inputs: Tensors, results: Tensors) -> None:
    if problem.op == "attention":
        _check_attention(problem, contestant == OURS, inputs, results)
        return
    if problem.op in SAMPLERS:
        _check_sample(problem, contestant == OURS, inputs, results)
        return
    step = max(CHUNK_ELEMENTS * problem.shape[0] // problem.elements, 1)
    for first in range(0, problem.shape[0], step):
        chunks = ([t[first : first + step] for t in each] for each in (inputs, results))
        (_check_loss if problem.op in LOSSES else _check_rows)(problem, contestant == OURS, *chunks)
