"""The problems of the benchmark of `sm.attention`."""

from __future__ import annotations

import math
from dataclasses import dataclass

ELEMENT_BYTES = 2
# Up to here, reading the keys and values takes longer than the products do.
FEW_QUERIES = 16


@dataclass(frozen=True)
class Attention:
    """Each of the `key_heads` serves an equal share of the `heads`."""

    batch: int
    heads: int
    key_heads: int
    queries: int
    keys: int
    depth: int
    element: str = "bf16"
    causal: bool = False
    gradient: bool = False

    @property
    def has_few_queries(self) -> bool:
        return self.queries <= FEW_QUERIES

    @property
    def is_grouped(self) -> bool:
        return self.heads != self.key_heads

    @property
    def group(self) -> str:
        return f"attention, {'few' if self.has_few_queries else 'many'} queries, {self.element}"

    @property
    def name(self) -> str:
        heads = f"{self.heads}/{self.key_heads}" if self.is_grouped else self.heads
        shape = f"{self.batch}x{heads} heads, {self.queries}x{self.keys}x{self.depth}"
        return shape + ", causal" * self.causal + ", gradient" * self.gradient

    @property
    def operand_shapes(self) -> list[tuple[int, ...]]:
        """Of k, v, q and, for a gradient, the result's cotangent. The copies read the first."""
        keys = (self.batch, self.key_heads, self.keys, self.depth)
        queries = (self.batch, self.heads, self.queries, self.depth)
        return [keys, keys, queries, *[queries] * self.gradient]

    @property
    def elements(self) -> int:
        """Its floating-point operations: two products, and five more for a gradient."""
        product = 2 * self.batch * self.heads * self.queries * self.keys * self.depth
        return product * (7 if self.gradient else 2) // (2 if self.causal else 1)

    @property
    def bytes(self) -> int:
        """Those of k and v, or 0 where memory is not what limits it."""
        return 2 * math.prod(self.operand_shapes[0]) * ELEMENT_BYTES * self.has_few_queries

    @property
    def footprint(self) -> int:
        """The inputs, each contestant's results, and room for the context and the reference."""
        return 8 * sum(map(math.prod, self.operand_shapes)) * ELEMENT_BYTES + (3 << 30)


def _on_a_cache(
    batch: int, heads: int, key_heads: int, queries: int, depth: int, element: str = "bf16"
) -> Attention:
    """The cache takes 256 MiB, five times an H100's L2."""
    keys = (256 << 20) // (2 * batch * key_heads * depth * ELEMENT_BYTES)
    return Attention(batch, heads, key_heads, queries, keys, depth, element)


def _square(
    depth: int, element: str = "bf16", causal: bool = False, gradient: bool = False
) -> Attention:
    heads = 2048 // depth
    return Attention(4, heads, heads, 4096, 4096, depth, element, causal, gradient)


# A problem for each target comes first, since a run may be cut off.
SUITE = [
    _on_a_cache(2, 32, 8, 1, 128),
    _on_a_cache(2, 32, 8, 4, 128),
    _square(128, causal=True),
    _square(128, causal=True, gradient=True),
    _on_a_cache(1, 32, 32, 1, 128),
    _on_a_cache(2, 32, 8, 16, 128),
    _square(128),
    _square(64),
    _square(64, causal=True),
    _on_a_cache(1, 32, 32, 1, 64),
    _on_a_cache(4, 64, 8, 1, 64),
    _on_a_cache(1, 32, 32, 8, 128),
    _on_a_cache(4, 32, 8, 8, 64),
    _square(64, gradient=True),
    _square(64, causal=True, gradient=True),
    _square(128, gradient=True),
    _on_a_cache(2, 32, 8, 1, 128, "f16"),
    _on_a_cache(4, 32, 8, 4, 64, "f16"),
    _square(128, "f16", causal=True),
    _square(64, "f16", causal=True, gradient=True),
]

# Small enough for the simulator.
REHEARSAL = [
    Attention(2, 4, 2, 1, 512, 128),
    Attention(1, 2, 2, 1, 512, 64, "f16"),
    Attention(1, 4, 2, 4, 256, 64),
    Attention(1, 2, 2, 128, 128, 128, causal=True),
    Attention(1, 1, 1, 128, 128, 64, "f16", gradient=True),
    Attention(2, 1, 1, 128, 128, 64, causal=True, gradient=True),
]
