"""A function, its tensors and its kernels."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Union

from .printing import Definition, Location, Op, literal, print_function
from .scalars import Value


class Axis(Value):
    """An index below `size`. Without one, it takes that of the first dimension that it reads."""

    size: Value | int | None = None

    @property
    def extent(self) -> Value:
        assert self.size is not None, "the axis has read nothing yet"
        return self.function.index(self.size)

    def floordiv(self, divisor: Value) -> Divided:
        return Divided(self, divisor)


class Divided(NamedTuple):
    axis: Axis
    divisor: Value


# The only int is 0, for a dimension of size 1.
Index = Union[Axis, Divided, int]


class Tensor(Definition):
    """`shape` has None for a dynamic size. Inside a kernel, `tensor[i, j]` is an element."""

    producer: Kernel | None = None

    def __init__(self, function: Function, element: str, shape: Sequence[int | None]) -> None:
        self.function, self.element, self.shape = function, element, tuple(shape)
        sizes = "".join("?x" if size is None else f"{size}x" for size in shape)
        self.type = f"tensor<{sizes}{element}>"

    def __getitem__(self, indices: Index | Sequence[Index]) -> Value:
        kernel = self.function.open_kernel
        assert kernel is not None, "elements are read inside a kernel"
        if isinstance(indices, (Axis, Divided, int)):
            return kernel.read(self, [indices])
        return kernel.read(self, indices)

    def size(self, dimension: int) -> Value:
        size, function = Value(self.function, "index"), self.function
        operands = [self, function.index(dimension)]
        block = function.entry if self in function.arguments else function.ops
        block.append(Op([size], f"tensor.dim {{}}, {{}} : {self.type}", operands, None))
        return size

    def collapse(self, groups: Sequence[Sequence[int]]) -> Tensor:
        """Merges each group of consecutive dimensions into one."""
        shape = [_static_product([self.shape[dim] for dim in group]) for group in groups]
        result = Tensor(self.function, self.element, shape)
        syntax = f"tensor.collapse_shape {{}} {[list(group) for group in groups]}"
        self.function.append([result], f"{syntax} : {self.type} into {result.type}", [self])
        return result

    def expand(self, groups: Sequence[Sequence[Value | int]]) -> Tensor:
        """Splits each dimension into a group of dimensions of these sizes."""
        sizes = [size for group in groups for size in group]
        positions = iter(range(len(sizes)))
        numbered = [[next(positions) for _ in group] for group in groups]
        result = Tensor(self.function, self.element, _static_shape(sizes))
        # The op wants a dimension to be static just where all its parts are.
        source = self.cast([_static_product(group) for group in groups])
        syntax = f"tensor.expand_shape {{}} {numbered} output_shape {_mixed_list(sizes)}"
        operands = [source, *(size for size in sizes if isinstance(size, Value))]
        self.function.append([result], f"{syntax} : {source.type} into {result.type}", operands)
        return result

    def concatenate(self, others: Sequence[Tensor], dimension: int) -> Tensor:
        parts, shape = [self, *others], list(self.shape)
        lengths = [size for part in parts if (size := part.shape[dimension]) is not None]
        shape[dimension] = sum(lengths) if len(lengths) == len(parts) else None
        result = Tensor(self.function, self.element, shape)
        syntax = f"tensor.concat dim({dimension}) {', '.join(['{}'] * len(parts))}"
        types = ", ".join(part.type for part in parts)
        self.function.append([result], f"{syntax} : ({types}) -> {result.type}", parts)
        return result

    def slice(self, dimension: int, start: Value | int, length: Value | int) -> Tensor:
        offsets: list[Value | int] = [0] * len(self.shape)
        sizes = [self.size(dim) if size is None else size for dim, size in enumerate(self.shape)]
        offsets[dimension], sizes[dimension] = start, length
        result = Tensor(self.function, self.element, _static_shape(sizes))
        bounds = f"{_mixed_list(offsets)} {_mixed_list(sizes)} {[1] * len(sizes)}"
        operands = [self, *(size for size in offsets + sizes if isinstance(size, Value))]
        syntax = f"tensor.extract_slice {{}}{bounds} : {self.type} to {result.type}"
        self.function.append([result], syntax, operands)
        return result

    def cast(self, shape: Sequence[int | None]) -> Tensor:
        if tuple(shape) == self.shape:
            return self
        result = Tensor(self.function, self.element, shape)
        self.function.append([result], f"tensor.cast {{}} : {self.type} to {result.type}", [self])
        return result


def _mixed_list(sizes: Sequence[Value | int]) -> str:
    return f"[{', '.join(str(size) if isinstance(size, int) else '{}' for size in sizes)}]"


def _static_shape(sizes: Sequence[Value | int | None]) -> list[int | None]:
    return [size if isinstance(size, int) else None for size in sizes]


def _static_product(sizes: Sequence[Value | int | None]) -> int | None:
    static = [size for size in sizes if isinstance(size, int)]
    return math.prod(static) if len(static) == len(sizes) else None


class Kernel:
    """A `softmax.kernel` under construction. Its axes stand in the order that they get sizes."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.body: list[Op] = []
        self.axes: list[Axis] = []
        self.reads: list[tuple[Value, Tensor, Sequence[Index]]] = []
        self.writes: list[tuple[Value, Tensor, Sequence[Index]]] = []
        self.results: list[Tensor] = []

    def axis(self, size: Value | int | None = None) -> Axis:
        axis = Axis(self.function, "index")
        if size is not None:
            self._bind(axis, size)
        return axis

    def adopt(self, *axes: Axis) -> None:
        """Takes axes that were made, with their sizes, before it was."""
        self.axes.extend(axes)

    def read(self, tensor: Tensor, indices: Sequence[Index]) -> Value:
        if len(indices) != len(tensor.shape):
            raise TypeError(f"a {tensor.type} is read at {len(indices)} indices")
        for dimension, index in enumerate(indices):
            if isinstance(index, Axis) and index.size is None:
                self._bind(index, tensor.size(dimension))
        element = Value(self.function, tensor.element)
        self.reads.append((element, tensor, indices))
        return element

    def write(self, value: Value, indices: Sequence[Axis | int]) -> Tensor:
        """A new tensor with this value at these indices. It is ready once the kernel is closed."""
        sizes = [index.size if isinstance(index, Axis) else 1 for index in indices]
        empty, result = (Tensor(self.function, value.type, _static_shape(sizes)) for _ in range(2))
        dynamic = [size for size in sizes if isinstance(size, Value)]
        syntax = f"tensor.empty({', '.join(['{}'] * len(dynamic))}) : {empty.type}"
        self.function.ops.append(Op([empty], syntax, dynamic, self.function.location))
        self.writes.append((value, empty, indices))
        self.results.append(result)
        result.producer = self
        return result

    def close(self) -> Op:
        operands: list[Definition] = [x for axis in self.axes for x in (axis, axis.extent)]

        def access(tensor: Tensor, indices: Sequence[Index], *element: Value) -> str:
            operands.extend([*element, tensor])
            spelled = []
            for index in indices:
                if isinstance(index, Divided):
                    operands.extend(index)
                    spelled.append("{} floordiv {}")
                elif isinstance(index, Axis):
                    operands.append(index)
                    spelled.append("{}")
                else:
                    spelled.append("0")
            return f"{'{} = ' * len(element)}{{}}[{', '.join(spelled)}] : {tensor.type}"

        syntax = f"softmax.kernel ({', '.join(['{} < {}'] * len(self.axes))})"
        if self.reads:
            syntax += f" ins({', '.join(access(t, at, x) for x, t, at in self.reads)})"
        syntax += f" outs({', '.join(access(t, at) for _, t, at in self.writes)})"
        values = [value for value, _, _ in self.writes]
        types = ", ".join(value.type for value in values)
        location = self.function.location
        end = Op((), f"softmax.yield {', '.join(['{}'] * len(values))} : {types}", values, location)
        return Op(self.results, syntax, operands, location, [*self.body, end])

    def _bind(self, axis: Axis, size: Value | int) -> None:
        axis.size = size
        self.axes.append(axis)


