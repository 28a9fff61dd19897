"""Softmax, its relatives and attention as programs in the dialect.

They are written the plain way, with a sweep for the max and another for the sum. The compiler
derives the online form. `j` is the axis that is reduced.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, nan
from typing import NamedTuple

from ._builder import (
    Axis,
    Function,
    Kernel,
    Value,
    exp,
    log,
    maximum,
    real_type,
    tanh,
    where,
)

# The range of a temperature and of a soft-cap.
SMALLEST_SETTING, LARGEST_SETTING = 2.0**-126, 2.0**127


def read(f: Function, element: str, indices: Sequence[Axis | int], type: str) -> Value:
    """An element of the function's next argument, as `type`. The index 0 broadcasts."""
    shape = [None if isinstance(index, Axis) else 1 for index in indices]
    return f.tensor(element, shape)[indices].to(type)


class Rows(NamedTuple):
    """The type of an array, and the axis along which its rows lie."""

    element: str
    rank: int
    axis: int

    def make_axes(self, kernel: Kernel) -> tuple[list[Axis], list[Axis], Axis]:
        """All its axes, those that count its rows, and the one along a row."""
        axes = [kernel.axis() for _ in range(self.rank)]
        return axes, axes[: self.axis] + axes[self.axis + 1 :], axes[self.axis]


class Broadcast(NamedTuple):
    """The type of an array that lines up with the last axes of another."""

    element: str
    varies: tuple[bool, ...]

    def read(self, f: Function, axes: Sequence[Axis], real: str) -> Value:
        last = axes[len(axes) - len(self.varies) :]
        indices = [axis if varies else 0 for axis, varies in zip(last, self.varies)]
        return read(f, self.element, indices, "i1" if self.element == "i1" else real)


class Score(NamedTuple):
    """What happens to a value before the softmax, in this order."""

    temperature: Broadcast | bool = False  # True for a scalar
    softcap: bool = False
    mask: Broadcast | None = None

    def read(self, f: Function, axes: list[Axis], j: Axis, real: str) -> Callable[[Value], Value]:
        """Takes the arguments that it needs, and gives the function from a value to its score."""
        temperature = None
        if isinstance(self.temperature, Broadcast):
            is_per_row = len(self.temperature.varies) < len(axes)
            covered = [axis for axis in axes if axis is not j or not is_per_row]
            temperature = self.temperature.read(f, covered, real)
        elif self.temperature:
            temperature = f.scalar(real)
        softcap = f.scalar(real) if self.softcap else None
        mask = self.mask.read(f, axes, real) if self.mask else None

        def score(s: Value) -> Value:
            if temperature is not None:
                # Nothing checks an array of them beforehand on a GPU.
                s /= temperature if self.temperature is True else _nan_unless_valid(temperature)
            if softcap is not None:
                s = tanh(s / softcap) * softcap
            if mask is not None:
                s = s + mask if mask.is_float else where(mask, s, -inf)
            return s

        return score


def _nan_unless_valid(setting: Value) -> Value:
    return where((setting >= SMALLEST_SETTING) & (setting <= LARGEST_SETTING), setting, nan)


def probability(s: Value, j: Axis, zero_masked_rows: bool = False) -> Value:
    """The softmax of s along j."""
    m = s.max(j)
    if zero_masked_rows:
        hidden = m == -inf
        e = exp(s - where(hidden, 0, m))
        return e / where(hidden, 1, e.sum(j))
    e = exp(s - m)
    return e / e.sum(j)


def log_total(s: Value, j: Axis) -> Value:
    """The logsumexp of s along j."""
    m = s.max(j)
    shift = where(abs(m) == inf, 0, m)
    return shift + log(exp(s - shift).sum(j))


def softmax(x: Rows, result: str, score: Score, zero_masked_rows: bool) -> str:
    f, real = Function("softmax"), real_type(x.element, result)
    with f.kernel() as kernel:
        axes, _, j = x.make_axes(kernel)
        value = read(f, x.element, axes, real)
        s = score.read(f, axes, j, real)(value)
        p = kernel.write(probability(s, j, zero_masked_rows).to(result), axes)
    return f.finish(p)


