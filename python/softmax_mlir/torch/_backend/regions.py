"""Grows a region of the graph from a softmax.

It takes in what works on the scores, on a value for each of their rows, and with `products` the
two products of attention. Whether all that is one kernel is for the compiler to say.
"""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from torch.fx import Node

from . import nodes
from .effects import Effects, memory_of
from .nodes import Kind, count, kind_of, name_of, operands_of, shape_of

# The gradient of top-k visits a row once for each rank.
_MOST_RANKS = 16
# A mask or a bias is computed in the kernel if it is this many times the size of what it is made of.
_LEAST_GROWTH = 8
_MOST_RECIPE_NODES = 24


class Role(enum.Enum):
    SCORES = enum.auto()  # It has a value for each score.
    ROWS = enum.auto()  # It has one, or a few, for each row.
    TOTAL = enum.auto()  # It reduces over rows, and ends the region.
    MIXTURE = enum.auto()  # The result of attention.
    RECIPE = enum.auto()  # It makes an operand, and stays in the graph if others need it.


def _first(node: Node) -> Node:
    return operands_of(node)[0]


def _search(start: Node, step: Callable[[Node], Collection[Node]], names: set[str]) -> Node | None:
    """The nearest node of these names that element-wise work and views lead to."""
    frontier = [start]
    for _ in range(6):
        frontier = list(dict.fromkeys(each for node in frontier for each in step(node)))
        for node in frontier:
            if name_of(node) in names and kind_of(node) in (Kind.REDUCTION, Kind.PRODUCT):
                return node
        frontier = [node for node in frontier if kind_of(node) in (Kind.POINTWISE, Kind.VIEW)]
    return None


def find_sum(exponential: Node) -> Node | None:
    """That of a softmax which is written out."""
    return _search(exponential, lambda node: node.users, {"sum"})


def is_shifted(exponential: Node) -> bool:
    return _search(exponential, operands_of, {"max", "amax"}) is not None


def find_product(seed: Node) -> Node | None:
    """One that the scores come from."""
    node = _first(seed)
    while kind_of(node) in (Kind.POINTWISE, Kind.VIEW) and operands_of(node):
        node = max(operands_of(node), key=count)
    return node if kind_of(node) is Kind.PRODUCT else None


@dataclass
class Region:
    seed: Node
    # Those of the scores, whose rows lie along the last. They may be symbolic.
    sizes: tuple[int, ...]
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


def score_sizes(seed: Node) -> tuple[int, ...]:
    if name_of(seed) == nodes.ATTENTION:
        keys = nodes.value_of(nodes.arguments_of(seed)["key"]).shape[-2]
        return (*nodes.value_of(seed).shape[:-1], keys)
    reduction = find_sum(seed) if name_of(seed) == "exp" else seed
    assert reduction is not None
    shape, dims = nodes.value_of(_first(reduction)).shape, nodes.reduced_dimensions(reduction)
    return (*(n for d, n in enumerate(shape) if d not in dims), math.prod(shape[d] for d in dims))


class Excluded:
    """The nodes that did not fit. One that others need may still be part of a recipe."""

    def __init__(self) -> None:
        self.members: set[Node] = set()
        self.recipes: set[Node] = set()

    def add(self, node: Node, region: Region) -> None:
        self.members.add(node)
        if region.roles[node] is Role.RECIPE:
            self.recipes.add(node)


