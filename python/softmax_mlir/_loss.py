"""Cross entropy and its gradient."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from . import _programs
from ._arguments import (
    AnyArray,
    Array,
    broadcast,
    check_float,
    is_number,
    kernel_for,
    loss_dtype,
    result_element,
    row_shape,
    rows_of,
    with_autograd,
)
from ._compile import Kernel
from ._libraries import DTYPE_NAMES
from ._native import GradientError, find_wrong_label, type_of


def label_element(labels: Any, shape: tuple[int, ...]) -> str:
    element = type_of(labels)[0]
    if element not in ("i8", "i16", "i32", "i64"):
        raise TypeError(f"labels must be signed integers, not {DTYPE_NAMES[element]}")
    if tuple(labels.shape) != shape:
        raise ValueError(
            f"labels has shape {tuple(labels.shape)}, but the rows of logits have shape {shape}"
        )
    return element


def _check_range(labels: Any, classes: int, ignore_index: int) -> None:
    """On a GPU they go unchecked, because reading them would wait for it."""
    if (row := find_wrong_label(labels, classes, operator.index(ignore_index))) is not None:
        label = np.from_dlpack(labels)[tuple(row)]
        raise IndexError(f"label {label} at {tuple(row)} is out of range for {classes} classes")


def loss_kernel(logits: Any, labels: Any, ignore_index: int, axis: int, dtype: Any) -> Kernel:
    """Checks the arguments of `cross_entropy`, and gives its kernel."""
    rows = rows_of(type_of(logits), axis, "logits")
    shape = tuple(logits.shape)
    label_type = label_element(labels, row_shape(shape, rows.axis))
    _check_range(labels, shape[rows.axis], ignore_index)
    element = result_element(dtype, rows.element)
    return kernel_for(_programs.cross_entropy, rows, element, label_type)


def cross_entropy(
    logits: Array,
    labels: AnyArray,
    ignore_index: int = -100,
    *,
    axis: int = -1,
    out: Array | None = None,
    dtype: Any = None,
) -> Array:
    """-log softmax(logits)[label] for each row, or 0 where the label is `ignore_index`.

    Any other label out of range raises IndexError on the CPU, and gives NaN on a GPU. Under
    PyTorch's autocast a new result is float32.
    """
    chosen = dtype if out is not None else loss_dtype(dtype, logits)
    kernel = loss_kernel(logits, labels, ignore_index, axis, chosen)
    try:
        result: Array = kernel(logits, labels, ignore_index, out=out)
    except GradientError as error:
        options = {"labels": labels, "ignore_index": ignore_index, "axis": axis, "dtype": dtype}
        result = with_autograd(error, "cross_entropy", logits, out, **options)
    return result


def cross_entropy_grad(
    logits: Array,
    labels: AnyArray,
    loss_grad: float | AnyArray = 1.0,
    ignore_index: int = -100,
    *,
    axis: int = -1,
    out: Array | None = None,
) -> Array:
    """The gradient of Σ loss_grad * cross_entropy(logits, labels). `out` may be the logits."""
    rows = rows_of(type_of(logits), axis, "logits")
    shape = row_shape(logits.shape, rows.axis)
    label_type = label_element(labels, shape)
    _check_range(labels, logits.shape[rows.axis], ignore_index)
    grad_type = None if is_number(loss_grad) else broadcast(loss_grad, shape, "loss_grad")
    if grad_type:
        check_float(grad_type.element, "loss_grad")
    loss = kernel_for(_programs.weighted_cross_entropy, rows, label_type, grad_type)
    kernel = loss._derive("backward", (0,), recompute=True, of_sum=True)
    result: Array = kernel._native.run((logits, labels, loss_grad, ignore_index), out)
    return result
