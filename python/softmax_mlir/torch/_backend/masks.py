"""Lets attention skip the keys that a mask hides by the lowest float, in place of -inf."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.fx import Node

from . import nodes
from .nodes import Kind, count, kind_of, name_of, operands_of, value_of
from .regions import Region, Role

# The work on the mask must be little beside that on the scores.
_LEAST_SHARING = 4
_NEUTRAL = {*nodes.CONVERSIONS, *nodes.RESHAPES, *nodes.COPIES, "cat"}


def hide_lowest(mask: Tensor) -> Tensor:
    """A key that lies this far below another of its row has a probability of exactly 0."""
    is_hidden = mask < mask.amax(-1, keepdim=True) - nodes.HUGE
    return torch.where(is_hidden, -math.inf, mask)


def _changes_nothing(node: Node, region: Region) -> bool:
    is_shift = name_of(node) == "sub" and region.roles.get(operands_of(node)[-1]) is Role.ROWS
    return is_shift or name_of(node) in _NEUTRAL


def _leads_straight_to_softmax(node: Node, region: Region) -> bool:
    users = [x for x in node.users if name_of(x) not in ("max", "amax")]
    return bool(users) and all(
        x is region.seed or (_changes_nothing(x, region) and _leads_straight_to_softmax(x, region))
        for x in users
    )


def _has_rows_along_last(region: Region) -> bool:
    reducers = [x for x in region.core if kind_of(x) in (Kind.SOFTMAX, Kind.REDUCTION)]
    lengths = {nodes.shape_of(x)[-1] for x in region.having(Role.SCORES)}
    with_sink = {region.length, region.length - 1}
    return lengths <= with_sink and all(map(nodes.is_along_last, reducers))


def _find_added(region: Region) -> Node | None:
    if name_of(region.seed) == nodes.ATTENTION:
        given = nodes.arguments_of(region.seed)
        return None if given["is_causal"] else given["attn_mask"]
    # Two masks could each hide what the other shows, and PyTorch would weigh those keys alike.
    steps = [x for x in region.having(Role.SCORES) if kind_of(x) is Kind.POINTWISE]
    sides = [
        (step, x)
        for step in steps
        for x in operands_of(step)
        if region.roles.get(x) in (None, Role.RECIPE) and count(x) > 1 and name_of(step) != "cat"
    ]
    if len(sides) != 1 or name_of(sides[0][0]) != "add" or sides[0][0].kwargs:
        return None
    [(addition, mask)] = sides
    is_plain = _has_rows_along_last(region) and _leads_straight_to_softmax(addition, region)
    return mask if is_plain else None


def find_mask(region: Region) -> Node | None:
    """An input that `hide_lowest` may be applied to."""
    is_softmax = region.is_attention and name_of(region.seed) != "softmin"
    mask = _find_added(region) if is_softmax else None
    if mask is None or mask in region.roles or sum(x in region.roles for x in mask.users) > 1:
        return None
    x = value_of(mask)
    has_range = x.is_floating_point() and x.dtype != torch.float16
    is_shared = count(mask) * _LEAST_SHARING <= region.scores
    is_along_rows = x.ndim > 0 and nodes.hint(x.shape[-1]) > 1
    return mask if has_range and is_shared and is_along_rows and not x.requires_grad else None