class _Growth:
    def __init__(self, seed: Node, effects: Effects, excluded: Excluded, products: bool) -> None:
        self.region = Region(seed, score_sizes(seed))
        self.effects, self.products = effects, products
        self.excluded, self.not_recipes = excluded.members, excluded.recipes
        self.roles, self.core = self.region.roles, self.region.core
        self.scores, self.length = self.region.scores, self.region.length
        self.rows = self.scores // self.length
        # The scores in any state, whether the region makes them or reads them.
        self.wide: set[Node] = set()

    def run(self) -> Region:
        seed = self.region.seed
        if name_of(seed) == nodes.ATTENTION:
            self.roles[seed] = Role.MIXTURE
            self.core.add(seed)
        else:
            self.add(seed, Role.SCORES if count(seed) == self.scores else self.reduced(seed), True)
            self.spread()
            self.trim()
        self.excluded = self.not_recipes
        for node in list(self.roles):
            for operand in operands_of(node):
                self.add_recipe(operand, kind_of(node) is Kind.PRODUCT or self.is_factor(operand))
        self.region.roles = {n: self.roles[n] for n in sorted(self.roles, key=self.effects.place.__getitem__)}
        return self.region

    def kind(self, node: Node) -> Kind | None:
        is_free = node not in self.roles and node not in self.excluded
        if not is_free or name_of(node) == nodes.ATTENTION or not self.effects.is_movable(node):
            return None
        return kind_of(node)

    def is_factor(self, node: Node) -> bool:
        seed = self.region.seed
        return name_of(seed) == nodes.ATTENTION and node is not nodes.arguments_of(seed)["attn_mask"]

    def reduced(self, node: Node) -> Role:
        return Role.ROWS if count(node) >= self.rows else Role.TOTAL

    def add(self, node: Node, role: Role, is_core: bool) -> None:
        self.roles[node] = role
        if is_core:
            self.core.add(node)
        if role is Role.SCORES:
            self.wide.add(node)
        if kind_of(node) is not Kind.PRODUCT:
            # A sink makes the softmax a column wider than the scores.
            least = self.scores // 2 + 1 if name_of(node) == "cat" else min(count(node), self.scores) if role is Role.SCORES else self.scores
            self.wide.update(x for x in operands_of(node) if count(x) >= least and not _is_repeated(x))

    def spread(self) -> None:
        size = 0
        while size != (size := len(self.roles)):
            for node in sorted(self.wide | self.roles.keys(), key=self.effects.place.__getitem__):
                if node not in self.roles:
                    self.add_producer(node)
                for user in node.users:
                    if role := self.role_of_user(user):
                        self.add(user, role, True)

    def add_producer(self, node: Node) -> None:
        kind = self.kind(node)
        if kind is Kind.SOFTMAX and self.is_along_rows(node):
            self.add(node, Role.SCORES, True)
        elif kind is Kind.PRODUCT and self.products:
            self.add(node, Role.SCORES, False)
        elif kind is Kind.POINTWISE or (kind is Kind.VIEW and not nodes.is_slice(node)):
            self.add(node, Role.SCORES, False)

    def is_along_rows(self, node: Node) -> bool:
        shape = shape_of(_first(node))
        sizes = [shape[dim] for dim in nodes.reduced_dimensions(node)]
        return self.length in (*sizes, math.prod(sizes))

    def role_of_user(self, node: Node) -> Role | None:
        if (kind := self.kind(node)) is None:
            return None
        operands = operands_of(node)
        known = [x for x in operands if x in self.core]
        roles = {self.roles[x] for x in known}
        is_wide = any(x in self.wide for x in operands)
        if Role.TOTAL in roles:
            return None
        if Role.MIXTURE in roles:  # The division of a softmax may come after the product.
            is_quotient = kind is Kind.POINTWISE and Role.ROWS in roles
            return Role.MIXTURE if is_quotient and count(node) == max(map(count, known)) else None
        if kind is Kind.PRODUCT:
            return Role.MIXTURE if self.products and Role.SCORES in roles else None
        if kind in (Kind.SOFTMAX, Kind.REDUCTION):
            if operands[0] in self.wide:
                return self.role_of_reduction(node, kind)
            is_total = name_of(node) in ("sum", "mean") and roles == {Role.ROWS}
            return self.reduced(node) if is_total and count(node) in (1, self.rows) else None
        if not known or name_of(node) == "cat":
            return None
        if nodes.is_slice(node):
            has_sink = any(name_of(each) == "cat" for each in self.roles)
            return Role.SCORES if is_wide and has_sink else None
        if is_wide:
            return Role.SCORES if count(node) <= self.scores else None
        return Role.ROWS if count(node) <= max(map(count, known)) else None

    def role_of_reduction(self, node: Node, kind: Kind) -> Role | None:
        if not self.is_along_rows(node):
            return None
        if count(node) == count(_first(node)) and (kind is Kind.SOFTMAX or name_of(node) == "kl_div"):
            return Role.SCORES
        most = self.rows * (_MOST_RANKS if name_of(node) == "topk" else 1)
        return self.reduced(node) if count(node) <= most else None

    def trim(self) -> None:
        """A view at either end costs nothing where it is."""
        order = sorted(self.roles, key=self.effects.place.__getitem__)
        for node in order:
            is_leading = not any(x in self.roles for x in operands_of(node))
            if is_leading and _is_alias(node) and name_of(node) not in nodes.TRANSPOSES:
                del self.roles[node]
        for node in reversed(order):
            is_trailing = node in self.roles and not any(x in self.roles for x in node.users)
            if is_trailing and _is_alias(node) and len(nodes.tensors_of(_first(node))) == 1:
                del self.roles[node]
        self.core &= self.roles.keys()

    def add_recipe(self, node: Node, is_factor: bool) -> None:
        recipe = self.find_views(node)
        if not is_factor:
            cone = self.find_cone(node)
            leaves = {x for each in cone for x in operands_of(each)}.difference(cone)
            spans_rows = count(node) > self.rows or not leaves
            if spans_rows and sum(map(count, leaves)) * _LEAST_GROWTH <= count(node):
                recipe = cone or recipe
        self.roles.update(dict.fromkeys(recipe, Role.RECIPE))

    def find_views(self, node: Node) -> list[Node]:
        """Up to the last that transposes or repeats, which a kernel does by its indices."""
        chain: list[Node] = []
        while self.kind(node) is Kind.VIEW and not nodes.is_slice(node) and count(node):
            is_plain = name_of(node) in nodes.RESHAPES | nodes.COPIES
            if nodes.is_in_place(node) or len(nodes.tensors_of(_first(node))) > 1:
                break
            if is_plain and not _is_repeated(_first(node)):
                break
            chain.append(node)
            node = _first(node)
        return chain

    def find_cone(self, node: Node) -> list[Node]:
        """The cheap nodes that make it, or none if they are many or a gradient passes them."""
        cone, waiting = [], [node]
        while waiting:
            each = waiting.pop()
            kind = self.kind(each)
            is_view = kind is Kind.VIEW and not nodes.is_slice(each)
            is_cheap = is_view or kind in (Kind.POINTWISE, Kind.FACTORY)
            is_plain = is_cheap and name_of(each) != "cat" and not nodes.is_in_place(each)
            is_list = name_of(each) == "tensor" and isinstance(each.args[0], (list, tuple))
            if is_plain and not is_list and each not in cone:
                cone.append(each)
                waiting += operands_of(each)
        has_gradient = any(x.requires_grad for x in nodes.tensors_of(node))
        numbers = [x for each in cone for x in each.args if isinstance(x, float)]
        # As a tensor, such a mask can be made to hide its keys.
        is_lowest = any(-math.inf < x < -nodes.HUGE for x in numbers)
        return [] if has_gradient or is_lowest or len(cone) > _MOST_RECIPE_NODES else cone


