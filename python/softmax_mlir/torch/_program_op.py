"""Any program as a custom op, with the gradient that the compiler derives.

The op carries the program's text, so a graph that holds it can be saved, and run in any process.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.library import custom_op
from torch.types import Number

from .. import _native
from .._autograd import as_tuple, loadable
from .._compile import Kernel
from ._results import allocate_results, with_huge_pages


@functools.lru_cache(maxsize=1024)
def compile_text(program: str) -> Kernel:
    return Kernel(_native.Kernel(program.encode()))


def split(arguments: Sequence[Any]) -> tuple[list[Tensor], list[Number], list[int]]:
    """As an op takes them: the tensors, the numbers, and where each number stands."""
    tensors: list[Any] = []
    numbers, places = [], []
    for place, argument in enumerate(arguments):
        if isinstance(argument, torch.SymFloat):
            # As a number it would be made a constant, and each value would be compiled anew.
            tensors.append(torch.ones((), dtype=torch.float64, device="cpu") * argument)
        elif isinstance(argument, Tensor):
            tensors.append(argument)
        else:
            numbers.append(argument.item() if hasattr(argument, "item") else argument)
            places.append(place)
    return tensors, numbers, places


def join(tensors: Sequence[Any], numbers: Sequence[Any], places: Sequence[int]) -> list[Any]:
    arguments = list(tensors)
    for place, number in zip(places, numbers):
        arguments.insert(place, number)
    return arguments


def find_wanted(needs_grad: Sequence[bool], places: Sequence[int]) -> list[int]:
    """Takes a flag for each tensor, and gives the places of the flagged among all arguments."""
    flags = join(needs_grad, [False] * len(places), places)
    return [place for place, flag in enumerate(flags) if flag]


def no_gradients(ctx: Any) -> list[Any]:
    """None for each operand of an op, in the form that its backward function must give."""
    return [[None] * len(n) if isinstance(n, list) else None for n in ctx.needs_input_grad]


def _forward_kernel(program: str, wrt: Sequence[int]) -> Kernel:
    kernel = compile_text(program)
    return kernel._derive("forward", tuple(wrt)) if wrt else kernel


def _backward_kernel(
    program: str, wrt: Sequence[int], unused: Sequence[int], recompute: bool
) -> Kernel:
    return compile_text(program)._derive("backward", tuple(wrt), tuple(unused), recompute)


def _run(kernel: Kernel, arguments: Sequence[Any]) -> list[Tensor]:
    results = [with_huge_pages(x) for x in allocate_results(kernel, arguments)]
    kernel._native.run(tuple(arguments), results)
    return results


@custom_op("softmax_mlir::program", mutates_args=())
def program_op(
    program: str, tensors: list[Tensor], numbers: list[Number], places: list[int], wrt: list[int]
) -> list[Tensor]:
    """The results, and then what the gradient of the arguments `wrt` needs saved."""
    return _run(_forward_kernel(program, wrt), join(tensors, numbers, places))


@custom_op("softmax_mlir::program_gradient", mutates_args=())
def gradient_op(
    program: str,
    tensors: list[Tensor],
    numbers: list[Number],
    places: list[int],
    wrt: list[int],
    unused: list[int],
    recompute: bool,
) -> list[Tensor]:
    """The arguments are followed by what was saved, and by the cotangents of the used results."""
    return _run(_backward_kernel(program, wrt, unused, recompute), join(tensors, numbers, places))


@program_op.register_fake
def _fake_results(program: str, *operands: Any) -> list[Tensor]:
    *arguments, wrt = operands
    return allocate_results(_forward_kernel(program, wrt), join(*arguments))


@gradient_op.register_fake
def _fake_gradients(program: str, *operands: Any) -> list[Tensor]:
    return allocate_results(_backward_kernel(program, *operands[3:]), join(*operands[:3]))


def _sample(x: Tensor, dim: int | None, number: int) -> Tensor:
    """An empty batch has one of zeros, which shows the results' shapes."""
    if dim is None:
        return x
    return x.select(dim, number) if x.shape[dim] else x.sum(dim, dtype=x.dtype)


