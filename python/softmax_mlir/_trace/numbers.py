"""Sizes and Python numbers whose values may change from call to call."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, Union

import numpy as np

from .tape import Tape
from .trees import map_leaves

NUMBER_TYPES = (int, float, np.number, np.bool_)


class Number:
    """Arithmetic on it is recorded on the tape. Asking for its value records a guard."""

    def __init__(self, tape: Tape, source: str, example: Any) -> None:
        self.tape, self.source, self.example = tape, source, example
        # Of a product, so that the compiler can see through a reshape.
        self.factors: tuple[Size, ...] = ()
        # Of a concatenation's length, so that it can see which part a slice takes.
        self.terms: tuple[Size, ...] = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that the user's `isinstance(n, int)` takes the branch that it would untraced."""
        return type(self.example)

    def force(self) -> Any:
        self.tape.guard_equal(self.source, self.example)
        return self.example

    def __bool__(self) -> bool:
        return bool(derive(bool, self).force())

    def __index__(self) -> int:
        return operator.index(self.force())

    def __int__(self) -> int:
        return int(derive(int, self).force())

    def __float__(self) -> float:
        return float(self.force())

    def __hash__(self) -> int:
        return hash(self.force())

    def __repr__(self) -> str:
        return repr(self.force())

    def __format__(self, specification: str) -> str:
        return format(self.force(), specification)

    def __array__(self, dtype: Any = None, copy: object = None) -> Any:
        return np.array(self.force(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method == "__call__" and not options and all(map(is_number, operands)):
            return derive(ufunc, *operands)
        from .numpy_proxy import call_ufunc

        return call_ufunc(ufunc, method, operands, options)

    @classmethod
    def __torch_function__(cls, *_: object) -> Any:
        """With it, PyTorch lets a Number through to the mode that is tracing."""
        return NotImplemented


Size = Union[int, Number]


def is_number(value: object) -> bool:
    return type(value) is Number or issubclass(type(value), NUMBER_TYPES)


def is_static_one(size: Size) -> bool:
    return type(size) is int and size == 1


def example(tree: Any) -> Any:
    """The values in this call, with no guard. Only messages and types may depend on them."""
    return map_leaves(lambda leaf: leaf.example if type(leaf) is Number else leaf, tree)


def force(tree: Any) -> Any:
    return map_leaves(lambda leaf: leaf.force() if type(leaf) is Number else leaf, tree)


def source_of(value: object, tape: Tape) -> str:
    return value.source if type(value) is Number else tape.constant(value)


def derive(function: Callable[..., Any], *operands: Any) -> Any:
    """`function(*operands)`, computed anew at each call if an operand is a Number."""
    result = function(*example(operands))
    tape = next((operand.tape for operand in operands if type(operand) is Number), None)
    if tape is None:
        return result
    return Number(tape, tape.call(function, *(source_of(x, tape) for x in operands)), result)


def _arithmetic(function: Callable[..., Any], *operands: Any) -> Any:
    if not all(map(is_number, operands)):
        return NotImplemented
    if function is operator.mul and any(map(is_static_one, operands)):
        return operands[1] if is_static_one(operands[0]) else operands[0]
    result = derive(function, *operands)
    if function is operator.mul and type(result.example) is int:
        result.factors = operands
    if function is operator.pow:  # Its type depends on its operands' signs.
        result.tape.guard_type(result.source, result.example)
    return result


def _comparison(function: Callable[..., Any], lhs: Number, rhs: Any) -> Any:
    return derive(function, lhs, rhs).force() if is_number(rhs) else NotImplemented


def _define(name: str, how: Callable[..., Any], function: Callable[..., Any]) -> None:
    setattr(Number, f"__{name}__", lambda *operands: how(function, *operands))


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift"):
    _define(_name, _arithmetic, getattr(operator, _name))
    _define(f"r{_name}", lambda f, rhs, lhs: _arithmetic(f, lhs, rhs), getattr(operator, _name))
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _define(_name, _comparison, getattr(operator, _name))
for _function in (operator.neg, operator.pos, abs, round, math.floor, math.ceil, math.trunc):
    _define(_function.__name__, _arithmetic, _function)
