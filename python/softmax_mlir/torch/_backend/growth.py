"""Grows a region from a softmax.

It takes in what works on the scores or on a value for each of their rows, and with `products` the
two products of attention. Whether all that is one kernel is for the compiler to say.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from torch.fx import Node

from . import nodes, recipes
from .effects import Effects, memory_of
from .nodes import Kind, count, first_of, kind_of, name_of, operands_of
from .regions import Region, Role, find_misfit
from .seeds import score_sizes

# The gradient of top-k visits a row once for each rank.
_MOST_RANKS = 16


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
        self.effects, self.excluded, self.products = effects, excluded, products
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
        for node in list(self.roles):
            for operand in operands_of(node):
                self.add_recipe(operand, node)
        self.region.roles = {node: self.roles[node] for node in self.in_order(self.roles)}
        return self.region

    def in_order(self, some: Iterable[Node]) -> list[Node]:
        return sorted(some, key=self.effects.place.__getitem__)

    def is_free(self, node: Node) -> bool:
        is_barred = node in self.roles or node in self.excluded.recipes
        return not is_barred and name_of(node) != nodes.ATTENTION and self.effects.is_movable(node)

    def can_be_remade(self, node: Node) -> bool:
        """A tensor that is made anew would lack what was written to it."""
        return self.is_free(node) and (_is_alias(node) or not self.effects.writers(node))

    def kind(self, node: Node) -> Kind | None:
        return kind_of(node) if node not in self.excluded.members and self.is_free(node) else None

    def reduced(self, node: Node) -> Role:
        return Role.ROWS if count(node) >= self.rows else Role.TOTAL

    def add(self, node: Node, role: Role, is_core: bool) -> None:
        self.roles[node] = role
        if is_core:
            self.core.add(node)
        if role is Role.SCORES:
            self.wide.add(node)
        if kind_of(node) is not Kind.PRODUCT and role is not Role.MIXTURE:
            # A sink makes the softmax a column wider than the scores.
            least = self.scores - self.rows * (self.length > 2)
            large = (x for x in operands_of(node) if count(x) >= least)
            self.wide.update(x for x in large if not recipes.is_repeated(x))

    def spread(self) -> None:
        size = 0
        while size != (size := len(self.roles)):
            for node in self.in_order(self.wide | self.roles.keys()):
                self.add_producer(node)
                for user in node.users:
                    if role := self.role_of_user(user):
                        self.add(user, role, True)

    def add_producer(self, node: Node) -> None:
        kind = self.kind(node)
        if kind is Kind.SOFTMAX and self.is_along_rows(node):
            self.add(node, Role.SCORES, True)
        elif (
            kind is Kind.POINTWISE
            or (kind is Kind.VIEW and not nodes.is_slice(node))
            or (kind is Kind.PRODUCT and self.products)
        ):
            self.add(node, Role.SCORES, False)

    def is_along_rows(self, node: Node) -> bool:
        shape = nodes.shape_of(first_of(node))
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
        if count(node) == count(first_of(node)) and (
            kind is Kind.SOFTMAX or name_of(node) == "kl_div"
        ):
            return Role.SCORES
        most = self.rows * (_MOST_RANKS if name_of(node) == "topk" else 1)
        return self.reduced(node) if count(node) <= most else None

    def trim(self) -> None:
        """A view at either end costs nothing where it is."""
        order = self.in_order(self.roles)
        for node in order:
            is_leading = self.roles.keys().isdisjoint(operands_of(node))
            if is_leading and _is_alias(node) and name_of(node) not in nodes.TRANSPOSES:
                del self.roles[node]
        for node in reversed(order):
            is_trailing = node in self.roles and self.roles.keys().isdisjoint(node.users)
            if is_trailing and _is_alias(node) and not nodes.is_tuple(first_of(node)):
                del self.roles[node]
        self.core &= self.roles.keys()

    def add_recipe(self, operand: Node, user: Node) -> None:
        is_mask = operand is nodes.arguments_of(user).get("attn_mask")
        recipe = []
        if is_mask or kind_of(user) is Kind.POINTWISE:
            recipe = recipes.find_formula(operand, self.can_be_remade)
        if is_mask or self.roles[user] in (Role.SCORES, Role.MIXTURE):
            recipe = recipe or recipes.find_views(operand, self.can_be_remade)
        elif name_of(user) == "getitem" and name_of(operand) == "arange":
            # In x[arange(n), labels] each row then reads only itself.
            recipe = recipes.find_formula(operand, self.can_be_remade)
        self.roles.update(dict.fromkeys(recipe, Role.RECIPE))


def _is_alias(node: Node) -> bool:
    shares_memory = any(memory_of(node) & memory_of(x) for x in operands_of(node))
    return shares_memory and not nodes.is_in_place(node)


def grow(seed: Node, effects: Effects, excluded: Excluded, products: bool) -> Region | None:
    """Adds to `excluded` the nodes that did not fit. Gives None if the seed is among them."""
    while seed not in excluded.members:
        region = _Growth(seed, effects, excluded, products).run()
        if (misfit := find_misfit(region, effects)) is None:
            return region
        excluded.add(misfit, region)
    return None
