"""Softmax and its family as one would write them in Triton, to measure against.

A row that fits a block is read once. A longer one takes the online form, and is read twice.
"""

# Triton reads annotations as part of its own language, and has no types for mypy.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators
# mypy: disable-error-code=import-untyped

from typing import Optional

import torch
import triton
import triton.language as tl

LONGEST_RESIDENT = 32768


@triton.jit
def _resident(x, y, rows, length, ROWS: tl.constexpr, BLOCK: tl.constexpr, LOG: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, BLOCK)[None, :]
    at, exists = row * length + column, (row < rows) & (column < length)
    scores = tl.load(x + at, mask=exists, other=-1e30).to(tl.float32)
    shifted = scores - tl.max(scores, 1)[:, None]
    powers = tl.exp(shifted)
    total = tl.sum(powers, 1)[:, None]
    result = shifted - tl.log(total) if LOG else powers * (1 / total)
    tl.store(y + at, result, mask=exists)


@triton.jit
def _streaming(x, y, labels, length, BLOCK: tl.constexpr, OP: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    x += row * length
    peak, total = tl.full((), -1e30, tl.float32), tl.zeros((), tl.float32)
    for first in range(0, length, BLOCK):
        column = first + tl.arange(0, BLOCK)
        scores = tl.load(x + column, mask=column < length, other=-1e30).to(tl.float32)
        higher = tl.maximum(peak, tl.max(scores, 0))
        total = total * tl.exp(peak - higher) + tl.sum(tl.exp(scores - higher), 0)
        peak = higher
    if OP == "logsumexp":
        tl.store(y + row, peak + tl.log(total))
    elif OP == "cross_entropy":
        picked = tl.load(x + tl.load(labels + row)).to(tl.float32)
        tl.store(y + row, tl.log(total) - (picked - peak))
    else:
        for first in range(0, length, BLOCK):
            column = first + tl.arange(0, BLOCK)
            shifted = tl.load(x + column, mask=column < length).to(tl.float32) - peak
            if OP == "log_softmax":
                result = shifted - tl.log(total)
            else:
                result = tl.exp(shifted) * (1 / total)
            tl.store(y + row * length + column, result, mask=column < length)


@triton.jit
def _across(x, y, length, inner, BLOCK: tl.constexpr, INNER: tl.constexpr):
    column = tl.arange(0, BLOCK)[:, None]
    place = tl.program_id(0) * INNER + tl.arange(0, INNER)[None, :]
    at = (tl.program_id(1).to(tl.int64) * length + column) * inner + place
    exists = (column < length) & (place < inner)
    scores = tl.load(x + at, mask=exists, other=-1e30).to(tl.float32)
    powers = tl.exp(scores - tl.max(scores, 0)[None, :])
    tl.store(y + at, powers * (1 / tl.sum(powers, 0))[None, :], mask=exists)


def run(op: str, x: torch.Tensor, labels: Optional[torch.Tensor] = None) -> torch.Tensor:
    """`op` along axis 1. Past rank 2 it must be softmax."""
    rows, length = x.shape[:2]
    block = triton.next_power_of_2(length)
    writes_rows = op in ("softmax", "log_softmax")
    y = torch.empty_like(x) if writes_rows else x.new_empty(rows)
    if x.dim() > 2:
        inner = x[0, 0].numel()
        _across[(triton.cdiv(inner, 256), rows)](x, y, length, inner, block, 256, num_warps=4)
    elif writes_rows and length <= LONGEST_RESIDENT:
        together, warps = max(2048 // block, 1), min(max(block // 1024, 4), 32)
        grid = (triton.cdiv(rows, together),)
        _resident[grid](x, y, rows, length, together, block, op == "log_softmax", num_warps=warps)
    else:
        # With few rows, a block has a multiprocessor to itself.
        block, warps = (8192, 8) if rows > 256 else (32768, 32)
        _streaming[(rows,)](x, y, labels, length, block, op, num_warps=warps)
    return y
