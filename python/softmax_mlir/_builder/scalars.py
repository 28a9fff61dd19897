"""The scalars that a kernel computes with. A Python number takes the type of the other operand."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from .printing import Definition

if TYPE_CHECKING:
    from .function import Axis, Function

FLOATS = ("f16", "bf16", "f32", "f64")


def real_type(*elements: str) -> str:
    """The type that arithmetic on these is done in."""
    return "f64" if "f64" in elements else "f32"


def _bits(type: str) -> int:
    return 64 if type == "index" else int(type.lstrip("bfi"))


def _alike(*operands: Value | float) -> list[Value]:
    model, *others = (operand for operand in operands if isinstance(operand, Value))
    for other in others:
        if other.type != model.type:
            raise TypeError(f"operands have the types {model.type} and {other.type}")
    return [x if isinstance(x, Value) else model.function.constant(x, model.type) for x in operands]


def _binary(
    on_floats: str | None, on_integers: str | None, result: str | None = None
) -> Callable[[Value | float, Value | float], Value]:
    def build(lhs: Value | float, rhs: Value | float) -> Value:
        lhs, rhs = _alike(lhs, rhs)
        name = on_floats if lhs.is_float else on_integers
        if name is None:
            raise TypeError(f"arith.{on_floats or on_integers} takes no {lhs.type}")
        syntax = f"arith.{name} {{}}, {{}} : {lhs.type}"
        return lhs.function.emit(result or lhs.type, syntax, lhs, rhs)

    return build


def _reflected(
    build: Callable[[Value | float, Value | float], Value],
) -> Callable[[Value, float], Value]:
    return lambda rhs, lhs: build(lhs, rhs)


class Value(Definition):
    """A scalar. Integers are signed, and their `//` and `%` are C's, which round towards 0."""

    def __init__(self, function: Function, type: str) -> None:
        self.function, self.type = function, type

    @property
    def is_float(self) -> bool:
        return self.type in FLOATS

    __add__ = _binary("addf", "addi")
    __sub__ = _binary("subf", "subi")
    __mul__ = _binary("mulf", "muli")
    __truediv__ = _binary("divf", None)
    __floordiv__ = _binary(None, "divsi")
    __mod__ = _binary("remf", "remsi")
    __radd__ = _reflected(__add__)
    __rsub__ = _reflected(__sub__)
    __rmul__ = _reflected(__mul__)
    __rtruediv__ = _reflected(__truediv__)
    __and__ = _binary(None, "andi")
    __or__ = _binary(None, "ori")
    __xor__ = _binary(None, "xori")
    __lt__ = _binary("cmpf olt,", "cmpi slt,", "i1")
    __le__ = _binary("cmpf ole,", "cmpi sle,", "i1")
    __gt__ = _binary("cmpf ogt,", "cmpi sgt,", "i1")
    __ge__ = _binary("cmpf oge,", "cmpi sge,", "i1")
    __eq__ = _binary("cmpf oeq,", "cmpi eq,", "i1")  # type: ignore[assignment]
    __ne__ = _binary("cmpf une,", "cmpi ne,", "i1")  # type: ignore[assignment]
    __hash__ = Definition.__hash__
    # 0 <= self < other, for an `other` that is not negative.
    is_index_below = _binary(None, "cmpi ult,", "i1")

    def __bool__(self) -> bool:
        raise TypeError("a value is not known until the kernel runs; use `where`")

    def __neg__(self) -> Value:
        return self._unary("arith.negf") if self.is_float else 0 - self

    def __invert__(self) -> Value:
        return self ^ -1

    def __abs__(self) -> Value:
        return math("absf", self) if self.is_float else maximum(self, -self)

    def detach(self) -> Value:
        """The same value, through which no gradient flows."""
        return self._unary("softmax.detach") if self.is_float else self

    def to(self, type: str) -> Value:
        """Converts as C does: a float is cut towards 0, and i1 says whether it is not 0."""
        if type == self.type:
            return self
        if type == "i1":
            return self != 0
        if "index" in (type, self.type):
            if "i64" not in (type, self.type):
                return self.to("i64").to(type)
            name = "index_cast"
        elif self.type == "i1":
            name = "uitofp" if type in FLOATS else "extui"
        elif self.is_float != (type in FLOATS):
            name = "fptosi" if self.is_float else "sitofp"
        elif _bits(type) == _bits(self.type):
            return self.to("f32").to(type)
        elif _bits(type) > _bits(self.type):
            name = "extf" if self.is_float else "extsi"
        else:
            name = "truncf" if self.is_float else "trunci"
        return self.function.emit(type, f"arith.{name} {{}} : {self.type} to {type}", self)

    def reduce(self, kind: str, axis: Axis) -> Value:
        """`kind` is add, max, min, and, or, or argmax."""
        syntax = f"softmax.reduce {kind} {{}} over {{}} : {self.type}"
        return self.function.emit("index" if kind == "argmax" else self.type, syntax, self, axis)

    def sum(self, axis: Axis) -> Value:
        return self.reduce("add", axis)

    def max(self, axis: Axis) -> Value:
        return self.reduce("max", axis)

    def pick(self, index: Value, axis: Axis) -> Value:
        """The value where `axis` is `index`. Out of range it is NaN, or 0 for an integer."""
        syntax = f"softmax.pick {{}} at {{}} over {{}} : {self.type}"
        return self.function.emit(self.type, syntax, self, index.to("index"), axis)

    def top_k(self, axis: Axis, rank: Axis) -> tuple[Value, Value]:
        """The largest values along `axis` and their indices, which both vary along `rank`."""
        results = Value(self.function, self.type), Value(self.function, "index")
        syntax = f"softmax.top_k {{}} over {{}} into {{}} : {self.type}"
        self.function.append(results, syntax, [self, axis, rank])
        return results

    def threshold(
        self, weight: Value, amount: Value, axis: Axis, share: bool = False
    ) -> tuple[Value, Value]:
        """The value and index of the last of the fewest largest whose weights reach `amount`."""
        results = Value(self.function, self.type), Value(self.function, "index")
        reaching = "reaching share" if share else "reaching"
        syntax = f"softmax.threshold {{}} by {{}} {reaching} {{}} over {{}} : {self.type}"
        self.function.append(results, syntax, [self, weight, amount, axis])
        return results

    def search(self, share: Value, axis: Axis) -> tuple[Value, Value]:
        """The first index at which the running sum exceeds a share of the total, and that total."""
        results = Value(self.function, "index"), Value(self.function, self.type)
        syntax = f"softmax.search {{}} exceeding share {{}} over {{}} : {self.type}"
        self.function.append(results, syntax, [self, share, axis])
        return results

    def _unary(self, name: str) -> Value:
        return self.function.emit(self.type, f"{name} {{}} : {self.type}", self)


maximum = _binary("maximumf", "maxsi")
minimum = _binary("minimumf", "minsi")


def where(condition: Value, if_true: Value | float, if_false: Value | float) -> Value:
    if condition.type != "i1":
        raise TypeError(f"a condition has the type {condition.type}")
    if_true, if_false = _alike(if_true, if_false)
    syntax = f"arith.select {{}}, {{}}, {{}} : {if_true.type}"
    return condition.function.emit(if_true.type, syntax, condition, if_true, if_false)


def math(name: str, *operands: Value | float) -> Value:
    """An op of the `math` dialect on floats, such as "log1p" or "powf"."""
    x, *others = _alike(*operands)
    if not x.is_float:
        raise TypeError(f"math.{name} takes no {x.type}")
    syntax = f"math.{name} {', '.join(['{}'] * len(operands))} : {x.type}"
    return x.function.emit(x.type, syntax, x, *others)


def exp(x: Value) -> Value:
    return math("exp", x)


def log(x: Value) -> Value:
    return math("log", x)


def tanh(x: Value) -> Value:
    return math("tanh", x)
