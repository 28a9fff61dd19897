"""A program under construction, and the tensors in it."""

from __future__ import annotations

import contextlib
import contextvars
import dataclasses
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Union

from .._arguments import type_of
from .._builder import FLOATS, Axis, Function, Kernel, Location, Tensor, Value, real_type
from .._native import Error
from . import flow
from .numbers import Number, Size, derive, example, is_static_one, source_of
from .source import error, user_location
from .tape import Tape

ACTIVE: contextvars.ContextVar[Trace | None] = contextvars.ContextVar("trace", default=None)


def current() -> Trace:
    trace = ACTIVE.get()
    if trace is None:
        raise error("a traced value", "it has outlived the call of its sm.jit function")
    return trace


def wide(element: str) -> str:
    """The type in which values of this dtype are computed and kept."""
    return real_type(element) if element in FLOATS else element


@dataclasses.dataclass(frozen=True, eq=False)
class Traced:
    """A view of a buffer. It is broadcast along each dimension that `dims` does not name."""

    shape: tuple[Size, ...]
    dtype: str
    buffer: Tensor
    # For each dimension of the buffer, the view's that indexes it, or None for the index 0.
    dims: tuple[int | None, ...]

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_whole_buffer(self) -> bool:
        return self.dims == tuple(range(self.rank))

    def __repr__(self) -> str:
        return f"<traced {self.dtype} of shape {example(self.shape)}>"


Operand = Union[Traced, Number, float]
Indices = Sequence[Union[Axis, int]]


class Trace:
    def __init__(self, name: str, location: Location | None) -> None:
        self.function, self.tape = Function(name, location), Tape()
        # Where each call finds the function's arguments.
        self.sources: dict[Value | Tensor, str] = {}
        # The arguments' arrays in this call. The first decides the device.
        self.arrays: dict[Tensor, Any] = {}
        # The buffers that hold 0, 1, 2 and so on.
        self.counters: set[Tensor] = set()
        # The buffers of rank 0 that stand for an index of attention, with its axis and size.
        self.positions: dict[Tensor, tuple[Axis, Size]] = {}
        # What had a value only for one score of an attention that is finished.
        self.expired: set[object] = set()
        # A max as a pick, which gives one place its gradient, and as a reduction, which shares it.
        self.maxima: dict[Any, Any] = {}
        # Whether the caller has gradients on. They always are while the function is traced.
        self.grad_mode: Any = False
        # Whether the tracer's own code is running, whose calls to a library are not traced.
        self.is_busy = False
        self._inputs: dict[str, Traced] = {}
        self._scalars: dict[tuple[str, str], Value] = {}
        self._dimensions: dict[str, tuple[Tensor, int]] = {}
        self._extents: dict[str, Value] = {}
        self._viewed: list[Tensor] = []

    @contextlib.contextmanager
    def activate(self) -> Iterator[None]:
        token = ACTIVE.set(self)
        try:
            yield
        finally:
            ACTIVE.reset(token)

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        was_busy, self.is_busy = self.is_busy, True
        try:
            yield
        finally:
            self.is_busy = was_busy

    @contextlib.contextmanager
    def operation(self, name: str) -> Iterator[None]:
        """Gives the user's line to the ops that are made within, and to any complaint."""
        self.function.location = user_location()
        try:
            with self.busy():
                yield
        except Error:
            raise
        except (TypeError, ValueError, IndexError, ArithmeticError, RuntimeError) as problem:
            raise error(name, problem) from None

    def input(self, array: Any, source: str, fixed: Collection[int] = ()) -> Traced:
        """An array that each call finds at `source`. Its dtype and rank are guarded.

        The caller vouches that the `fixed` dimensions keep their sizes.
        """
        if source not in self._inputs:
            element, rank = type_of(array)
            known = [size if dim in fixed else None for dim, size in enumerate(array.shape)]
            tape, buffer = self.tape, self.function.tensor(element, known)
            tape.guard_type(source, array)
            tape.guard_equal(tape.step("{}.dtype", source), array.dtype)
            sizes = tape.step("{}.shape", source)
            tape.guard("len({}) == {}", sizes, tape.constant(rank))
            shape: list[Size] = list(array.shape)
            for dim in (dim for dim in range(rank) if dim not in fixed):
                size = Number(tape, tape.step("{}[{}]", sizes, tape.constant(dim)), shape[dim])
                shape[dim], self._dimensions[size.source] = size, (buffer, dim)
            self._inputs[source] = Traced(tuple(shape), element, buffer, tuple(range(rank)))
            self.sources[buffer], self.arrays[buffer] = source, array
        return self._inputs[source]

    def view_input(self, buffer: Tensor, view: Callable[..., Any], *settings: Any) -> Traced:
        """`view(array, *settings)` as an argument of its own, which each call makes."""
        self._viewed.append(buffer)
        operands = self.sources[buffer], *(source_of(x, self.tape) for x in settings)
        array = view(self.arrays[buffer], *example(settings))
        return self.input(array, self.tape.call(view, *operands))

    def extent(self, size: Size) -> Value | int:
        if type(size) is not Number:
            return int(size)
        if size.source in self._extents:
            return self._extents[size.source]
        if size.source in self._dimensions:
            buffer, dim = self._dimensions[size.source]
            value = buffer.size(dim)
        elif size.factors or size.terms:
            operands = [self.function.index(self.extent(x)) for x in size.factors or size.terms]
            value = self.function.combine_sizes("muli" if size.factors else "addi", operands)
        else:
            value = self._argument(size, "index")
        return self._extents.setdefault(size.source, value)

    def scalar(self, number: Any, element: str) -> Value:
        if type(number) is not Number:
            return self.function.constant(number, element)
        if number.source in self._dimensions:
            return self.function.index(self.extent(number)).to(element)
        if element not in FLOATS and type(number.example) is not int:
            number = derive(bool if element == "i1" else int, number)
        return self._argument(number, element)

    def unify(self, first: Size, second: Size) -> bool:
        """Whether two sizes are equal in this call. If so, they must be in all that follow."""
        if example(first) != example(second):
            return False
        if type(first) is Number and type(second) is Number:
            if first.source == second.source:
                return True
            if not any(size.factors or size.terms for size in (first, second)):
                lhs, rhs = (self.function.index(self.extent(size)) for size in (first, second))
                self.function.identify(lhs, rhs)
        return bool(first == second)

    def requires_grad(self, x: Traced) -> bool:
        """Whether autograd records x in this call. It must be so in all that follow."""
        for buffer in flow.gradient_targets(self.function, x.buffer):
            wants = getattr(self.arrays[buffer], "requires_grad", False)
            source = self.tape.step("getattr({}, 'requires_grad', False)", self.sources[buffer])
            self.tape.guard_same(source, wants)
            if wants:
                return bool(self.grad_mode)
        return False

    def finish(self, results: Sequence[Traced]) -> str:
        # The rules know only a reduction for a shift. All uses get it, or their terms won't cancel.
        for picked, reduced in self.maxima.items():
            if flow.is_shift(self.function, picked):
                self.function.identify(reduced, picked)
        buffers: list[Tensor] = []
        for x in results:
            is_own = x.buffer not in self.function.arguments and x.buffer not in buffers
            is_ready = is_own and x.is_whole_buffer and x.buffer.element == x.dtype
            buffers.append(x.buffer if is_ready else copy(x, x.dtype).buffer)
        # An array that only its views stand for would get a gradient of zeros, at full size.
        for buffer in set(self._viewed).difference(self.function.used_values()):
            del self.function.arguments[buffer], self.sources[buffer]
        return self.function.finish(*buffers)

    def _argument(self, number: Number, element: str) -> Value:
        if (number.source, element) not in self._scalars:
            value = self._scalars[number.source, element] = self.function.scalar(element)
            self.sources[value] = number.source
        return self._scalars[number.source, element]


