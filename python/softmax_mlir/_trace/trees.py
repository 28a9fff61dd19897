"""Nested tuples, lists, dicts and slices."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any


class Shape(tuple[Any, ...]):
    """A `torch.Size` that can hold sizes which change from call to call."""

    def __getitem__(self, key: Any) -> Any:
        return Shape(tuple(self)[key]) if type(key) is slice else super().__getitem__(key)

    def __add__(self, other: Any) -> Shape:
        return Shape((*self, *other))

    def numel(self) -> Any:
        return math.prod(self)


def tuple_like(model: Any, items: Iterable[object]) -> Any:
    """Keeps the type of a named tuple, and the methods of a shape."""
    kind = type(model)
    if hasattr(kind, "_make"):
        return kind._make(items)
    if hasattr(kind, "numel"):
        return Shape(items)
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
