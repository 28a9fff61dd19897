"""Joins a loss to the product before it, so that the logits exist only a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from .._head import choose_chunk, mean_over_labels
from .._head_op import run_head
from . import nodes
from .calls import Call
from .effects import Effects
from .importing import Refusal
from .nodes import Kind, arguments_of, count, kind_of, name_of, shape_of, substitute, value_of
from .regions import Region, Role
from .row_program import Lookup, RowProgram

# Each chunk's product packs the weight anew, which costs a fifth of its time with 160 rows.
_FAST_CHUNK_ROWS, _LEAST_CHUNKS = 512, 4


def _factors(product: Node, lookup: Lookup) -> list[Tensor]:
    """The hidden states, the weight as (classes, depth), and any bias."""
    given = substitute(arguments_of(product), lookup)
    if name_of(product) == "linear":
        return [x for x in given.values() if x is not None]
    if name_of(product) != "matmul" or given["other"].ndim != 2:
        raise Refusal("their product is not with one matrix")
    return [given["input"], given["other"].T]


def _find_chain(region: Region, product: Node, effects: Effects) -> list[Node]:
    """The nodes from the product to the region, through which alone the logits pass."""
    chain = [product]
    while not region.roles.keys() >= chain[-1].users.keys():
        node, *others = chain[-1].users
        if others or node.op == "output":
            raise Refusal("the model returns them, or uses them elsewhere")
        is_unary = (
            kind_of(node) in (Kind.VIEW, Kind.POINTWISE) and len(nodes.operands_of(node)) == 1
        )
        if not (is_unary and effects.is_movable(node)):
            raise Refusal(f"they pass through {name_of(node) or node.name}")
        chain.append(node)
    return chain


def _keep_rows(hidden: Tensor, slices: Iterable[Node], lookup: Lookup) -> Tensor:
    """As a matrix, with those rows that the slices keep of the logits."""
    for node in slices:
        rows = value_of(nodes.first_of(node)).shape[:-1]
        hidden = hidden.reshape(*rows, -1)[substitute(node.args[1], lookup)]
    return hidden.reshape(-1, hidden.shape[-1])


def _divide_sum(total: Tensor, rows: int, loss: Node, lookup: Lookup) -> Tensor:
    """As the loss's own reduction does."""
    given, scores = arguments_of(loss), nodes.tensors_of(nodes.first_of(loss))[0]
    reduction = given.get("reduction", name_of(loss))
    if reduction == "sum":
        return total
    if name_of(loss) == "mean":  # The program has taken that of each row.
        return total / rows
    if reduction == "batchmean":
        return total / scores.shape[0]
    if name_of(loss) not in nodes.LABELLED_LOSSES:
        return total / nodes.tensors_of(max(nodes.operands_of(loss), key=count))[0].numel()
    if value_of(given["target"]).is_floating_point():
        return total / (scores.numel() // scores.shape[1])
    options = given["target"], given["ignore_index"], given["weight"]
    return mean_over_labels(total, *substitute(options, lookup))


def _find_roles(region: Region, product: Node, effects: Effects) -> dict[Node, Role]:
    """Those of all nodes from the product to the loss."""
    roles = dict.fromkeys(_find_chain(region, product, effects), Role.SCORES)
    loss, *others = region.results()
    if others or count(loss) not in (1, region.scores // region.length):
        raise Refusal("they give more than one loss")
    needed = {loss}
    for node in reversed(region.roles):
        if node in needed and region.roles[node] is not Role.RECIPE:
            needed.update(node.all_input_nodes)
    is_used = not needed.isdisjoint(roles)
    roles |= {
        x: role for x, role in region.roles.items() if x in needed and role is not Role.RECIPE
    }
    if region.length != shape_of(product)[-1] or not is_used:
        raise Refusal("the softmax is not along the classes")
    if len({effects.modes[node].grad for node in roles}) > 1:
        raise Refusal("a part of the loss has gradients off")
    return roles


def call_head(region: Region, product: Node, effects: Effects) -> Call:
    roles, logits = _find_roles(region, product, effects), value_of(product)
    loss, sums = [*roles][-1], [*roles.values()][-1] is Role.TOTAL
    # A gradient is found along with a sum, but in float16 only once a scaler has set its range.
    if logits.requires_grad and (not sums or logits.dtype == torch.float16):
        raise Refusal("to find the gradient, their product would have to be repeated")
    _factors(product, value_of)
    rows = RowProgram(roles, region.scores // region.length)
    chunk = max(
        choose_chunk(None, region.length, logits.element_size()),
        min(region.scores // region.length // _LEAST_CHUNKS, _FAST_CHUNK_ROWS),
    )
    inputs = list(
        dict.fromkeys(x for node in roles for x in node.all_input_nodes if x not in roles)
    )

    def function(*operands: Any) -> list[Tensor]:
        lookup = dict(zip(inputs, operands)).__getitem__
        hidden, weight, *bias = (x.to(logits.dtype) for x in _factors(product, lookup))
        hidden = _keep_rows(hidden, filter(nodes.is_slice, roles), lookup)
        made = [make(lookup) for make in rows.makers]
        factors = [hidden, weight, *bias]
        # It has the logits' shape, and requires grad if they would.
        stand_in = torch.stack([x[(0,) * x.ndim] for x in factors]).sum(dtype=logits.dtype)
        stand_in = stand_in.expand(hidden.shape[0], weight.shape[0])
        _, *others = rows.program.arguments([stand_in, *made])
        shared = None if rows.class_weight is None else made[rows.class_weight]
        found = run_head(rows.program.text, factors, others, shared, chunk, sums, False)
        found = _divide_sum(found, hidden.shape[0], loss, lookup) if sums else found
        return [found.to(value_of(loss).dtype).reshape(value_of(loss).shape)]

    return Call(function, inputs, [loss], list(roles), rows.program)
