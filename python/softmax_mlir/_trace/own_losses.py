"""The package's own losses, when a traced function calls them. They keep their formulas."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

from .. import _loss_programs as formulas
from .._arguments import result_element
from .._builder import FLOATS, where
from .._loss_calls import check_reduction, check_terms, common_element
from . import elementwise, reductions, views
from .numbers import Size, example
from .score import apply_score
from .trace import Traced, current, step


def _result(dtype: Any, element: str) -> str:
    """Under PyTorch's autocast a loss is at least float32."""
    torch, first = sys.modules.get("torch"), next(iter(current().arrays.values()), None)
    if dtype is None and element in ("f16", "bf16") and torch and isinstance(first, torch.Tensor):
        from .torch_types import is_autocast

        return "f32" if is_autocast() else element
    return result_element(dtype, element)


def _require_shape(x: Traced, shape: Sequence[Size], name: str) -> None:
    if x.rank != len(shape) or not all(map(current().unify, shape, x.shape)):
        raise ValueError(f"{name} has shape {example(x.shape)}, but needs {example(tuple(shape))}")


def _rows(x: Traced, axis: Any) -> tuple[int, tuple[Size, ...]]:
    """The dimension of the classes, and the shape without it."""
    if x.dtype not in FLOATS:
        raise TypeError("logits must be floats")
    dim = views.normalize(axis, x.rank)
    return dim, x.shape[:dim] + x.shape[dim + 1 :]


def _check_labels(labels: Traced, shape: Sequence[Size]) -> None:
    if labels.dtype in (*FLOATS, "i1"):
        raise TypeError("labels must be signed integers")
    _require_shape(labels, shape, "labels")


def _reduce(losses: Traced, shares: Traced | None, reduction: str, element: str) -> Traced:
    if check_reduction(reduction) == "mean" and shares is None:
        losses = reductions.mean(losses, None, False, losses.dtype)
    elif reduction != "none":
        losses = reductions.total(losses, None, False, losses.dtype)
    if reduction == "mean" and shares is not None:
        divisor = reductions.total(shares, None, False, shares.dtype)
        losses = elementwise.call("div", [losses, divisor], losses.dtype)
    return dataclasses.replace(losses, dtype=element)


def cross_entropy(
    logits: Traced,
    labels: Traced,
    ignore_index: Any = -100,
    *,
    axis: Any = -1,
    dtype: Any = None,
    weight: Traced | None = None,
    label_smoothing: Any = 0.0,
    z_loss: Any = 0.0,
    temperature: Any = None,
    softcap: Any = None,
    mask: Any = None,
    reduction: str = "none",
) -> Traced:
    (dim, shape), element = _rows(logits, axis), _result(dtype, logits.dtype)
    check_terms(label_smoothing, z_loss)
    if labels.dtype in FLOATS:
        _require_shape(labels, logits.shape, "a target of probabilities")
    else:
        _check_labels(labels, shape)
    if weight is not None:
        _require_shape(weight, [logits.shape[dim]], "weight")
    score = apply_score(logits, dim, element, temperature, softcap, mask)
    real, shares = score.dtype, None
    with step() as s:
        indices = s.indices(score.shape, swept=[dim])
        value, j, rows = (
            s.read(score, indices, real),
            indices[dim],
            indices[:dim] + indices[dim + 1 :],
        )
        terms = formulas.Terms(
            None if weight is None else s.read(weight, [j], real),
            *(s.read(x, [], real) if x != 0 else None for x in (label_smoothing, z_loss)),
        )
        if labels.dtype in FLOATS:
            loss = terms.of_probabilities(value, j, s.read(labels, indices, real))
        else:
            label = s.read(labels, rows, "i64")
            loss, share = terms.of_label(value, j, label, label == s.read(ignore_index, [], "i64"))
            shares = s.write(share, rows, shape, real) if reduction == "mean" else None
        losses = s.write(loss, rows, shape, real)
    return _reduce(losses, shares, reduction, element)


def token_logprobs(
    logits: Traced,
    labels: Traced,
    temperature: Any = None,
    *,
    ignore_index: Any = -100,
    axis: Any = -1,
    dtype: Any = None,
    softcap: Any = None,
    mask: Any = None,
) -> tuple[Traced, ...]:
    (dim, shape), element = _rows(logits, axis), _result(dtype, logits.dtype)
    _check_labels(labels, shape)
    score = apply_score(logits, dim, element, temperature, softcap, mask)
    with step() as s:
        indices = s.indices(score.shape, swept=[dim])
        value, j = s.read(score, indices, score.dtype), indices.pop(dim)
        label = s.read(labels, indices, "i64")
        ignored = label == s.read(ignore_index, [], "i64")
        both = formulas.log_probability(value, j).pick(label, j), formulas.entropy(value, j)
        return tuple(s.write(where(ignored, 0, each), indices, shape, element) for each in both)


def kl_div(
    p_logits: Traced,
    q_logits: Traced,
    temperature: Any = None,
    *,
    axis: Any = -1,
    dtype: Any = None,
    softcap: Any = None,
    mask: Any = None,
    reduction: str = "none",
) -> Traced:
    (dim, shape), _ = _rows(p_logits, axis), _rows(q_logits, axis)
    _require_shape(q_logits, p_logits.shape, "q_logits")
    common = common_element(p_logits.dtype, q_logits.dtype)
    element = _result(dtype, common)
    real = common_element(common, element)
    p, q = (apply_score(x, dim, real, temperature, softcap, mask) for x in (p_logits, q_logits))
    with step() as s:
        indices = s.indices(p.shape, swept=[dim])
        first, second = (s.read(x, indices, p.dtype) for x in (p, q))
        losses = s.write(
            formulas.divergence(first, second, indices.pop(dim)), indices, shape, p.dtype
        )
    return _reduce(losses, None, reduction, element)
