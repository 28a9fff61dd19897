"""The nodes that go with a softmax, and the place in the graph where they can run as one."""

from __future__ import annotations

import enum
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from torch.fx import Node

from . import nodes
from .effects import Effects, memory_of


class Role(enum.Enum):
    SCORES = enum.auto()  # It has a value for each score.
    ROWS = enum.auto()  # It has one, or a few, for each row.
    TOTAL = enum.auto()  # It reduces over rows, and ends the region.
    MIXTURE = enum.auto()  # The result of attention.
    RECIPE = enum.auto()  # It makes an operand, and stays in the graph if others need it.


@dataclass
class Region:
    seed: Node
    # Those of the scores, whose rows lie along the last. They may be symbolic.
    sizes: tuple[Any, ...]
    roles: dict[Node, Role] = field(default_factory=dict)
    # The members that come after a reduction, or are one. Only these can be results.
    core: set[Node] = field(default_factory=set)

    @property
    def scores(self) -> int:
        return math.prod(map(nodes.hint, self.sizes))

    @property
    def length(self) -> int:
        return int(nodes.hint(self.sizes[-1]))

    @property
    def is_attention(self) -> bool:
        return Role.MIXTURE in self.roles.values()

    def having(self, role: Role) -> list[Node]:
        return [node for node, own in self.roles.items() if own is role]

    def escapes(self, node: Node) -> bool:
        return any(user not in self.roles for user in node.users)

    def results(self) -> list[Node]:
        return [node for node in self.roles if node in self.core and self.escapes(node)]

    def inputs(self) -> list[Node]:
        used = (each for node in self.roles for each in node.all_input_nodes)
        return list(dict.fromkeys(each for each in used if each not in self.roles))


def place_of(region: Region, effects: Effects) -> Node:
    """The node before which it runs: as late as its members were, unless a result is needed."""
    users = [x for node in region.results() for x in node.users if x not in region.roles]
    return min([*users, [*region.roles][-1].next], key=effects.place.__getitem__)


def find_misfit(region: Region, effects: Effects) -> Node | None:
    """A member that the region must do without."""
    roles, results = region.roles, region.results()
    for node in reversed(roles):
        is_inner = node not in region.core and roles[node] is not Role.RECIPE
        if is_inner and (region.escapes(node) or not node.users):
            return node
    for number, node in enumerate(results):
        is_alias = any(memory_of(node) & memory_of(other) for other in results[:number])
        if is_alias or nodes.is_tuple(node):
            return node
    # The whole region runs in its seed's mode.
    for node in () if effects.modes[region.seed].grad else reversed(roles):
        if effects.modes[node].grad and any(x.requires_grad for x in nodes.tensors_of(node)):
            return node
    anchor = place_of(region, effects)
    if effects.modes[anchor].grad != effects.modes[region.seed].grad:
        return [*roles][-1]
    return find_clash(roles, anchor, effects)


def find_clash(members: Collection[Node], anchor: Node, effects: Effects) -> Node | None:
    """The last that would read other values, were it moved before the anchor."""
    place = effects.place[anchor]
    for node in reversed([*members]):
        low, high = sorted((effects.place[node], place))
        for operand in node.all_input_nodes:
            is_late = operand not in members and effects.place[operand] >= place
            writers = [x for x in effects.writers(operand) if x not in members]
            if is_late or any(low <= effects.place[x] < high for x in writers):
                return node
    return None
