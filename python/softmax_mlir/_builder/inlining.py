"""Computes a tensor's elements inside the kernel that reads them, so that it is never stored."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .function import Axis, Divided, Index, Kernel, Tensor
from .printing import Definition
from .scalars import Value


class Inliner:
    """Unlike fusion it weighs no costs, and what it copies may use the reader's axes."""

    def __init__(self, reader: Kernel, inlined: Collection[Tensor]) -> None:
        self._reader, self._inlined = reader, inlined
        self._elements: dict[tuple[object, ...], Value] = {}

    def define(self, scalar: Tensor, value: Value) -> None:
        """Has a tensor of rank 0 stand for a value of the reader's."""
        self._elements[scalar,] = value

    def read(self, tensor: Tensor, indices: Sequence[Index]) -> Value:
        key = tensor, *indices
        if key not in self._elements:
            fetch = self._compute if tensor in self._inlined else self._reader.read
            self._elements[key] = fetch(tensor, indices)
        return self._elements[key]

    def _compute(self, tensor: Tensor, indices: Sequence[Index]) -> Value:
        producer, function = tensor.producer, tensor.function
        assert producer is not None, "only a kernel's result is inlined"
        value, _, written = producer.writes[producer.results.index(tensor)]
        wanted = {own: index for own, index in zip(written, indices) if isinstance(own, Axis)}
        # A collective keeps an axis of its own: its operand may vary along the reader's already.
        bound = {x for op in producer.body if op.syntax.startswith("softmax.") for x in op.operands}
        axes: dict[Definition, Any] = {
            own: wanted[own] if own in wanted and own not in bound else self._reader.axis(own.size)
            for own in producer.axes
        }
        copies = {own: self._evaluate(index) for own, index in axes.items()}
        for element, source, at in producer.reads:
            copies[element] = self.read(source, [_substitute(index, axes) for index in at])
        for op in producer.body:
            results = [Value(function, result.type) for result in op.results]
            operands = [copies.get(operand, operand) for operand in op.operands]
            self._reader.body.append(op._replace(results=results, operands=operands))
            copies.update(zip(op.results, results))
        value = copies.get(value, value)
        for own in filter(bound.__contains__, wanted):
            value = value.pick(self._evaluate(wanted[own]), axes[own])
        return value

    def _evaluate(self, index: Index) -> Value:
        if isinstance(index, Divided):
            return index.axis // index.divisor
        return self._reader.function.index(index)


def _substitute(index: Index, axes: Mapping[Definition, Any]) -> Index:
    if isinstance(index, Divided):
        axis = _substitute(index.axis, axes)
        return axis.floordiv(index.divisor) if isinstance(axis, Axis) else axis
    return axes.get(index, index) if isinstance(index, Axis) else index
