"""Turns a region into a call of one program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.fx import Node

from ..._trace import views
from .._program_op import run_program
from . import nodes
from .effects import Effects
from .importing import Importer, Program, check_labels, check_shape
from .nodes import Kind, kind_of, name_of, operands_of, value_of
from .regions import Region, Role


class Call(NamedTuple):
    """`function` gives the values of `results` for those of `inputs`."""

    function: Callable[..., Sequence[Tensor]]
    inputs: list[Node]
    results: list[Node]
    # Those that it makes needless.
    members: list[Node]
    program: Program


def _factor_types(region: Region) -> dict[Node, torch.dtype]:
    """The inputs that autocast would convert for a product. A kernel must find them converted."""
    found = {}
    for node in region.roles:
        if kind_of(node) is Kind.PRODUCT or name_of(node) == nodes.ATTENTION:
            # Without autocast, a mask may be wider than the factors.
            is_autocast = torch.is_autocast_enabled(value_of(node).device.type)
            for x in operands_of(node) if is_autocast else ():
                while region.roles.get(x) is Role.RECIPE and kind_of(x) is Kind.VIEW:
                    x = nodes.first_of(x)
                if x not in region.roles and value_of(x).is_floating_point():
                    found[x] = value_of(node).dtype
    return found


def _find_labels(region: Region) -> dict[Node, tuple[Node, int]]:
    losses = [x for x in region.roles if name_of(x) in nodes.LABELLED_LOSSES]
    given = ((loss, nodes.arguments_of(loss)) for loss in losses)
    return {x["target"]: (loss, value_of(x["ignore_index"])) for loss, x in given}


def _order_in_memory(result: Node) -> list[int]:
    """Its dimensions from the outermost: as PyTorch has them, or as its one reader will."""
    shown = result
    while len(shown.users) == 1 and name_of(next(iter(shown.users))) in nodes.TRANSPOSES:
        shown = next(iter(shown.users))
    strides = [nodes.hint(stride) for stride in value_of(result).stride()]
    order = sorted(range(len(strides)), key=lambda dim: -strides[dim])
    readers = [name_of(user) for user in shown.users]
    if shown is not result and readers in (["contiguous"], ["reshape"]):
        wanted = [nodes.hint(stride) for stride in value_of(shown).stride()]
        order.sort(key=lambda dim: wanted.index(strides[dim]) if strides[dim] in wanted else 0)
    return order


def _inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def call_program(region: Region, effects: Effects) -> Call:
    inputs = sorted(region.inputs(), key=lambda node: not nodes.tensors_of(node))
    results, device = region.results(), value_of(region.seed).device
    dtypes, labels = _factor_types(region), _find_labels(region)
    orders = [_order_in_memory(node) for node in results]

    def prepare(node: Node, x: Any) -> Any:
        if not isinstance(x, Tensor):
            return x
        if node in labels:
            x = check_labels(labels[node][0], x, labels[node][1])
        is_ready = x.device == device and x.dtype == dtypes.get(node, x.dtype)
        return x if is_ready else x.to(device, dtypes.get(node))

    importer = Importer()
    with importer.trace.activate():
        values = {node: importer.take(prepare(node, value_of(node))) for node in inputs}
        has_grad = effects.modes[region.seed].grad
        for node in region.roles:
            args, kwargs = nodes.substitute((node.args, node.kwargs), values.__getitem__)
            is_recorded = effects.modes[node].grad or not has_grad
            values[node] = importer.evaluate(node, args, kwargs, is_recorded)
            check_shape(node, values[node])
        program = importer.finish(
            [views.permute(values[x], order) for x, order in zip(results, orders)]
        )

    def function(*operands: Any) -> list[Tensor]:
        arguments = program.arguments([*map(prepare, inputs, operands)])
        found = zip(results, run_program(program.text, arguments, contiguous=True), orders)
        return [
            (x if value_of(node).requires_grad else x.detach()).permute(_inverse(order))
            for node, x, order in found
        ]

    return Call(function, inputs, results, list(region.roles), program)
