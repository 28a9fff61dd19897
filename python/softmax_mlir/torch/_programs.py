"""The two programs of a loss whose classes are split among processes."""

from __future__ import annotations

from math import inf, nan

from .._builder import Function, exp, log, real_type, where
from .._programs import Rows, read


def reduce_shard(x: Rows, labels: str) -> str:
    """A shard's max and sum, and the label's logit if the shard owns it."""
    f, real = Function("reduce_shard"), real_type(x.element)
    with f.kernel() as kernel:
        axes, rows, j = x.make_axes(kernel)
        s, label = read(f, x.element, axes, real), read(f, labels, rows, "i64")
        column = (label - f.scalar("i64")).to("index")
        m = s.max(j).detach()
        d = exp(s - where(m == -inf, 0, m)).sum(j)
        is_here = column.is_index_below(j.extent)
        logit = where(is_here, s.pick(column, j), 0)
        results = [kernel.write(value, rows) for value in (m, d, logit, is_here.to(real))]
    return f.finish(*results)


def merge_shards(shards: Rows, result: str, labels: str) -> str:
    """Here j is the shard. The max and the weighted sum become one `softmax.online`."""
    f, real = Function("merge_shards"), shards.element
    with f.kernel() as kernel:
        axes, rows, j = shards.make_axes(kernel)
        m, d, logit, owns = (read(f, real, axes, real) for _ in range(4))
        label = read(f, labels, rows, "i64")
        top, owners = m.max(j), owns.sum(j)
        surprise = log((d * exp(m - top)).sum(j)) - (logit.sum(j) - top)
        # A factor, so that the gradient is NaN too.
        checked = surprise * where(owners == 1, f.constant(1, real), nan)
        loss = where(label == f.scalar("i64"), 0, checked)
        results = kernel.write(loss.to(result), rows), kernel.write(owners, rows)
    return f.finish(*results)