def batch_by_loop(op: Any) -> None:
    """For `torch.vmap`, as a program is written for its ranks. The op takes it, then tensors."""

    def loop(info: Any, dims: Any, program: str, tensors: list[Tensor], *others: Any) -> Any:
        calls = [
            op(program, [_sample(x, dim, n) for x, dim in zip(tensors, dims[1])], *others)
            for n in range(max(info.batch_size, 1))
        ]
        results = [torch.stack(each)[: info.batch_size] for each in zip(*calls)]
        return results, [0] * len(results)

    op.register_vmap(loop)


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.program, tensors, ctx.numbers, ctx.places, ctx.wrt = inputs
    ctx.count = compile_text(ctx.program)._native.count_results()
    ctx.is_float = [each.is_floating_point() for each in output[: ctx.count]]
    ctx.mark_non_differentiable(*output[ctx.count :])
    ctx.set_materialize_grads(False)  # A cotangent of zeros could meet an infinite derivative.
    ctx.save_for_backward(*tensors, *output[ctx.count :])


def _backward(ctx: Any, cotangents: list[Tensor | None]) -> tuple[Any, ...]:
    gradients, needs_grad = no_gradients(ctx), ctx.needs_input_grad[1]
    floats = [(n, cotangents[n]) for n in range(ctx.count) if ctx.is_float[n]]
    if given := [loadable(each) for _, each in floats if each is not None]:
        wrt = find_wanted(needs_grad, ctx.places)
        # A graph may have been traced for other gradients than are wanted now.
        recompute = wrt != list(ctx.wrt)
        known = ctx.saved_tensors[: len(needs_grad)] if recompute else ctx.saved_tensors
        unused = [n for n, each in floats if each is None]
        operands = [*known, *given], ctx.numbers, ctx.places, wrt, unused, recompute
        found = iter(gradient_op(ctx.program, *operands))
        gradients[1] = [next(found) if flag else None for flag in needs_grad]
    return tuple(gradients)


program_op.register_autograd(_backward, setup_context=_save)
batch_by_loop(program_op)
batch_by_loop(gradient_op)


# A step of decoding calls this for each layer, with cold caches. Python's share of `program_op`,
# which is autograd's and the allocation's, would there take longer than the kernel.
torch.library.define(
    "softmax_mlir::infer",
    "(str program, Tensor[] tensors, Scalar[] numbers, int[] places) -> Tensor[]",
)


@torch.library.impl("softmax_mlir::infer", "CompositeExplicitAutograd")
def _infer(program: str, *operands: Any) -> list[Tensor]:
    results = compile_text(program)._native.run(tuple(join(*operands)), None)
    return [x.contiguous() for x in as_tuple(results)]


def _fake_inferred(program: str, *operands: Any) -> list[Tensor]:
    results = allocate_results(compile_text(program), join(*operands))
    return [x.new_empty(x.shape) for x in results]


torch.library.register_fake("softmax_mlir::infer", _fake_inferred)


def run_program(program: str, arguments: Sequence[Any], contiguous: bool = False) -> list[Tensor]:
    """Takes a tensor or a number for each argument. A scalar may be a CPU tensor of rank 0.

    `contiguous` asks for such results, and says that no transform will be applied to the call.
    """
    tensors, numbers, places = split(arguments)
    wrt = find_wanted([x.requires_grad and torch.is_grad_enabled() for x in tensors], places)
    outputs: list[Tensor]
    if contiguous and not wrt:
        outputs = torch.ops.softmax_mlir.infer(program, tensors, numbers, places)
        return outputs
    outputs = program_op(program, tensors, numbers, places, wrt)
    results = outputs[: compile_text(program)._native.count_results()]
    return [x.contiguous() for x in results] if contiguous else results
