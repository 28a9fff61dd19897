"""Checks the arguments of each loss, and chooses its program."""

from __future__ import annotations

from math import inf
from typing import Any

from . import _loss_programs as programs
from ._arguments import (
    Call,
    Checks,
    check_float,
    is_number,
    result_element,
    row_shape,
    rows_of,
    score_of,
    type_of,
)
from ._builder import FLOATS, real_type
from ._libraries import DTYPE_NAMES
from ._loss_programs import CrossEntropy, Reduction


def label_element(labels: Any, shape: tuple[int, ...], hint: str = "") -> str:
    element = type_of(labels)[0]
    if element not in ("i8", "i16", "i32", "i64"):
        raise TypeError(f"labels must be signed integers, not {DTYPE_NAMES[element]}{hint}")
    if tuple(labels.shape) != shape:
        raise ValueError(
            f"labels has shape {tuple(labels.shape)}, but the rows of logits have shape {shape}"
        )
    return element


def check_reduction(reduction: str) -> str:
    if reduction not in ("none", "sum", "mean"):
        raise ValueError(f"reduction must be 'none', 'sum' or 'mean', not {reduction!r}")
    return reduction


def check_terms(label_smoothing: float, z_loss: float) -> None:
    for name, value in (("label_smoothing", label_smoothing), ("z_loss", z_loss)):
        if not is_number(value):
            raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 <= label_smoothing <= 1:
        raise ValueError(f"label_smoothing must be from 0 to 1, not {label_smoothing}")
    if not 0 <= z_loss < inf:
        raise ValueError(f"z_loss must be finite and not negative, not {z_loss}")


def _weight_element(weight: Any, classes: int) -> str:
    element = check_float(type_of(weight)[0], "the class weights")
    if tuple(weight.shape) != (classes,):
        raise ValueError(
            f"the class weights have shape {tuple(weight.shape)}, but there are {classes} classes"
        )
    return element


def cross_entropy(
    checks: Checks,
    logits: Any,
    labels: Any,
    ignore_index: int,
    axis: int,
    dtype: Any,
    weight: Any,
    label_smoothing: float,
    z_loss: float,
    temperature: Any,
    softcap: float | None,
    mask: Any,
    reduction: str,
) -> Call:
    rows, shape = rows_of(type_of(logits), axis, "logits"), tuple(logits.shape)
    target, classes = type_of(labels)[0], shape[rows.axis]
    if target in FLOATS and tuple(labels.shape) == shape:
        arguments = [logits, labels]
    else:
        hint = ", or else probabilities with the shape of logits"
        label_element(labels, row_shape(shape, rows.axis), hint)
        arguments = [logits, checks.labels(labels, classes, ignore_index), ignore_index]
    score, extras = score_of(shape, rows.axis, temperature, softcap, mask, checks)
    arguments += extras
    check_terms(label_smoothing, z_loss)
    # A term whose factor is 0 is left out, as it may be infinite.
    smooths, has_z_loss = bool(label_smoothing != 0), bool(z_loss != 0)
    if weight is not None:
        arguments.append(weight)
    arguments += [label_smoothing] * smooths + [z_loss] * has_z_loss
    weight_type = None if weight is None else _weight_element(weight, classes)
    options = CrossEntropy(target, score, weight_type, smooths, has_z_loss)
    reduced = Reduction(check_reduction(reduction), result_element(dtype, rows.element))
    return Call((programs.cross_entropy, rows, options, reduced), tuple(arguments))


def token_logprobs(
    checks: Checks,
    logits: Any,
    labels: Any,
    temperature: Any,
    ignore_index: int,
    axis: int,
    dtype: Any,
    softcap: float | None,
    mask: Any,
) -> Call:
    rows, shape = rows_of(type_of(logits), axis, "logits"), tuple(logits.shape)
    label_type = label_element(labels, row_shape(shape, rows.axis))
    labels = checks.labels(labels, shape[rows.axis], ignore_index)
    score, extras = score_of(shape, rows.axis, temperature, softcap, mask, checks)
    program = programs.token_logprobs, rows, result_element(dtype, rows.element), label_type, score
    return Call(program, (logits, labels, ignore_index, *extras))


def common_element(p: str, q: str) -> str:
    return p if p == q else real_type(p, q)


def kl_div(
    checks: Checks,
    p_logits: Any,
    q_logits: Any,
    temperature: Any,
    axis: int,
    dtype: Any,
    softcap: float | None,
    mask: Any,
    reduction: str,
) -> Call:
    rows, shape = rows_of(type_of(p_logits), axis, "p_logits"), tuple(p_logits.shape)
    q = check_float(type_of(q_logits)[0], "q_logits")
    if tuple(q_logits.shape) != shape:
        raise ValueError(f"p_logits has shape {shape}, but q_logits has {tuple(q_logits.shape)}")
    score, extras = score_of(shape, rows.axis, temperature, softcap, mask, checks)
    result = result_element(dtype, common_element(rows.element, q))
    reduced = Reduction(check_reduction(reduction), result)
    return Call((programs.kl_div, rows, q, score, reduced), (p_logits, q_logits, *extras))
