"""The losses as plain formulas, and the programs that apply them to each row.

The compiler makes one sweep of each formula, and derives its gradient. `j` counts the classes.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from ._builder import FLOATS, Axis, Function, Kernel, Tensor, Value, exp, log, real_type, where
from ._programs import Broadcast, Rows, Score, log_total, probability, read


def log_probability(s: Value, j: Axis) -> Value:
    return log(probability(s, j))


def expectation(value: Value, s: Value, j: Axis) -> Value:
    """Under the softmax of s. A class whose score is -inf adds 0, whatever its value."""
    return (probability(s, j) * where(s == -inf, 0, value)).sum(j)


def entropy(s: Value, j: Axis) -> Value:
    return 0 - expectation(log_probability(s, j), s, j)


def divergence(s: Value, t: Value, j: Axis) -> Value:
    """KL(softmax(s) ‖ softmax(t))."""
    return expectation(log_probability(s, j) - log_probability(t, j), s, j)


def total_surprise(s: Value, j: Axis, amount: Value | None = None) -> Value:
    """-Σ amount * log softmax(s), in which no amount of an impossible class counts as 0.

    A sum of s - m would wait for m, and take a second sweep. So m leaves the sum, which is then
    in f64, since the two parts cancel.
    """
    if amount is None:
        mass, score = j.extent.to("f64"), s.to("f64").sum(j)
    else:
        counted = where((amount == 0) & (s == -inf), 0, s)
        mass, score = amount.to("f64").sum(j), (amount.to("f64") * counted.to("f64")).sum(j)
    m = s.max(j).detach()
    log_d = log(exp(s - m).sum(j))
    return (mass * log_d.to("f64") + (mass * m.to("f64") - score)).to(s.type)


class Terms(NamedTuple):
    """What a cross entropy has beyond its scores and its target."""

    weight: Value | None = None  # Of the class j.
    smoothing: Value | None = None
    z_loss: Value | None = None

    def of_label(self, s: Value, j: Axis, label: Value, ignored: Value) -> tuple[Value, Value]:
        """A row's loss, and its share of a mean's divisor."""
        share, weight = s.function.constant(1, s.type), None
        if self.weight is not None:
            # Picks out of range are NaN, and their product would spoil a second derivative.
            label = where(ignored, 0, label)
            # Saving a sum that is the same in every row would slow the whole kernel down.
            share, weight = self.weight.pick(label, j), where(ignored, 0, self.weight)
        loss = share * (0 - log_probability(s, j).pick(label, j))
        if self.smoothing is not None:
            spread = total_surprise(s, j, weight) / j.extent.to(s.type)
            loss = (1 - self.smoothing) * where(self.smoothing == 1, 0, loss)
            loss += self.smoothing * spread
        return where(ignored, 0, self._regularize(loss, s, j)), where(ignored, 0, share)

    def of_probabilities(self, s: Value, j: Axis, amount: Value) -> Value:
        """A row's loss."""
        if self.smoothing is not None:
            amount = (1 - self.smoothing) * amount + self.smoothing / j.extent.to(s.type)
        if self.weight is not None:
            amount *= self.weight
        return self._regularize(where(j.extent == 0, 0, total_surprise(s, j, amount)), s, j)

    def _regularize(self, loss: Value, s: Value, j: Axis) -> Value:
        if self.z_loss is None:
            return loss
        total = log_total(s, j)
        return loss + self.z_loss * (total * total)


class Reduction(NamedTuple):
    """What becomes of the rows' losses."""

    kind: str  # "none", "sum" or "mean"
    result: str

    def write(
        self, kernel: Kernel, rows: Sequence[Axis], loss: Value, share: Value | None = None
    ) -> list[Tensor]:
        """`share` is the row's part of a mean's divisor, if that is not 1."""
        values = [loss.to(self.result) if self.kind == "none" else loss]
        if self.kind == "mean" and share is not None:
            values.append(share)
        return [kernel.write(value, rows) for value in values]

    def finish(self, f: Function, written: Sequence[Tensor]) -> str:
        """A kernel of its own adds the rows up, so that the first can share them among threads."""
        if self.kind == "none":
            return f.finish(*written)
        with f.kernel() as kernel:
            rows = [kernel.axis() for _ in written[0].shape]
            total, *shares = (functools.reduce(Value.sum, rows[::-1], x[rows]) for x in written)
            if self.kind == "mean":
                for divisor in shares or [axis.extent.to(total.type) for axis in rows]:
                    total /= divisor
            reduced = kernel.write(total.to(self.result), [])
        return f.finish(reduced)


class CrossEntropy(NamedTuple):
    """What a call of `cross_entropy` asks for. A type is that of an array's elements."""

    target: str  # Integers are labels, and floats are probabilities.
    score: Score = Score()
    weight: str | None = None
    smooths: bool = False
    has_z_loss: bool = False


def cross_entropy(
    x: Rows, options: CrossEntropy, reduction: Reduction, factor: Broadcast | bool = False
) -> str:
    """`factor` multiplies each row's loss. It is True for a scalar."""
    f, real = Function("cross_entropy"), real_type(x.element, reduction.result)
    with f.kernel() as kernel:
        axes, rows, j = x.make_axes(kernel)
        value = read(f, x.element, axes, real)
        if options.target in FLOATS:
            target, ignored = read(f, options.target, axes, real), None
        else:
            target = read(f, options.target, rows, "i64")
            ignored = target == f.scalar("i64")
        s = options.score.read(f, axes, j, real)(value)
        terms = Terms(
            read(f, options.weight, [j], real) if options.weight else None,
            f.scalar(real) if options.smooths else None,
            f.scalar(real) if options.has_z_loss else None,
        )
        if ignored is None:
            loss, share = terms.of_probabilities(s, j, target), None
        else:
            loss, share = terms.of_label(s, j, target, ignored)
        if factor:
            loss *= factor.read(f, rows, real) if isinstance(factor, Broadcast) else f.scalar(real)
        written = reduction.write(kernel, rows, loss, share)
    return reduction.finish(f, written)


def token_logprobs(x: Rows, result: str, labels: str, score: Score) -> str:
    f, real = Function("token_logprobs"), real_type(x.element, result)
    with f.kernel() as kernel:
        axes, rows, j = x.make_axes(kernel)
        value, label = read(f, x.element, axes, real), read(f, labels, rows, "i64")
        ignored = label == f.scalar("i64")
        s = score.read(f, axes, j, real)(value)
        both = log_probability(s, j).pick(label, j), entropy(s, j)
        results = [kernel.write(where(ignored, 0, each).to(result), rows) for each in both]
    return f.finish(*results)


def kl_div(p: Rows, q: str, score: Score, reduction: Reduction) -> str:
    f, real = Function("kl_div"), real_type(p.element, q, reduction.result)
    with f.kernel() as kernel:
        axes, rows, j = p.make_axes(kernel)
        values = read(f, p.element, axes, real), read(f, q, axes, real)
        s, t = map(score.read(f, axes, j, real), values)
        written = reduction.write(kernel, rows, divergence(s, t, j))
    return reduction.finish(f, written)
