"""Ops, and their text."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple


class Location(NamedTuple):
    file: str
    line: int
    column: int


class Definition:
    """An argument or an op's result. It gets its name when it is printed."""

    type: str


class Op(NamedTuple):
    """`syntax` has a `{}` for each operand, and never holds a user's text."""

    results: Sequence[Definition]
    syntax: str
    operands: Sequence[Definition]
    location: Location | None
    body: Sequence[Op] = ()

    def does(self, name: str) -> bool:
        """Whether an op in its body has a name that starts so."""
        return any(inner.syntax.startswith(name) for inner in self.body)


def literal(number: float, type: str) -> str:
    """The attribute of an `arith.constant`. Floats are f32 or f64."""
    if type == "i1":
        return "true" if number else "false"
    if type.startswith("i"):
        return f"{int(number)} : {type}"
    if math.isfinite(number):
        return f"{number:.17e} : {type}"
    return f"0x{struct.pack('>f' if type == 'f32' else '>d', number).hex()} : {type}"


def _quote(text: str) -> str:
    plain = set(range(32, 127)) - set(b'"\\')
    data = text.encode(errors="backslashreplace")
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:02X}" for byte in data) + '"'


def _suffix(location: Location | None) -> str:
    if location is None:
        return ""
    return f" loc({_quote(location.file)}:{location.line}:{location.column})"


def print_function(
    name: str,
    arguments: Sequence[Definition],
    ops: Sequence[Op],
    results: Sequence[Definition],
    replacements: Mapping[Definition, Definition],
    location: Location | None,
) -> str:
    names: dict[Definition, str] = {}

    def define(value: Definition) -> str:
        return names.setdefault(value, f"%v{len(names)}")

    def use(value: Definition) -> str:
        while value in replacements:
            value = replacements[value]
        return define(value)

    def lines(block: Sequence[Op], indent: str) -> Iterator[str]:
        for op in block:
            defined = ", ".join(map(define, op.results)) + " = " if op.results else ""
            text = indent + defined + op.syntax.format(*map(use, op.operands))
            if op.body:
                yield text + " {"
                yield from lines(op.body, indent + "  ")
                text = indent + "}"
            yield text + _suffix(op.location)

    parameters = ", ".join(f"{define(argument)}: {argument.type}" for argument in arguments)
    types = ", ".join(result.type for result in results)
    end = Op((), f"return {', '.join(['{}'] * len(results))} : {types}", results, location)
    header = f"func.func @{_quote(name)}({parameters}) -> ({types}) {{"
    text = "\n".join([header, *lines([*ops, end], "  "), "}" + _suffix(location), ""])
    return f"module attributes {{softmax.keep_locations}} {{\n{text}}}\n" if location else text
