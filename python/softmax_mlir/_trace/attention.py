"""Attention as one kernel, around any function of a score and its indices.

That function is traced like any other, on tensors of rank 0 that stand for one score and for its
b, h, i and j. The kernels of its operations are then inlined into that of attention.
"""

from __future__ import annotations

import math
import operator
from typing import Any

from .._attention import check_operands
from .._builder import Axis, Inliner, Tensor, Value, real_type, where
from .._programs import attend
from . import elementwise, views
from .numbers import derive, example, is_number
from .source import error
from .trace import Traced, current, step


def default_scale(depth: int) -> float:
    return 1 / math.sqrt(max(depth, 1))


def _single(x: Any, name: str, real: str) -> Traced:
    if is_number(x):
        return elementwise.full((), x, "i1" if isinstance(example(x), bool) else real)
    if not isinstance(x, Traced):
        raise TypeError(f"{name} must be a number or a tensor, not {x.__class__.__name__}")
    if any(size != 1 for size in x.shape):
        raise ValueError(f"{name} must be one value, but has the shape {example(x.shape)}")
    return views.rearrange(x, [])


class Attention:
    """What is traced between its creation and `finish` may use `score` and `indices`."""

    def __init__(self, q: Traced, k: Traced, v: Traced, scale: Any) -> None:
        if not all(isinstance(x, Traced) for x in (q, k, v)):
            raise TypeError("q, k and v must be tensors")
        check_operands([x.dtype for x in (q, k, v)], q.shape, k.shape, v.shape)
        trace = self._trace = current()
        self._operands, self._first_op = (q, k, v), len(trace.function.ops)
        self._scale = derive(default_scale, q.shape[3]) if scale is None else scale
        self.real, self.shape = real_type(q.dtype), (*q.shape[:3], k.shape[2])
        self.score = self._stand_in(self.real)
        self.indices = [self._stand_in("i64") for _ in self.shape]
        for index, size in zip(self.indices, self.shape):
            axis = Axis(trace.function, "index")
            axis.size = trace.extent(size)
            trace.positions[index.buffer] = axis, size

    def finish(
        self, score: Any, is_seen: Any, sinks: Traced | None, return_lse: bool, rounds: bool = False
    ) -> Any:
        (q, k, v), real = self._operands, self.real
        score, is_seen = _single(score, "a score", real), _single(is_seen, "a mask", real)
        if is_seen.dtype != "i1":
            raise TypeError("a mask must be a boolean")
        scale = _single(self._scale, "scale", real)
        inlined = self._take_kernels()
        b, h, i, j = (self._trace.positions.pop(index.buffer)[0] for index in self.indices)
        with step() as s:
            s.kernel.adopt(b, h, i)
            d = s.axis(q.shape[3])
            s.kernel.adopt(j)
            w, key_head = s.axis(v.shape[3]), self._key_head(h)
            inliner = Inliner(s.kernel, inlined)
            for index, axis in zip(self.indices, (b, h, i, j)):
                inliner.define(index.buffer, axis.to("i64"))

            def evaluate(x: Traced, element: str) -> Value:
                return inliner.read(x.buffer, [0] * len(x.dims)).to(element)

            product = s.read(q, [b, h, i, d], real) * s.read(k, [b, key_head, j, d], real)
            inliner.define(self.score.buffer, product.sum(d) * evaluate(scale, real))
            masked = where(evaluate(is_seen, "i1"), evaluate(score, real), -math.inf)
            sink = None if sinks is None else s.read(sinks, [h], real)
            value = s.read(v, [b, key_head, j, w], real)
            o, lse = attend(masked, value, j, sink, q.dtype if rounds else None)
            output = s.write(o, [b, h, i, w], (*q.shape[:3], v.shape[3]), q.dtype)
            return (output, s.write(lse, [b, h, i], q.shape[:3], real)) if return_lse else output

    def _stand_in(self, element: str) -> Traced:
        return Traced((), element, Tensor(self._trace.function, element, ()), ())

    def _key_head(self, h: Axis) -> Any:
        heads, key_heads = (x.shape[1] for x in self._operands[:2])
        if self._trace.unify(heads, key_heads):
            return h
        group = derive(operator.floordiv, heads, key_heads)
        return h.floordiv(self._trace.function.index(self._trace.extent(group)))

    def _take_kernels(self) -> set[Tensor]:
        """Gives the tensors to inline, and removes the ops that differ from score to score."""
        trace, ops = self._trace, self._trace.function.ops
        varying: set[object] = {x.buffer for x in (self.score, *self.indices)}
        varying.update(trace.positions[index.buffer][0] for index in self.indices)
        inlined: set[Tensor] = set()
        kept = []
        for op in ops[self._first_op :]:
            varies = not varying.isdisjoint(op.operands)
            if varies and not op.body:
                problem = "it cannot regroup or join tensors that depend on a score or its indices"
                raise error("flex_attention", problem, op.location)
            # A reduction that all scores share is taken once, beforehand.
            if op.body and (varies or not (op.does("softmax.reduce") or op.does("softmax.top_k"))):
                inlined.update(x for x in op.results if isinstance(x, Tensor))
            if varies:
                varying.update(op.results)
            else:
                kept.append(op)
        ops[self._first_op :] = kept
        trace.expired.update(varying)
        return inlined
