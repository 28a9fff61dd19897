"""The custom ops `torch.ops.softmax_mlir.*` and their gradients. An axis counts from the front.

Each op has one function that allocates its result, which is also its fake implementation.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.library import custom_op

import softmax_mlir as sm

from .. import _programs
from .._arguments import check_labels, check_temperatures, kernel_for, row_shape, rows_of
from .._native import type_of


def _new_like(x: Tensor, axis: int, dtype: torch.dtype, *_: object) -> Tensor:
    return torch.empty_like(x, dtype=dtype)


def _new_per_row(x: Tensor, axis: int, dtype: torch.dtype, *_: object) -> Tensor:
    return x.new_empty(row_shape(x.shape, axis), dtype=dtype)


def _new_ranked(x: Tensor, axis: int, dtype: torch.dtype, k: int) -> tuple[Tensor, Tensor]:
    shape = (*x.shape[:axis], k, *x.shape[axis + 1 :])
    return x.new_empty(shape, dtype=dtype), x.new_empty(shape, dtype=torch.int64)


def _new_gradient(x: Tensor, *_: object) -> Tensor:
    return torch.empty_like(x)


@custom_op("softmax_mlir::softmax", mutates_args=())
def softmax(x: Tensor, axis: int, dtype: torch.dtype, zero_masked_rows: bool) -> Tensor:
    out = _new_like(x, axis, dtype)
    return sm.softmax(x, axis, out, dtype=dtype, zero_masked_rows=zero_masked_rows)


@custom_op("softmax_mlir::log_softmax", mutates_args=())
def log_softmax(x: Tensor, axis: int, dtype: torch.dtype) -> Tensor:
    return sm.log_softmax(x, axis, _new_like(x, axis, dtype), dtype=dtype)


@custom_op("softmax_mlir::logsumexp", mutates_args=())
def logsumexp(x: Tensor, axis: int, dtype: torch.dtype) -> Tensor:
    return sm.logsumexp(x, axis, _new_per_row(x, axis, dtype), dtype=dtype)


@custom_op("softmax_mlir::softmax_topk", mutates_args=())
def softmax_topk(x: Tensor, axis: int, dtype: torch.dtype, k: int) -> tuple[Tensor, Tensor]:
    return sm.softmax_topk(x, k, axis, _new_ranked(x, axis, dtype, max(k, 0)), dtype=dtype)


@custom_op("softmax_mlir::cross_entropy", mutates_args=())
def cross_entropy(
    x: Tensor, axis: int, dtype: torch.dtype, labels: Tensor, ignore_index: int, overwrite: bool
) -> Tensor:
    """`overwrite` is for the backward pass."""
    out = _new_per_row(x, axis, dtype)
    return sm.cross_entropy(x, labels, ignore_index, axis=axis, out=out, dtype=dtype)


@custom_op("softmax_mlir::check_temperature", mutates_args=())
def check_temperature(temperature: Tensor) -> None:
    """An op, because a batched, fake or traced tensor has no values for a function to read."""
    check_temperatures(temperature)


check_temperature.register_fake(lambda temperature: None)
check_temperature.register_vmap(lambda info, dims, batch: (check_temperature(batch), None))


@custom_op("softmax_mlir::checked_labels", mutates_args=())
def checked_labels(labels: Tensor, classes: int, ignore_index: int) -> Tensor:
    """A copy, since a compiler drops an op whose result nothing reads."""
    check_labels(labels, classes, ignore_index)
    return labels.clone()


checked_labels.register_fake(lambda labels, *_: torch.empty_like(labels))
checked_labels.register_vmap(lambda info, dims, *operands: (checked_labels(*operands), dims[0]))


def _differentiate(x: Tensor, axis: int, grad: Tensor, function: str) -> Tensor:
    program, *options = {
        "softmax": (_programs.softmax, _programs.Score(), False),
        "zero_masked_softmax": (_programs.softmax, _programs.Score(), True),
        "log_softmax": (_programs.log_softmax, _programs.Score()),
        "logsumexp": (_programs.logsumexp,),
        "softmax_topk": (_programs.softmax_topk, grad.shape[axis] if axis < grad.ndim else 0),
    }[function]
    kernel = kernel_for(program, rows_of(type_of(x), axis), type_of(grad)[0], *options)
    out = _new_gradient(x)
    kernel._derive("backward", (0,), recompute=True)(x, grad, out=out)
    return out


@custom_op("softmax_mlir::gradient", mutates_args=())
def gradient(x: Tensor, axis: int, grad: Tensor, function: str) -> Tensor:
    """The gradient for x of one of the ops above."""
    return _differentiate(x, axis, grad, function)


def _from_result(backward: Any, y: Tensor, axis: int, dtype: torch.dtype, grad: Tensor) -> Tensor:
    real = torch.promote_types(torch.promote_types(y.dtype, dtype), torch.float32)
    return _new_like(y, axis, dtype).copy_(backward(grad.to(real), y.to(real), axis, real))


# Only exported graphs name these three. The first two start from a result, as PyTorch's own do.
@custom_op("softmax_mlir::softmax_backward", mutates_args=())
def softmax_backward(y: Tensor, axis: int, dtype: torch.dtype, grad: Tensor) -> Tensor:
    return _from_result(torch.ops.aten._softmax_backward_data, y, axis, dtype, grad)


@custom_op("softmax_mlir::log_softmax_backward", mutates_args=())
def log_softmax_backward(y: Tensor, axis: int, dtype: torch.dtype, grad: Tensor) -> Tensor:
    return _from_result(torch.ops.aten._log_softmax_backward_data, y, axis, dtype, grad)


@custom_op("softmax_mlir::logsumexp_backward", mutates_args=())
def logsumexp_backward(x: Tensor, axis: int, grad: Tensor) -> Tensor:
    return _differentiate(x, axis, grad, "logsumexp")


@custom_op("softmax_mlir::cross_entropy_backward", mutates_args=())
def cross_entropy_backward(
    x: Tensor, axis: int, labels: Tensor, ignore_index: int, grad: Tensor
) -> Tensor:
    return sm.cross_entropy_grad(x, labels, grad, ignore_index, axis=axis, out=_new_gradient(x))


for _op in (softmax, log_softmax, softmax_backward, log_softmax_backward):
    _op.register_fake(_new_like)
for _op in (logsumexp, cross_entropy):
    _op.register_fake(_new_per_row)
for _op in (gradient, logsumexp_backward, cross_entropy_backward):
    _op.register_fake(_new_gradient)
softmax_topk.register_fake(_new_ranked)


def _register_gradient(op: Any, function: str) -> None:
    def save(ctx: Any, inputs: tuple[Any, ...], output: object) -> None:
        x, ctx.axis, _, *options = inputs
        ctx.function = "zero_masked_softmax" if op is softmax and options[0] else function
        ctx.save_for_backward(x)

    def backward(ctx: Any, grad: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        others = [None] * (len(ctx.needs_input_grad) - 1)
        return gradient(*ctx.saved_tensors, ctx.axis, grad, ctx.function), *others

    op.register_autograd(backward, setup_context=save)


def _save_loss(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, ctx.axis, _, labels, ctx.ignore_index, ctx.overwrite = inputs
    ctx.save_for_backward(x, labels)


def _loss_gradient(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    x, labels = ctx.saved_tensors
    if ctx.overwrite:
        out = x.detach()
        result = sm.cross_entropy_grad(x, labels, grad, ctx.ignore_index, axis=ctx.axis, out=out)
    else:
        result = cross_entropy_backward(x, ctx.axis, labels, ctx.ignore_index, grad)
    return result, None, None, None, None, None


_register_gradient(softmax, "softmax")
_register_gradient(log_softmax, "log_softmax")
_register_gradient(logsumexp, "logsumexp")
_register_gradient(softmax_topk, "softmax_topk")
cross_entropy.register_autograd(_loss_gradient, setup_context=_save_loss)
