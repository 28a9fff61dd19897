"""Applies a program to the logits of a product, a chunk of rows at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._autograd import as_tuple
from .._compile import Kernel
from ._results import result_dtypes, with_huge_pages

Chunk = tuple[slice, ...]

# The most elements in a 16-bit product that is then added to a wider sum.
_NARROW_BLOCK = 1 << 21


def _list_chunks(rows: Sequence[int], limit: int) -> Iterator[Chunk]:
    """Boxes of at most `limit` rows."""
    cuts = []
    for size in reversed(rows):
        cuts.append([slice(start, min(start + limit, size)) for start in range(0, size, limit)])
        limit = max(limit // max(size, 1), 1)
    return itertools.product(*reversed(cuts))


def _cut(x: Tensor, chunk: Chunk) -> Tensor:
    return x[tuple(part if size != 1 else slice(None) for part, size in zip(chunk, x.shape))]


def _wide(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)


def _add_product(total: Tensor, a: Tensor, b: Tensor, is_first: bool) -> None:
    if total.dtype == a.dtype:
        total.addmm_(a, b, beta=0 if is_first else 1)
        return
    step = max(_NARROW_BLOCK // max(b.shape[1], 1), 1)
    for part, rows in zip(torch.split(total, step), torch.split(a, step)):
        (part.copy_ if is_first else part.add_)(rows @ b)


class Head(NamedTuple):
    """`kernel` takes the logits and then the last arguments, and gives a loss for each row."""

    kernel: Kernel
    # The hidden states, the weight, any bias, and the kernel's other arguments.
    arguments: Sequence[Any]
    operands: int  # How many of them the product takes.
    shared: Sequence[int]  # The kernel's tensors that have no dimensions for the rows.
    chunk_rows: int

    def new_losses(self) -> Tensor:
        hidden: Tensor = self.arguments[0]
        [dtype] = result_dtypes(self.kernel)
        return hidden.new_empty(hidden.shape[:-1], dtype=dtype)

    def new_gradients(self, wrt: Sequence[int]) -> list[Tensor]:
        """Those that are sums over the chunks are in at least float32."""
        tensors = ((place, self.arguments[place]) for place in wrt)
        return [x.new_empty(x.shape, dtype=_wide(x.dtype) if n else x.dtype) for n, x in tensors]

    def find_losses(self, losses: Tensor) -> None:
        for chunk, _, logits in self._each_chunk():
            self.kernel._native.run((logits, *self._others(chunk)), losses[chunk])

    def find_gradients(
        self, wrt: Sequence[int], cotangents: Tensor, losses: Tensor | None = None
    ) -> list[Tensor]:
        """Those of the arguments `wrt`. It fills `losses` on the way."""
        found = dict(zip(wrt, map(with_huge_pages, self.new_gradients(wrt))))
        for place, gradient in found.items():
            if place > 1 or not cotangents.numel():
                gradient.zero_()
        others = [place for place in wrt if place >= self.operands]
        own = (0, *(place - self.operands + 1 for place in others))
        forward, backward = (self.kernel._derive(part, own) for part in ("forward", "backward"))
        for number, (chunk, hidden, logits) in enumerate(self._each_chunk()):
            arguments = logits, *self._others(chunk)
            loss, *saved = as_tuple(forward._native.run(arguments, None))
            if losses is not None:
                losses[chunk] = loss
            # Any other gradient may need the logits after theirs has been written.
            operands = *arguments, *saved, cotangents[chunk]
            of_logits, *parts = as_tuple(backward._native.run(operands, None if others else logits))
            for place, part in zip(others, parts):
                self._part(found[place], place, chunk).add_(part)
            of_logits = of_logits.view(len(hidden), logits.shape[-1])
            if 0 in found:
                torch.mm(of_logits, self.arguments[1], out=found[0][chunk].view(hidden.shape))
            if 1 in found:
                _add_product(found[1], of_logits.T, hidden, is_first=number == 0)
            if 2 in found and self.operands > 2:
                found[2] += of_logits.sum(0)
        return list(found.values())

    def _each_chunk(self) -> Iterator[tuple[Chunk, Tensor, Tensor]]:
        """Also gives its hidden states as a matrix, and its logits, which the next overwrites."""
        hidden, weight, *bias = self.arguments[: self.operands]
        rows, (classes, depth) = hidden.shape[:-1], weight.shape
        buffer = with_huge_pages(hidden.new_empty(min(self.chunk_rows, math.prod(rows)), classes))
        for chunk in _list_chunks(rows, self.chunk_rows):
            shape = [part.stop - part.start for part in chunk]
            matrix = hidden[chunk].reshape(math.prod(shape), depth)
            logits = buffer[: len(matrix)]
            if bias:
                torch.addmm(bias[0], matrix, weight.T, out=logits)
            else:
                torch.mm(matrix, weight.T, out=logits)
            yield chunk, matrix, logits.view(*shape, classes)

    def _others(self, chunk: Chunk) -> list[Any]:
        places = range(self.operands, len(self.arguments))
        return [self._part(self.arguments[place], place, chunk) for place in places]

    def _part(self, x: Any, place: int, chunk: Chunk) -> Any:
        return _cut(x, chunk) if isinstance(x, Tensor) and place not in self.shared else x
