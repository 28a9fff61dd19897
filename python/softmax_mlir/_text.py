"""Writes the function around a kernel's body, for any rank and element types."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

FLOATS = ("f16", "bf16", "f32", "f64")


class Tensor(NamedTuple):
    """A tensor whose element the body calls `%name`. An index is an axis, or 0 to broadcast."""

    name: str
    element: str
    indices: Sequence[str]

    @property
    def type(self) -> str:
        sizes = "".join("1x" if index == "0" else "?x" for index in self.indices)
        return f"tensor<{sizes}{self.element}>"

    @property
    def access(self) -> str:
        return f"%{self.name}.all[{', '.join(self.indices)}] : {self.type}"


class Scalar(NamedTuple):
    name: str
    type: str


def real_type(*elements: str) -> str:
    """The type that arithmetic on these is done in."""
    return "f64" if "f64" in elements else "f32"


def function(
    name: str,
    real: str,
    arguments: Sequence[Tensor | Scalar],
    results: Sequence[Tensor],
    body: str,
    fixed_axes: Mapping[str, int] | None = None,
) -> str:
    """A function of one kernel. An axis has the size of the first dimension that it indexes.

    In the body every float has the type `!real` and every integer but a boolean is an i64.
    It may use %zero, %one, %inf and %minus_inf.
    """
    inputs = [argument for argument in arguments if isinstance(argument, Tensor)]
    extents = _extents(inputs, fixed_axes or {})
    infinity = "7F800000" if real == "f32" else "7FF0000000000000"
    setup = [
        "%zero = arith.constant 0.0 : !real",
        "%one = arith.constant 1.0 : !real",
        f"%inf = arith.constant 0x{infinity} : !real",
        f"%minus_inf = arith.constant 0xF{infinity[1:]} : !real",
        *extents.values(),
    ]
    for result in results:
        sizes = ", ".join(f"{axis}.size" for axis in result.indices)
        setup.append(f"%{result.name}.all = tensor.empty({sizes}) : {result.type}")

    loads, stores = [], []
    elements: dict[str, str] = {}
    for tensor in [*inputs, *results]:
        wide = real if tensor.element in FLOATS else "i1" if tensor.element == "i1" else "i64"
        value = f"%{tensor.name}"
        stored = elements[tensor.name] = value if wide == tensor.element else f"{value}.stored"
        if stored != value and tensor in inputs:
            loads.append(f"{value} = {_convert(stored, tensor.element, wide)}")
        elif stored != value:
            stores.append(f"{stored} = {_convert(value, wide, tensor.element)}")

    parameters = (f"%{a.name}{'.all' * isinstance(a, Tensor)}: {a.type}" for a in arguments)
    types = ", ".join(result.type for result in results)
    values = ", ".join(f"%{result.name}.new" for result in results)
    yielded = ", ".join(elements[result.name] for result in results)
    scalar_program = [
        *loads,
        *(line.strip() for line in body.splitlines() if line.strip()),
        *stores,
        f"softmax.yield {yielded} : {', '.join(result.element for result in results)}",
    ]
    lines = [
        *setup,
        f"{values} = softmax.kernel ({', '.join(f'{a} < {a}.size' for a in extents)})",
        f"    ins({', '.join(f'{elements[t.name]} = {t.access}' for t in inputs)})",
        f"    outs({', '.join(result.access for result in results)}) {{",
        *(f"  {line}" for line in scalar_program),
        "}",
        f"return {values} : {types}",
    ]
    block = textwrap.indent("\n".join(lines), "  ")
    return (
        f"!real = {real}\nfunc.func @{name}({', '.join(parameters)}) -> ({types}) {{\n{block}\n}}\n"
    )


def _extents(inputs: Sequence[Tensor], fixed_axes: Mapping[str, int]) -> dict[str, str]:
    """For each axis, the ops that define its size."""
    extents: dict[str, str] = {}
    for tensor in inputs:
        for dimension, axis in enumerate(tensor.indices):
            if axis[1:].isidentifier() and axis not in extents:
                extents[axis] = (
                    f"{axis}.dim = arith.constant {dimension} : index\n"
                    f"{axis}.size = tensor.dim %{tensor.name}.all, {axis}.dim : {tensor.type}"
                )
    for axis, size in fixed_axes.items():
        extents[axis] = f"{axis}.size = arith.constant {size} : index"
    return extents


def _convert(value: str, source: str, target: str) -> str:
    if source not in FLOATS:
        op = "extsi"
    else:
        op = "extf" if FLOATS.index(source) < FLOATS.index(target) else "truncf"
    return f"arith.{op} {value} : {source} to {target}"


def probability(score: str, zero_masked_rows: bool = False) -> str:
    """Ops that define %p as the softmax of `score`."""
    if zero_masked_rows:
        return f"""
            %max = softmax.reduce max {score} over %j : !real
            %hidden = arith.cmpf oeq, %max, %minus_inf : !real
            %shift = arith.select %hidden, %zero, %max : !real
            %shifted = arith.subf {score}, %shift : !real
            %exp = math.exp %shifted : !real
            %sum = softmax.reduce add %exp over %j : !real
            %divisor = arith.select %hidden, %one, %sum : !real
            %p = arith.divf %exp, %divisor : !real
        """
    return f"""
        %max = softmax.reduce max {score} over %j : !real
        %shifted = arith.subf {score}, %max : !real
        %exp = math.exp %shifted : !real
        %sum = softmax.reduce add %exp over %j : !real
        %p = arith.divf %exp, %sum : !real
    """
