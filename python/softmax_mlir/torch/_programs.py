"""The programs of losses whose classes are split among processes.

One reduces a shard to a few values for each row, and another merges those. In that one j is the
shard, and the max and the weighted sums become one `softmax.online`.
"""

from __future__ import annotations

from math import inf, nan
from typing import NamedTuple

from .._builder import Axis, Function, Value, exp, log, real_type, where
from .._loss_programs import Reduction
from .._programs import Rows, Score, read


class _Shard(NamedTuple):
    """The scores of one shard's row, and their max, which is -inf if it has nothing left."""

    s: Value
    m: Value
    j: Axis

    @staticmethod
    def of(s: Value, j: Axis) -> _Shard:
        return _Shard(s, s.max(j).detach(), j)

    def shifted(self) -> Value:
        return self.s - where(self.m == -inf, 0, self.m)

    def total(self, weight: Value | None = None) -> Value:
        """Σ exp(s - m) * weight, to which a class whose score is -inf adds 0."""
        e = exp(self.shifted())
        return (e if weight is None else e * where(self.s == -inf, 0, weight)).sum(self.j)


def reduce_shard(x: Rows, labels: str, score: Score, with_entropy: bool) -> str:
    """The max, the sum, the label's score if the shard owns it, whether so, and Σ e * (s - m)."""
    f, real = Function("reduce_shard"), real_type(x.element)
    with f.kernel() as kernel:
        axes, rows, j = x.make_axes(kernel)
        value, label = read(f, x.element, axes, real), read(f, labels, rows, "i64")
        column = (label - f.scalar("i64")).to("index")
        # A cotangent of 0 would not stop a NaN of an ignored row.
        ignored = label == f.scalar("i64")
        shard = _Shard.of(where(ignored, 0, score.read(f, axes, j, real)(value)), j)
        is_here = column.is_index_below(j.extent)
        logit = where(is_here, shard.s.pick(column, j), 0)
        values = [shard.m, shard.total(), logit, is_here.to(real)]
        if with_entropy:
            values.append(shard.total(shard.shifted()))
        results = [kernel.write(value, rows) for value in values]
    return f.finish(*results)


def merge_shards(shards: Rows, result: str, labels: str, with_entropy: bool) -> str:
    """The loss, or the log-probability and the entropy; and then how many shards own the label."""
    f, real = Function("merge_shards"), shards.element
    with f.kernel() as kernel:
        axes, rows, j = shards.make_axes(kernel)
        m, d, logit, owns, *moment = (read(f, real, axes, real) for _ in range(4 + with_entropy))
        m, owners = m.detach(), owns.detach().sum(j)
        ignored = read(f, labels, rows, "i64") == f.scalar("i64")
        top = m.max(j)
        total = (d * exp(m - top)).sum(j)
        # A factor, so that the gradient is NaN too.
        check = where(owners == 1, f.constant(1, real), nan)
        values = [(log(total) - (logit.sum(j) - top)) * check]
        if with_entropy:
            mean = (exp(m - top) * where(m == -inf, 0, moment[0] + d * (m - top))).sum(j) / total
            values = [0 - values[0], log(total) - mean]
        results = [kernel.write(where(ignored, 0, value).to(result), rows) for value in values]
        results.append(kernel.write(owners, rows))
    return f.finish(*results)


def reduce_shard_pair(p: Rows, q: str, score: Score) -> str:
    """The max and the sum of each, and Σ e * ((s - max s) - (t - max t))."""
    f, real = Function("reduce_shard_pair"), real_type(p.element, q)
    with f.kernel() as kernel:
        axes, rows, j = p.make_axes(kernel)
        logits = read(f, p.element, axes, real), read(f, q, axes, real)
        s, t = (_Shard.of(each, j) for each in map(score.read(f, axes, j, real), logits))
        values = s.m, s.total(), t.m, t.total(), s.total(s.shifted() - t.shifted())
        results = [kernel.write(value, rows) for value in values]
    return f.finish(*results)


def merge_shard_pairs(shards: Rows, reduction: Reduction) -> str:
    f, real = Function("merge_shard_pairs"), shards.element
    with f.kernel() as kernel:
        axes, rows, j = shards.make_axes(kernel)
        m, d, other_m, other_d, moment = (read(f, real, axes, real) for _ in range(5))
        below, other_below = (each - each.max(j) for each in (m.detach(), other_m.detach()))
        total, other_total = (d * exp(below)).sum(j), (other_d * exp(other_below)).sum(j)
        gap = where(m == -inf, 0, moment + d * (below - other_below))
        divergence = (exp(below) * gap).sum(j) / total - log(total / other_total)
        written = reduction.write(kernel, rows, divergence)
    return reduction.finish(f, written)
