"""What depends on what in a traced program, in which each kernel is one operation."""

from __future__ import annotations

from collections.abc import Iterable

from .._builder import FLOATS, Function, Tensor
from .._builder.printing import Op


def _tensors(values: Iterable[object]) -> list[Tensor]:
    return [value for value in values if isinstance(value, Tensor)]


def _is_detach(op: Op) -> bool:
    return len(op.body) == 2 and op.does("softmax.detach")


def gradient_targets(function: Function, buffer: Tensor) -> list[Tensor]:
    """The arguments that a gradient of this buffer reaches."""
    reached = {buffer}
    for op in reversed(function.ops):
        has_gradient = any(x in reached and x.element in FLOATS for x in _tensors(op.results))
        if has_gradient and not _is_detach(op):
            reached.update(_tensors(op.operands))
    return [x for x in _tensors(function.arguments) if x in reached and x.element in FLOATS]


def is_shift(function: Function, buffer: Tensor) -> bool:
    """Whether it reaches an exponential of more dimensions, as the max in a softmax does."""
    reached = {buffer}
    for op in function.ops:
        if read := reached.intersection(op.operands):
            if op.does("math.exp") and any(len(x.shape) > len(buffer.shape) for x in read):
                return True
            reached.update(_tensors(op.results))
    return False
