"""Finds the softmaxes of a graph. Of one that is written out, the exponential is the seed."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from typing import Any

from torch.fx import Node

from . import nodes
from .nodes import Kind, count, first_of, kind_of, name_of, operands_of

# Between a max and its exponential, or that and its sum.
_MOST_STEPS = 6


def _search(start: Node, step: Callable[[Node], Collection[Node]], names: set[str]) -> Node | None:
    """The nearest reduction of these names that element-wise work and views lead to."""
    frontier = [start]
    for _ in range(_MOST_STEPS):
        frontier = list(dict.fromkeys(each for node in frontier for each in step(node)))
        for node in frontier:
            if name_of(node) in names and kind_of(node) is Kind.REDUCTION:
                return node
        frontier = [node for node in frontier if kind_of(node) in (Kind.POINTWISE, Kind.VIEW)]
    return None


def _find_sum(exponential: Node) -> Node | None:
    return _search(exponential, lambda node: node.users, {"sum"})


def is_seed(node: Node) -> bool:
    if name_of(node) == "exp":
        return bool(_find_sum(node) and _search(node, operands_of, {"max", "amax"}))
    return name_of(node) in nodes.SOFTMAXES


def find_product(seed: Node) -> Node | None:
    """One that the scores come from."""
    node = first_of(seed)
    while kind_of(node) in (Kind.POINTWISE, Kind.VIEW) and operands_of(node):
        node = max(operands_of(node), key=count)
    return node if kind_of(node) is Kind.PRODUCT else None


def score_sizes(seed: Node) -> tuple[Any, ...]:
    """With the rows along the last. They may be symbolic."""
    if name_of(seed) == nodes.ATTENTION:
        keys = nodes.value_of(nodes.arguments_of(seed)["key"]).shape[-2]
        return (*nodes.value_of(seed).shape[:-1], keys)
    reduction = (name_of(seed) == "exp" and _find_sum(seed)) or seed
    shape, dims = nodes.value_of(first_of(reduction)).shape, nodes.reduced_dimensions(reduction)
    return (*(n for d, n in enumerate(shape) if d not in dims), math.prod(shape[d] for d in dims))