class Function:
    """Each new op goes into the open kernel if there is one, and carries `location`."""

    def __init__(self, name: str, location: Location | None = None) -> None:
        self.name, self.location = name, location
        self.arguments: dict[Definition, None] = {}
        # Constants and the sizes of arguments, which any op may use.
        self.entry: list[Op] = []
        self.ops: list[Op] = []
        self.open_kernel: Kernel | None = None
        self._constants: dict[str, Value] = {}
        self._replacements: dict[Definition, Definition] = {}
        self._own_location = location

    def tensor(self, element: str, shape: Sequence[int | None]) -> Tensor:
        """The next argument."""
        tensor = Tensor(self, element, shape)
        self.arguments[tensor] = None
        return tensor

    def scalar(self, type: str) -> Value:
        """The next argument."""
        value = Value(self, type)
        self.arguments[value] = None
        return value

    def constant(self, number: float, type: str) -> Value:
        text = literal(number, type)
        if text not in self._constants:
            self._constants[text] = Value(self, type)
            self.entry.append(Op([self._constants[text]], f"arith.constant {text}", (), None))
        return self._constants[text]

    def index(self, size: Value | int) -> Value:
        return size if isinstance(size, Value) else self.constant(size, "index")

    @contextlib.contextmanager
    def kernel(self) -> Iterator[Kernel]:
        assert self.open_kernel is None, "kernels do not nest"
        kernel = self.open_kernel = Kernel(self)
        try:
            yield kernel
        finally:
            self.open_kernel = None
        self.ops.append(kernel.close())

    def combine_sizes(self, name: str, sizes: Sequence[Value]) -> Value:
        """By an op such as "muli". It stands before the open kernel, so it can be an extent."""
        result = sizes[0]
        for size in sizes[1:]:
            operands, result = [result, size], Value(self, "index")
            self.ops.append(Op([result], f"arith.{name} {{}}, {{}} : index", operands, None))
        return result

    def identify(self, first: Value, second: Value) -> None:
        """Uses one in place of both: for sizes of arguments that are known to be equal."""
        kept, dropped = self._resolve(first), self._resolve(second)
        if kept is not dropped:
            self._replacements[dropped] = kept

    def used_values(self) -> set[Definition]:
        ops = [inner for op in self.entry + self.ops for inner in (op, *op.body)]
        return {operand for op in ops for operand in op.operands}

    def finish(self, *results: Tensor) -> str:
        """The text of the function that returns these."""
        ops, arguments = self.entry + self.ops, list(self.arguments)
        return print_function(
            self.name, arguments, ops, results, self._replacements, self._own_location
        )

    def append(
        self, results: Sequence[Definition], syntax: str, operands: Sequence[Definition]
    ) -> None:
        block = self.open_kernel.body if self.open_kernel else self.ops
        block.append(Op(results, syntax, operands, self.location))

    def emit(self, type: str, syntax: str, *operands: Definition) -> Value:
        result = Value(self, type)
        self.append([result], syntax, operands)
        return result

    def _resolve(self, value: Definition) -> Definition:
        while value in self._replacements:
            value = self._replacements[value]
        return value
