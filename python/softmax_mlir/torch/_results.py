"""Reads the types of a program's results from its IR, for sizes that may be symbolic.

The compiler infers them too, but only from arrays that hold values.
"""

from __future__ import annotations

import functools
import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Union

import torch
from torch import Tensor

from .._compile import Kernel
from .._libraries import DTYPE_NAMES
from .._native import Error, prefer_huge_pages

_VALUE = r"%[\w.$#-]+"
_TENSOR = r"tensor<((?:[?\d]+x)*)(\w+)>"
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divui": operator.floordiv,
    "arith.floordivsi": operator.floordiv,
    "arith.maxsi": torch.sym_max,
    "arith.minsi": torch.sym_min,
}


class _Given(NamedTuple):
    """A dimension of an argument, or with None its value."""

    position: int
    dimension: int | None


class _Combined(NamedTuple):
    op: str
    lhs: Any
    rhs: Any


_Size = Union[int, _Given, _Combined]


def _evaluate(size: _Size, arguments: Sequence[Any]) -> Any:
    if isinstance(size, _Given):
        argument = arguments[size.position]
        return argument if size.dimension is None else argument.shape[size.dimension]
    if isinstance(size, _Combined):
        return _ARITHMETIC[size.op](_evaluate(size.lhs, arguments), _evaluate(size.rhs, arguments))
    return size


def _fold(op: str, sizes: Sequence[_Size]) -> _Size:
    return functools.reduce(functools.partial(_Combined, op), sizes)


class _Function:
    """Follows a value back to the arguments. Kernels name their values apart from it."""

    def __init__(self, text: str) -> None:
        header, body = text[text.index("func.func") :].split("\n", 1)
        self.arguments = re.findall(rf"({_VALUE}): (?:tensor<([?\dx]*))?", header)
        self.names = [name for name, _ in self.arguments]
        # An op of the function is indented by four, and a kernel's lists go on by eight.
        ops = re.findall(r"^ {4}(%[\w.$-]+)(?::\d+)? = (\S+?)(?=[ (])(.*(?:\n {8}.*)*)", body, re.M)
        self.ops = {name: (op, rest) for name, op, rest in ops}
        self.returned: str = re.findall(r"^ {4}return (.*)", body, re.M)[0]

    def size(self, word: str) -> _Size:
        if not word.startswith("%"):
            return int(word)
        if word in self.names:
            return _Given(self.names.index(word), None)
        op, rest = self.ops[word]
        operands = re.findall(_VALUE, rest)
        if op == "arith.constant":
            return int(rest.split()[0])
        if op == "arith.index_cast":
            return self.size(operands[0])
        if op == "tensor.dim" and isinstance(dimension := self.size(operands[1]), int):
            return self.shape(operands[0])[dimension]
        if op in _ARITHMETIC:
            return _fold(op, list(map(self.size, operands)))
        raise Error(f"cannot trace a program in which a result's size comes from '{op}'")

    def written_by(self, name: str) -> list[list[_Size]]:
        """The shapes of a kernel's results."""
        outs = re.findall(rf"({_VALUE})\[", self.ops[name][1].partition("outs(")[2])
        return list(map(self.shape, outs))

    def shape(self, value: str) -> list[_Size]:
        if value in self.names:
            position = self.names.index(value)
            return [_Given(position, n) for n in range(self.arguments[position][1].count("x"))]
        name, _, number = value.partition("#")
        op, rest = self.ops[name]
        operands, lists = re.findall(_VALUE, rest), re.findall(r"\[([^][]*)\]", rest)
        if op == "softmax.kernel":
            return self.written_by(name)[int(number or 0)]
        if op == "tensor.empty":
            dynamic, sizes = iter(operands), re.findall(_TENSOR, rest)[0][0].split("x")[:-1]
            return [self.size(next(dynamic) if size == "?" else size) for size in sizes]
        if op in ("tensor.expand_shape", "tensor.extract_slice"):
            listed = lists[-1 if op == "tensor.expand_shape" else 1]
            return [self.size(size) for size in listed.replace(",", " ").split()]
        if op == "tensor.collapse_shape":
            source = self.shape(operands[0])
            groups = [group.split(",") for group in lists if group]
            return [_fold("arith.muli", [source[int(n)] for n in group]) for group in groups]
        if op == "tensor.concat":
            along, parts = int(re.findall(r"dim\((\d+)\)", rest)[0]), map(self.shape, operands)
            columns = enumerate(zip(*parts))
            return [_fold("arith.addi", each) if n == along else each[0] for n, each in columns]
        if op == "tensor.cast":
            return self.shape(operands[0])
        raise Error(f"cannot trace a program in which a result's shape comes from '{op}'")


@functools.lru_cache(maxsize=1024)
def _function_of(kernel: Kernel) -> _Function:
    return _Function(kernel.emit("online"))


@functools.lru_cache(maxsize=1024)
def _types_of(kernel: Kernel) -> list[tuple[list[_Size], torch.dtype]]:
    function = _function_of(kernel)
    values, types = (re.findall(pattern, function.returned) for pattern in (_VALUE, _TENSOR))
    return [
        (function.shape(value), getattr(torch, DTYPE_NAMES[element.replace("index", "i64")]))
        for value, (_, element) in zip(values, types)
    ]


def result_dtypes(kernel: Kernel) -> list[torch.dtype]:
    return [dtype for _, dtype in _types_of(kernel)]


def count_large(kernel: Kernel, arguments: Sequence[Any], least: int) -> tuple[int, int]:
    """How many tensors of at least so many elements it writes, and how many it returns."""
    function = _function_of(kernel)
    written = [shape for name in function.ops for shape in function.written_by(name)]
    stored, returned = (
        sum(math.prod(_evaluate(size, arguments) for size in shape) >= least for shape in shapes)
        for shapes in (written, [shape for shape, _ in _types_of(kernel)])
    )
    return stored, returned


def allocate_results(kernel: Kernel, arguments: Sequence[Any]) -> list[Tensor]:
    """On the first tensor's device. One with an argument's sizes also gets its layout."""
    tensors = {n: each for n, each in enumerate(arguments) if isinstance(each, Tensor)}
    first = next(iter(tensors.values()))
    shapes: dict[tuple[_Size, ...], Tensor]
    shapes = {tuple(_Given(n, d) for d in range(x.ndim)): x for n, x in tensors.items() if x.ndim}
    return [
        torch.empty_like(shapes[tuple(shape)], dtype=dtype)
        if tuple(shape) in shapes
        else first.new_empty([_evaluate(size, arguments) for size in shape], dtype=dtype)
        for shape, dtype in _types_of(kernel)
    ]


def with_huge_pages(x: Tensor) -> Tensor:
    """For a new tensor, which is real. It matters only to a large one."""
    if x.is_cpu:
        prefer_huge_pages(x.data_ptr(), x.nbytes)
    return x
