"""The Python that runs at each call: it checks a trace's assumptions, and finds its arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Optional

# Gives the kernel's arguments for a call's `args` and `kwargs`, or None if a guard fails.
Replay = Callable[[tuple[Any, ...], dict[str, Any]], Optional[tuple[Any, ...]]]


class _Line(NamedTuple):
    variable: str | None  # None for a guard
    operands: Sequence[str]


class Tape:
    """Straight-line code, generated because interpreting it would cost more than a short row.

    A value is known by its *source*, the name of the variable that holds it. An expression has a
    `{}` for each operand. The user's objects and names enter only through `constant`.
    """

    def __init__(self) -> None:
        self._lines: dict[tuple[str, bool], _Line] = {}
        self._constants: dict[str, object] = {}

    def constant(self, value: object) -> str:
        if type(value) is int and value.bit_length() < 64:
            return f"({value})"
        source = f"c{id(value)}"
        self._constants[source] = value
        return source

    def step(self, expression: str, *operands: str) -> str:
        line = _Line(f"v{len(self._lines)}", operands)
        return str(self._lines.setdefault((expression.format(*operands), False), line).variable)

    def call(self, function: Callable[..., object], *operands: str) -> str:
        expression = f"{{}}({', '.join(['{}'] * len(operands))})"
        return self.step(expression, self.constant(function), *operands)

    def guard(self, condition: str, *operands: str) -> None:
        self._lines.setdefault((condition.format(*operands), True), _Line(None, operands))

    def guard_type(self, source: str, example: object) -> None:
        self.guard("type({}) is {}", source, self.constant(type(example)))

    def guard_equal(self, source: str, example: object) -> None:
        self.guard("{} == {}", source, self.constant(example))

    def guard_same(self, source: str, example: object) -> None:
        self.guard("{} is {}", source, self.constant(example))

    def build(self, results: Sequence[str]) -> Replay:
        body, needed = [f"return ({', '.join(results)},)"], set(results)
        for (text, is_guard), line in reversed(self._lines.items()):
            if is_guard or line.variable in needed:
                body.append(f"if not ({text}): return" if is_guard else f"{line.variable} = {text}")
                needed.update(line.operands)
        # A step that raises fails like a guard. Tracing anew then raises at the user's line.
        code = ["def replay(args, kwargs):", " try:", *(f"  {text}" for text in reversed(body))]
        namespace: dict[str, Any] = dict(self._constants)
        exec("\n".join([*code, " except Exception: return"]), namespace)
        replay: Replay = namespace["replay"]
        return replay