class Step:
    """The kernel of one operation."""

    def __init__(self, trace: Trace, kernel: Kernel) -> None:
        self.trace, self.kernel = trace, kernel

    def axis(self, size: Size) -> Axis:
        return self.kernel.axis(self.trace.extent(size))

    def indices(self, shape: Sequence[Size], swept: Collection[int] = ()) -> list[Any]:
        """An axis for each dimension, or 0 for one of size 1 that is not swept."""
        return [
            0 if is_static_one(size) and dim not in swept else self.axis(size)
            for dim, size in enumerate(shape)
        ]

    def read(self, x: Operand, indices: Indices, element: str) -> Value:
        if not isinstance(x, Traced):
            return self.trace.scalar(x, element)
        return x.buffer[[0 if dim is None else indices[dim] for dim in x.dims]].to(element)

    def write(self, value: Value, indices: Indices, shape: Sequence[Size], dtype: str) -> Traced:
        dims = tuple(dim for dim, index in enumerate(indices) if isinstance(index, Axis))
        buffer = self.kernel.write(value, [indices[dim] for dim in dims])
        return Traced(tuple(shape), dtype, buffer, dims)


@contextlib.contextmanager
def step() -> Iterator[Step]:
    trace = current()
    with trace.function.kernel() as kernel:
        yield Step(trace, kernel)


def copy(x: Traced, element: str) -> Traced:
    """The same values as a whole buffer of `element`."""
    with step() as s:
        indices = s.indices(x.shape)
        buffer = s.kernel.write(s.read(x, indices, element), indices)
    return Traced(x.shape, x.dtype, buffer, tuple(range(x.rank)))
