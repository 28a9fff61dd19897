"""Flash attention as one would write it in Triton, compiled to PTX without a GPU."""

# Triton reads annotations as part of its own language, and has no types for mypy.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators
# mypy: disable-error-code=import-untyped

from typing import Any, NamedTuple

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

POINTERS = {"f16": "*fp16", "bf16": "*bf16"}


class Tiles(NamedTuple):
    queries: int
    keys: int
    warps: int
    stages: int


@triton.jit
def _sweep(state, q, k, v, rows, first, end, length, scale, KEYS: tl.constexpr, MASK: tl.constexpr):
    """Takes in the keys from `first` to `end`. Scores are in units of log 2."""
    peak, total, sums = state
    DEPTH: tl.constexpr = q.shape[1]
    at = (first + tl.arange(0, KEYS))[:, None] * DEPTH + tl.arange(0, DEPTH)[None, :]
    k, v = k + at, v + at
    for start in range(first, end, KEYS):
        columns = start + tl.arange(0, KEYS)
        exists = columns[:, None] < length
        keys = tl.load(k) if MASK == "none" else tl.load(k, mask=exists, other=0.0)
        scores = tl.dot(q, keys.T)
        if MASK == "causal":
            scores = tl.where(columns[None, :] <= rows[:, None], scores, -float("inf"))
        elif MASK == "range":
            scores = tl.where(columns[None, :] < length, scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1) * scale)
        powers = tl.exp2(scores * scale - higher[:, None])
        shrink = tl.exp2(peak - higher)
        peak, total = higher, total * shrink + tl.sum(powers, 1)
        values = tl.load(v) if MASK == "none" else tl.load(v, mask=exists, other=0.0)
        sums = tl.dot(powers.to(values.dtype), values, sums * shrink[:, None])
        k, v = k + KEYS * DEPTH, v + KEYS * DEPTH
    return peak, total, sums


@triton.jit
def _attend(
    q,
    k,
    v,
    o,
    length,
    scale,
    DEPTH: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
    CAUSAL: tl.constexpr,
):
    """On (heads, length, depth), with a grid of tiles by heads. The scale must be positive."""
    head = tl.program_id(1).to(tl.int64) * length * DEPTH
    first_row = tl.program_id(0) * QUERIES
    rows = first_row + tl.arange(0, QUERIES)
    at, exists = head + rows[:, None] * DEPTH + tl.arange(0, DEPTH)[None, :], rows[:, None] < length
    q, k, v = tl.load(q + at, mask=exists, other=0.0), k + head, v + head
    scale *= 1.4426950408889634
    state = (
        tl.full((QUERIES,), -float("inf"), tl.float32),
        tl.zeros((QUERIES,), tl.float32),
        tl.zeros((QUERIES, DEPTH), tl.float32),
    )
    # Only the last blocks of keys need a mask.
    plain = (first_row if CAUSAL else length) // KEYS * KEYS
    end = tl.minimum(first_row + QUERIES, length) if CAUSAL else length
    state = _sweep(state, q, k, v, rows, 0, plain, length, scale, KEYS, "none")
    MASK: tl.constexpr = "causal" if CAUSAL else "range"
    _, total, sums = _sweep(state, q, k, v, rows, plain, end, length, scale, KEYS, MASK)
    tl.store(o + at, sums / total[:, None], mask=exists)


def compile_for_sm_80(
    function: Any, types: list[str], constants: dict[str, Any], tiles: Tiles
) -> tuple[str, int]:
    """Gives the PTX and its bytes of shared memory. Pointers are taken to be aligned.

    From sm_90 on, Triton would use wgmma.
    """
    signature = dict(zip(function.arg_names, types + ["constexpr"] * len(constants)))
    aligned = {(n,): [["tt.divisibility", 16]] for n, each in enumerate(types) if "*" in each}
    kernel = triton.compile(
        ASTSource(function, signature, constants, aligned),
        target=GPUTarget("cuda", 80, 32),
        options={"num_warps": tiles.warps, "num_stages": tiles.stages, "enable_fp_fusion": True},
    )
    return kernel.asm["ptx"], kernel.metadata.shared


def compile_attention(element: str, depth: int, causal: bool, tiles: Tiles) -> tuple[str, int]:
    constants = {"DEPTH": depth, "QUERIES": tiles.queries, "KEYS": tiles.keys, "CAUSAL": causal}
    return compile_for_sm_80(_attend, [POINTERS[element]] * 4 + ["i32", "fp32"], constants, tiles)
