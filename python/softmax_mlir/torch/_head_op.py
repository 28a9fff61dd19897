"""The custom ops of a fused head, which carry the program of its loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.library import custom_op

from .._autograd import is_eager
from .._native import GradientError
from ._chunks import Head
from ._program_op import batch_by_loop, compile_text, find_wanted, join, no_gradients, split

# What makes a `Head`, and then the arguments that get a gradient.
_OPERANDS = (
    "str program, Tensor[] tensors, Scalar[] numbers, int[] places, int operands, int[] shared, "
    "SymInt chunk_rows, int[] wrt"
)


def _head(program: str, tensors: Any, numbers: Any, places: Any, *layout: Any) -> Head:
    return Head(compile_text(program), join(tensors, numbers, places), *layout)


@custom_op("softmax_mlir::head", mutates_args=(), schema=f"({_OPERANDS}, bool sums) -> Tensor[]")
def head_op(*operands: Any) -> list[Tensor]:
    """Each row's loss, or their sum; and then the gradients of that sum."""
    *parts, wrt, sums = operands
    head = _head(*parts)
    losses, gradients = head.new_losses(), []
    if wrt:
        gradients = head.find_gradients(wrt, torch.ones_like(losses), losses)
    else:
        head.find_losses(losses)
    return [losses.sum() if sums else losses, *gradients]


@custom_op(
    "softmax_mlir::head_gradient",
    mutates_args=(),
    schema=f"({_OPERANDS}, Tensor cotangents) -> Tensor[]",
)
def gradient_op(*operands: Any) -> list[Tensor]:
    *parts, wrt, cotangents = operands
    return _head(*parts).find_gradients(wrt, cotangents)


@head_op.register_fake
def _fake_results(*operands: Any) -> list[Tensor]:
    *parts, wrt, sums = operands
    head = _head(*parts)
    return [head.new_losses().sum() if sums else head.new_losses(), *head.new_gradients(wrt)]


@gradient_op.register_fake
def _fake_gradients(*operands: Any) -> list[Tensor]:
    *parts, wrt, _ = operands
    return _head(*parts).new_gradients(wrt)


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.program, tensors, *ctx.others, wrt, _ = inputs
    # Not among the saved tensors, so that the backward pass can scale them and give them away.
    ctx.found = dict(zip(wrt, output[1:]))
    ctx.mark_non_differentiable(*output[1:])
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*tensors)


def _backward(ctx: Any, cotangents: list[Tensor | None]) -> tuple[Any, ...]:
    gradients, needs_grad, cotangent = no_gradients(ctx), ctx.needs_input_grad[1], cotangents[0]
    if cotangent is None:
        return tuple(gradients)
    tensors, wrt = list(ctx.saved_tensors), find_wanted(needs_grad, ctx.others[1])
    if torch.is_grad_enabled() and is_eager(cotangent):
        raise GradientError("linear_cross_entropy has no second derivative")
    known, ctx.found = ctx.found, {}
    factor = cotangent
    if cotangent.ndim and known.keys() - {0}:
        # These gradients are sums over the rows, which serve only if all rows count alike.
        factor = cotangent.flatten()[:1].sum()
        if not (cotangent == factor).all():
            known = {place: found for place, found in known.items() if place == 0}
    scale = Tensor.mul_ if is_eager(cotangent) else Tensor.mul
    found = {
        place: scale(known[place], factor if place else cotangent[..., None])
        for place in wrt
        if place in known
    }
    if missing := [place for place in wrt if place not in known]:
        each_row = cotangent.expand(tensors[0].shape[:-1])
        found.update(
            zip(missing, gradient_op(ctx.program, tensors, *ctx.others, missing, each_row))
        )
    wanted = (found[place] for place in wrt)
    gradients[1] = [next(wanted).to(x.dtype) if n else None for x, n in zip(tensors, needs_grad)]
    return tuple(gradients)


head_op.register_autograd(_backward, setup_context=_save)
batch_by_loop(head_op)


def run_head(
    program: str,
    operands: Sequence[Tensor],
    others: Sequence[Any],
    shared: Tensor | None,
    chunk_rows: int,
    sums: bool,
    recompute: bool,
) -> Tensor:
    """The losses that the program gives for the product of the operands and the others.

    `shared` is one of the others that has no dimensions for the rows.
    """
    arguments = [*operands, *others]
    tensors, numbers, places = split(arguments)
    layout = len(operands), [n for n, x in enumerate(arguments) if x is shared], chunk_rows
    wrt = find_wanted([torch.is_grad_enabled() and x.requires_grad for x in tensors], places)
    # A cotangent can be applied afterwards, unless a gradient sums over rows whose own differ.
    # Whether they do is a question that a graph cannot ask, and that would stall a GPU.
    may_ask = operands[0].is_cpu and is_eager(*tensors)
    wrt = wrt if (sums or wrt == [0] or may_ask) and not recompute else []
    loss: Tensor = head_op(program, tensors, numbers, places, *layout, wrt, sums)[0]
    return loss