def _is_alias(node: Node) -> bool:
    shares_memory = any(memory_of(node) & memory_of(x) for x in operands_of(node))
    return shares_memory and not nodes.is_in_place(node)


def _is_repeated(node: Node) -> bool:
    while kind_of(node) is Kind.VIEW and name_of(node) not in nodes.REPEATS:
        node = _first(node)
    return name_of(node) in nodes.REPEATS and kind_of(node) is not None and count(node) > count(_first(node))


def place_of(region: Region, effects: Effects) -> Node:
    """The node before which it runs: as late as its members were, unless a result is needed."""
    users = [x for node in region.results() for x in node.users if x not in region.roles]
    return min([*users, [*region.roles][-1].next], key=effects.place.__getitem__)


def _find_misfit(region: Region, effects: Effects) -> Node | None:
    """A member that the region must do without."""
    roles, results = region.roles, region.results()
    for node in reversed(roles):
        is_inner = node not in region.core and roles[node] is not Role.RECIPE
        if is_inner and (region.escapes(node) or not node.users):
            return node
    for number, node in enumerate(results):
        is_tuple = len(nodes.tensors_of(node)) > 1
        if is_tuple or any(memory_of(node) & memory_of(other) for other in results[:number]):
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


def grow(seed: Node, effects: Effects, excluded: Excluded, products: bool) -> Region | None:
    """Adds to `excluded` the nodes that did not fit. Gives None if the seed is among them."""
    while seed not in excluded.members:
        region = _Growth(seed, effects, excluded, products).run()
        if (misfit := _find_misfit(region, effects)) is None:
            return region
        excluded.add(misfit, region)
    return None
