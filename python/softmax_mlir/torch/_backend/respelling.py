"""Spells some of Dynamo's nodes in ways that a region can hold. No value changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Graph, Node

from .effects import Modes, follow_modes
from .nodes import name_of, objection, substitute, value_of
from .splicing import splice, take_over

# Dynamo records these whole.
COMPOSITES = {"multi_head_attention_forward", "gumbel_softmax"}


def _is_masked_store(node: Node) -> bool:
    """Whether it is `x[mask] = number`."""
    if name_of(node) != "setitem" or not isinstance(node.args[2], (int, float)):
        return False
    x, mask = map(value_of, node.args[:2])
    is_mask = getattr(mask, "dtype", None) == torch.bool
    return is_mask and (mask.ndim, mask.device) == (x.ndim, x.device)


def _order_where(chosen: Any, condition: Any, other: Any) -> tuple[Any, ...]:
    """From the method's arguments to the function's."""
    return condition, chosen, other


def _take_apart(node: Node, parts: Sequence[Any]) -> None:
    """Has the users of a tuple use its parts."""
    for user in list(node.users):
        if name_of(user) == "getitem" and user.args[0] is node and isinstance(user.args[1], int):
            _replace(user, parts[user.args[1]])
    _replace(node, parts)


def _replace(old: Node, new: Any) -> None:
    if isinstance(new, Node):
        take_over(old, new)
    for user in list(old.users):
        arguments = user.args, user.kwargs
        user.args, user.kwargs = substitute(arguments, lambda x: new if x is old else x)
    old.graph.erase_node(old)


def _open_up(node: Node, modes: Modes) -> None:
    """Puts the ops that a function calls in its place."""
    inputs, function = node.all_input_nodes, node.target
    assert callable(function)

    def call(*operands: Any) -> Any:
        args, kwargs = substitute((node.args, node.kwargs), dict(zip(inputs, operands)).__getitem__)
        return function(*args, **kwargs)

    results = splice(call, inputs, node, node, modes)
    (_replace if isinstance(results, Node) else _take_apart)(node, results)


def _list_sizes(shape: Node, symbols: dict[object, Node]) -> None:
    """To ask for a shape is to use its tensor, which would then have to exist."""
    sizes: list[Any] = []
    for dim, size in enumerate(value_of(shape)):
        expression = size.node.expr if isinstance(size, torch.SymInt) else None
        if expression is None or expression.is_number:
            sizes.append(int(size))
            continue
        if expression not in symbols:
            with shape.graph.inserting_before(shape):
                symbols[expression] = shape.graph.call_method("size", (shape.args[0], dim))
            symbols[expression].meta = {**shape.meta, "example_value": size}
        sizes.append(symbols[expression])
    _take_apart(shape, tuple(sizes))


def respell(graph: Graph, modes: Modes) -> None:
    symbols: dict[object, Node] = {}
    for node, own_modes in follow_modes(graph, modes).items():
        value = value_of(node)
        if node._erased:
            continue
        if isinstance(value, torch.SymInt):
            symbols.setdefault(value.node.expr, node)
        elif name_of(node) == "size" and isinstance(value, torch.Size):
            _list_sizes(node, symbols)
        elif _is_masked_store(node):
            node.op, node.target = "call_method", "masked_fill_"
            node.meta["example_value"] = value_of(node.args[0])
        elif node.op == "call_method" and node.target == "where":
            node.op, node.target = "call_function", torch.where
            node.args, node.kwargs = _order_where(*node.args, **node.kwargs), {}
        elif name_of(node) in COMPOSITES and not objection(node):
            _open_up(node, own_modes)
