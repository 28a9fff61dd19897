"""What makes an operand of a region, and costs less inside a kernel than its result would."""

from __future__ import annotations

import math
from collections.abc import Callable

from torch.fx import Node

from . import nodes
from .nodes import Kind, count, first_of, kind_of, name_of, operands_of

# A kernel computes a mask or a bias that is this many times the size of what it is made of.
_LEAST_GROWTH = 8
_MOST_NODES = 24

IsFree = Callable[[Node], bool]


def is_repeated(node: Node) -> bool:
    """Whether it is a view or a copy that holds each element of another tensor several times."""
    while kind_of(node) is Kind.VIEW and name_of(node) not in nodes.REPEATS:
        node = first_of(node)
    return kind_of(node) is Kind.VIEW and count(node) > count(first_of(node))


def _is_indexing(node: Node) -> bool:
    is_view = kind_of(node) is Kind.VIEW and not nodes.is_slice(node)
    return is_view and not nodes.is_tuple(first_of(node)) and not nodes.is_in_place(node)


def find_views(node: Node, is_free: IsFree) -> list[Node]:
    """Those that transpose or repeat, which a kernel does by its indices."""
    chain = []
    while is_free(node) and _is_indexing(node):
        if name_of(node) in nodes.RESHAPES | nodes.COPIES and not is_repeated(node):
            break
        chain.append(node)
        node = first_of(node)
    return chain


def _is_cheap(node: Node) -> bool:
    if name_of(node) == "tensor":
        return not isinstance(node.args[0], (list, tuple))
    is_elementwise = kind_of(node) in (Kind.POINTWISE, Kind.FACTORY) and name_of(node) != "cat"
    return _is_indexing(node) or (is_elementwise and not nodes.is_in_place(node))


def find_formula(node: Node, is_free: IsFree) -> list[Node]:
    """The nodes that compute it from far smaller tensors, as a mask is from positions."""
    found: list[Node] = []
    waiting = [node]
    while waiting and len(found) <= _MOST_NODES:
        each = waiting.pop()
        if each not in found and is_free(each) and _is_cheap(each):
            found.append(each)
            waiting += operands_of(each)
    leaves = {x for each in found for x in operands_of(each)}.difference(found)
    grows = sum(map(count, leaves)) * _LEAST_GROWTH <= count(node)
    numbers = (x for each in found for x in each.args if isinstance(x, float))
    # Only as a tensor can a mask of the lowest float be made to hide its keys.
    is_lowest = any(-math.inf < x < -nodes.HUGE for x in numbers)
    has_gradient = nodes.tensors_of(node)[0].requires_grad
    return found if grows and not (waiting or is_lowest or has_gradient) else []
