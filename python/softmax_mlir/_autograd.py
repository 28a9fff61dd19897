"""Records a kernel's call for PyTorch's autograd, with the gradient that the compiler derives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from ._native import GradientError

if TYPE_CHECKING:
    from ._compile import Kernel

_PLAIN = (Tensor, torch.nn.Parameter)


def is_eager(*values: object) -> bool:
    """Whether these tensors simply hold values, and nothing traces or transforms the call."""
    return not (
        torch.compiler.is_compiling()
        or torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
        or any(isinstance(v, Tensor) and (type(v) not in _PLAIN or v.is_meta) for v in values)
    )


def loadable(cotangent: Tensor) -> Tensor:
    """The cotangent of a sum has strides of 0, which vectors cannot load."""
    return cotangent.contiguous() if cotangent.ndim > 1 and cotangent.stride(-1) == 0 else cotangent


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if type(results) is tuple else (results,)


class _Call(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: tuple[Kernel, tuple[int, ...], bool], *arguments: Any) -> Any:
        kernel, wrt, _ = ctx.call = call
        count = kernel._native.count_results()
        outputs = as_tuple(kernel._derive("forward", wrt)._native.run(arguments, None))
        tensors = [value if isinstance(value, Tensor) else None for value in arguments]
        ctx.numbers = [(n, arguments[n]) for n, each in enumerate(tensors) if each is None]
        if count > 1:  # A cotangent of zeros could meet an infinite derivative.
            ctx.set_materialize_grads(False)
        ctx.save_for_backward(*tensors, *outputs[count:])
        return outputs[0] if count == 1 else outputs[:count]

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        kernel, wrt, overwrite = ctx.call
        inputs = list(ctx.saved_tensors)
        for position, number in ctx.numbers:
            inputs[position] = number
        given = [loadable(each) for each in cotangents if each is not None]
        unused = tuple([n for n, each in enumerate(cotangents) if each is None])
        gradients: list[Tensor | None] = [None] * len(ctx.needs_input_grad)
        if torch.is_grad_enabled():
            # Saved values would hide from a second derivative how they came about.
            arguments = inputs[: len(gradients) - 1]
            found = kernel._derive("backward", wrt, unused, recompute=True)(*arguments, *given)
        else:
            out = inputs[0].detach() if overwrite else None
            found = kernel._derive("backward", wrt, unused)._native.run((*inputs, *given), out)
        for position, gradient in zip(wrt, as_tuple(found)):
            gradients[position + 1] = gradient
        return tuple(gradients)


def record(kernel: Kernel, arguments: Sequence[Any], overwrite: bool = False) -> Any:
    """With `overwrite`, the first argument's gradient is written over it, if it is the only one."""
    wrt = tuple([n for n, value in enumerate(arguments) if getattr(value, "requires_grad", False)])
    if not wrt or not torch.is_grad_enabled():
        return kernel._native.run(tuple(arguments), None)
    if torch._C._are_functorch_transforms_active():
        raise GradientError("a compiled kernel has no gradient under the transforms of torch.func")
    # A copy, since autograd would not see a change to an array.
    arguments = [torch.tensor(a.copy()) if type(a) is np.ndarray else a for a in arguments]
    return _Call.apply((kernel, wrt, overwrite and wrt == (0,)), *arguments)
