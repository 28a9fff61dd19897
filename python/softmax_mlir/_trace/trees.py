"""Nested tuples, lists, dicts and slices."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


def tuple_like(model: Any, items: Iterable[object]) -> Any:
    """Keeps the type of a named tuple."""
    kind = type(model)
    if hasattr(kind, "_make"):
        return kind._make(items)
    return kind(tuple(items)) if hasattr(kind, "n_fields") else tuple(items)


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    kind = type(tree)
    if issubclass(kind, tuple):
        return tuple_like(tree, (map_leaves(function, item) for item in tree))
    if kind is list:
        return [map_leaves(function, item) for item in tree]
    if kind is dict:
        return {key: map_leaves(function, item) for key, item in tree.items()}
    if kind is slice:
        return slice(*map_leaves(function, (tree.start, tree.stop, tree.step)))
    return function(tree)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, tree)
    return found
