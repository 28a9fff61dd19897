"""The sampler as a program in the dialect: two thresholds and a search."""

from __future__ import annotations

import sys
from math import inf, nan

from ._builder import Function, Value, exp, log, maximum, real_type, where
from ._programs import Broadcast, Rows, read

# Each setting is from 0 to this, in the order of the program's arguments.
MOST = {"uniform": 1, "temperature": 2.0**126, "top_k": inf, "top_p": 1, "min_p": 1}
LARGEST = {"f32": (2 - 2.0**-23) * 2.0**127, "f64": sys.float_info.max}


def sample(x: Rows, *settings: Broadcast | None) -> str:
    """A setting is None for a number. The filters go by the logits, which nothing has rounded."""
    f, real = Function("sample"), real_type(x.element)
    with f.kernel() as kernel:
        axes, rows, j = x.make_axes(kernel)
        s = read(f, x.element, axes, real)
        given = [each.read(f, rows, real) if each else f.scalar(real) for each in settings]
        uniform, temperature, top_k, top_p, min_p = (each.detach() for each in given)
        is_valid = uniform == uniform
        for setting, most in zip(given, MOST.values()):
            is_valid &= (setting >= 0) & (setting <= most)

        is_greedy = 1 / abs(temperature) == inf
        rate = 1 / where(is_greedy, 1, given[1])
        gap = s - s.max(j).detach()
        e = exp(gap * rate)

        def up_to(value: Value, index: Value, is_wanted: Value) -> Value:
            """The outer condition is the cheaper one, and saves most exponentials."""
            return where(is_wanted, where((s > value) | (j <= index), e, 0), 0)

        count = where(is_greedy | (top_k == 0), inf, top_k)
        kth = s.threshold(f.constant(1, real), count, j)
        share = where(is_greedy, 1, top_p)
        nucleus = s.threshold(up_to(*kth, s >= kth[0]), share, j, share=True)
        least, last = (where(nucleus[0] > -inf, *pair) for pair in zip(nucleus, kth))
        widest = maximum(temperature * log(min_p), -LARGEST[real])
        widest = where(is_valid, where(is_greedy, 0, widest), nan)

        kept = up_to(least, last, (s >= least) & (gap >= widest))
        token, total = kept.search(where(is_greedy, 0, uniform), j)
        log_p = where(is_greedy, 0, gap.pick(token, j) * rate - log(total))
        results = maximum(token.to("i64"), 0), where(total > 0, log_p, nan)
        outputs = [kernel.write(each, rows) for each in results]
    return f.finish(*outputs)