def log_softmax(x: Rows, result: str, score: Score) -> str:
    f, real = Function("log_softmax"), real_type(x.element, result)
    with f.kernel() as kernel:
        axes, _, j = x.make_axes(kernel)
        value = read(f, x.element, axes, real)
        s = score.read(f, axes, j, real)(value)
        log_p = kernel.write(log(probability(s, j)).to(result), axes)
    return f.finish(log_p)


def logsumexp(x: Rows, result: str) -> str:
    f, real = Function("logsumexp"), real_type(x.element, result)
    with f.kernel() as kernel:
        axes, rows, j = x.make_axes(kernel)
        total = kernel.write(log_total(read(f, x.element, axes, real), j).to(result), rows)
    return f.finish(total)


def softmax_topk(
    x: Rows, result: str, k: int, score: Score | None = None, takes_k: bool = False
) -> str:
    """With `takes_k`, k is only the most, and the last argument says how many are wanted."""
    f, real = Function("softmax_topk"), real_type(x.element, result)
    with f.kernel() as kernel:
        axes, _, j = x.make_axes(kernel)
        value = read(f, x.element, axes, real)
        p = probability((score or Score()).read(f, axes, j, real)(value), j)
        sizes = [f.scalar("index")] if takes_k else []
        rank = kernel.axis(f.combine_sizes("minsi", [*sizes, f.index(k)]))
        best, column = p.top_k(j, rank)
        ranked = [rank if axis is j else axis for axis in axes]
        column = column.to("i64")
        results = kernel.write(best.to(result), ranked), kernel.write(column, ranked)
    return f.finish(*results)


class Attention(NamedTuple):
    """What a call of `attention` asks for, beyond the types of its arrays."""

    grouped: bool
    causal: bool
    windowed: bool
    sinks: str | None  # Their element type.
    return_lse: bool
    round_probabilities: bool


def hide_by_position(
    s: Value, query: Value, key: Value, causal: bool, window: Value | None
) -> Value:
    if causal:
        s = where(key <= query, s, -inf)
    if window is not None:
        s = where(key > query - window, s, -inf)
    if window is not None and not causal:
        s = where(key < query + window, s, -inf)
    return s


def attend(
    s: Value, v: Value, j: Axis, sink: Value | None, rounding: str | None = None
) -> tuple[Value, Value]:
    """The mean of v under the softmax of s, and the logsumexp. A masked row gives zeros.

    A sink is one more score, with no column of its own. `rounding` is the type that the
    probabilities are rounded to before they weigh v.
    """
    m = s.max(j) if sink is None else maximum(s.max(j), sink)
    hidden = m == -inf
    shift = where(hidden, 0, m)
    e = exp(s - shift)
    total = e.sum(j) if sink is None else e.sum(j) + exp(sink - shift)
    p = (e / where(hidden, 1, total)).to(rounding or s.type).to(s.type)
    return (p * v).sum(j), where(abs(m) == inf, m, shift + log(total))


def attention(element: str, score: Score, options: Attention) -> str:
    """Query i stands at the position i + offset among the keys j."""
    f, real = Function("attention"), real_type(element)
    queries, keys, values = (f.tensor(element, [None] * 4) for _ in range(3))
    group, scale, offset, window = map(f.scalar, ["index", real, "index", "index"])
    with f.kernel() as kernel:
        b, h, i, d, j, w = (kernel.axis() for _ in range(6))
        key_head = h.floordiv(group) if options.grouped else h
        q = queries[b, h, i, d].to(real)
        k = keys[b, key_head, j, d].to(real)
        v = values[b, key_head, j, w].to(real)
        s = score.read(f, [b, h, i, j], j, real)((q * k).sum(d) * scale)
        s = hide_by_position(s, i + offset, j, options.causal, window if options.windowed else None)
        sink = read(f, options.sinks, [h], real) if options.sinks else None
        o, lse = attend(s, v, j, sink, element if options.round_probabilities else None)
        results = [kernel.write(o.to(element), [b, h, i, w])]
        if options.return_lse:
            results.append(kernel.write(lse, [b, h, i]))
    return f.finish(*results)
