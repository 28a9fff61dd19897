"""Makes a program of nodes, with the operations of `sm.jit`."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.fx import Node

from ... import _native
from ..._builder import FLOATS
from ..._trace import elementwise, flow
from ..._trace.numbers import Number, example
from ..._trace.tape import Replay
from ..._trace.torch_proxy import OPERATIONS, plain_options
from ..._trace.torch_types import element_of
from ..._trace.trace import Trace, Traced
from ..._trace.trees import map_leaves
from .._tracing import TRACED
from . import nodes
from .nodes import Kind, hint, kind_of, name_of, value_of

_SYMBOLS = (torch.SymInt, torch.SymFloat, torch.SymBool)


class Refusal(Exception):
    """Why a region stays with Inductor. It may do without the `culprit`."""

    def __init__(self, reason: str, culprit: Node | None = None) -> None:
        super().__init__(reason)
        self.culprit = culprit


class Program(NamedTuple):
    text: str
    replay: Replay
    # What it was traced on: fake tensors of fixed sizes, and numbers.
    examples: Sequence[Any]
    # The arguments that no gradient reaches. One of zeros would not be PyTorch's None.
    detached: Collection[int]

    def arguments(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """Those of the kernel. What it assumes of symbolic sizes becomes a guard of Dynamo's."""
        arguments = self.replay(tuple(values), {})
        if arguments is None:
            raise Refusal("the program needs sizes that the graph does not know")
        return tuple(
            x.detach() if n in self.detached and getattr(x, "requires_grad", False) else x
            for n, x in enumerate(arguments)
        )


def _is_symbolic(size: Any) -> bool:
    return isinstance(size, torch.SymInt) and not size.node.expr.is_number


class Importer:
    """To be used while its `trace` is active. Each `take` adds an argument."""

    def __init__(self) -> None:
        self.trace = Trace("region", None)
        self.trace.is_busy, self.trace.grad_mode = True, torch.is_grad_enabled()
        self._examples: list[Any] = []
        self._sizes: dict[object, Number] = {}

    def take(self, x: Any, dynamic: Sequence[int] = ()) -> Any:
        """Sizes are fixed unless symbolic. Those in `dynamic` need not be the graph's."""
        return self._take_tensor(x, dynamic) if isinstance(x, Tensor) else self._take_number(x)

    def _take_tensor(self, x: Tensor, dynamic: Sequence[int]) -> Traced:
        sizes, strides = [*map(hint, x.shape)], [*map(hint, x.stride())]
        fixed = x.new_empty_strided(sizes, strides).requires_grad_(x.requires_grad)
        known = [d for d in range(x.ndim) if d not in dynamic and not _is_symbolic(x.shape[d])]
        traced = self.trace.input(fixed, self._next_source(fixed), known)
        for dim, (size, own) in enumerate(zip(x.shape, traced.shape)):
            if dim not in dynamic and _is_symbolic(size) and type(own) is Number:
                self._sizes.setdefault(size.node.expr, own)  # type: ignore[attr-defined]
        return traced

    def _take_number(self, number: Any) -> Any:
        """If it is a size of an earlier tensor, the compiler gets to see that."""
        source = self._next_source(hint(number))
        if isinstance(number, tuple):
            raise Refusal("it takes a part of a result that has several")
        if not isinstance(number, _SYMBOLS):
            return number
        if hint(number) is None:
            raise Refusal("a number depends on the values in a tensor")
        expression = number.node.expr
        if expression.is_number:
            return hint(number)
        factors = expression.args if expression.is_Mul else ()
        if expression in self._sizes:
            return self._sizes[expression]
        if factors and all(x.is_Integer or x in self._sizes for x in factors):
            return math.prod(int(x) if x.is_Integer else self._sizes[x] for x in factors)
        return Number(self.trace.tape, source, hint(number))

    def evaluate(self, node: Node, args: Any, kwargs: Any, has_grad: bool) -> Any:
        """The node's operation on these operands, with the dtypes that Dynamo found."""
        name, value = name_of(node), value_of(node)
        if name == "getitem" and isinstance(args[0], tuple):
            return args[0][args[1]]
        if kind_of(node) is Kind.PRODUCT:
            args = map_leaves(lambda x: _rounded(x, element_of(value.dtype)), args)
        try:
            result = OPERATIONS[name](*args, **plain_options(kwargs))
        except (TypeError, ValueError, IndexError, RuntimeError) as problem:
            raise Refusal(f"{name}: {problem}", node) from None
        if isinstance(result, tuple):
            result = tuple(result)
        elif kind_of(node) is not Kind.VIEW:
            result = _as_type(result, element_of(value.dtype))
        return result if has_grad else map_leaves(elementwise.detach, result)

    def finish(self, results: Sequence[Traced]) -> Program:
        if not self.trace.arrays:
            raise Refusal("it reads no tensor")
        function = self.trace.function
        reached = {x for result in results for x in flow.gradient_targets(function, result.buffer)}
        # PyTorch's caches outlive an upgrade, after which a gradient may save other values.
        text = f"// softmax-mlir {_native.version()}\n{self.trace.finish(results)}"
        sources = self.trace.sources
        detached = {n for n, argument in enumerate(sources) if argument not in reached}
        return Program(text, self.trace.tape.build([*sources.values()]), self._examples, detached)

    def _next_source(self, value: Any) -> str:
        self._examples.append(value)
        return self.trace.tape.step(f"args[{len(self._examples) - 1}]")


def check_labels(loss: Node, labels: Tensor, ignored: int) -> Tensor:
    """A kernel would give NaN where PyTorch raises an error."""
    scores = nodes.value_of(nodes.first_of(loss))
    if labels.is_floating_point():
        return labels
    checked: Tensor = TRACED.labels(labels, scores.shape[min(scores.ndim - 1, 1)], ignored)
    return checked


def check_shape(node: Node, result: Any) -> None:
    if isinstance(result, Traced) and example(result.shape) != nodes.shape_of(node):
        raise Refusal(f"{name_of(node)} gives another shape in a kernel", node)


def _rounded(x: Any, element: str) -> Any:
    """As PyTorch's products take it, which lets 16-bit ones use the matrix units."""
    if not isinstance(x, Traced) or x.buffer.element == element:
        return x
    return elementwise.cast(dataclasses.replace(x, dtype=x.buffer.element), element)


def _as_type(x: Traced, element: str) -> Traced:
    """Autocast, and a write in place, decide a dtype otherwise than the operation alone does."""
    is_held = x.dtype in FLOATS and element in FLOATS and "f64" not in (x.dtype, element)
    return dataclasses.replace(x, dtype=element) if is_held else elementwise.cast(x, element)
