"""Lets attention skip the keys that a mask hides by the lowest float, in place of -inf."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.fx import Node

from . import nodes
from .nodes import count, name_of, operands_of, value_of
from .regions import Region, Role

# The work on the mask must be little beside that on the scores.
_LEAST_SHARING = 4
_NEUTRAL = {*nodes.CONVERSIONS, *nodes.RESHAPES, *nodes.COPIES, "cat"}


def hide_lowest(mask: Tensor) -> Tensor:
    """A key that lies this far below another of its row has a probability of exactly 0."""
    is_hidden = mask < mask.amax(-1, keepdim=True) - nodes.HUGE
    return torch.where(is_hidden, -math.inf, mask)


def _leads_straight_to_softmax(node: Node, region: Region) -> bool:
    users = [x for x in node.users if region.roles.get(x) is not Role.ROWS]
    is_shift = [name_of(x) == "sub" and region.roles.get(x.args[1]) is Role.ROWS for x in users]
    return bool(users) and all(
        x is region.seed or ((shifts or name_of(x) in _NEUTRAL) and _leads_straight_to_softmax(x, region))
        for x, shifts in zip(users, is_shift)
    )


def _find_added(region: Region) -> Node | None:
    if name_of(region.seed) == nodes.ATTENTION:
        given = nodes.arguments_of(region.seed)
        return None if given["is_causal"] else given["attn_mask"]
    # Two masks could each hide what the other shows, and PyTorch would weigh those keys alike.
    steps = [x for x in region.having(Role.SCORES) if nodes.kind_of(x) is nodes.Kind.POINTWISE]
    sides = [
        (step, x)
        for step in steps
        for x in operands_of(step)
        if region.roles.get(x) in (None, Role.RECIPE) and count(x) > 1 and name_of(step) != "cat"
    ]
    if len(sides) != 1 or name_of(sides[0][0]) != "add" or sides[0][0].kwargs:
        return None
    return sides[0][1] if _leads_straight_to_softmax(sides[0][0], region) else None


def find_mask(region: Region) -> Node | None:
    """An input that `hide_lowest` may be applied to."""
    mask = _find_added(region) if region.is_attention else None
    if mask is None or mask in region.roles or sum(x in region.roles for x in mask.users) > 1:
        return None
    x = value_of(mask)
    has_range = x.is_floating_point() and x.dtype != torch.float16
    is_shared = count(mask) * _LEAST_SHARING <= region.scores
    is_along_rows = x.ndim > 0 and nodes.hint(x.shape[-1]) > 1 and _is_last(region)
    return mask if has_range and is_shared and is_along_rows and not x.requires_grad else None


def _is_last(region: Region) -> bool:
    """Whether the rows lie along the last dimension throughout."""
    if name_of(region.seed) == nodes.ATTENTION:
        return True
    scores = region.having(Role.SCORES)
    reducers = [x for x in region.core if nodes.kind_of(x) in (nodes.Kind.SOFTMAX, nodes.Kind.REDUCTION)]
    lengths = {nodes.shape_of(x)[-1] for x in scores}
    return lengths <= {region.length, region.length - 1} and all(
        nodes.reduced_dimensions(x) == [len(nodes.shape_of(operands_of(x)[0])) - 1] for x in reducers
    )
