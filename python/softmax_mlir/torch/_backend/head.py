"""Joins a loss to the product before it, so that the logits exist only a chunk at a time.

The loss becomes a program on any number of rows. There the scores are (rows, classes) and the
values of rows are (rows, 1), whatever their shapes in the graph, so a reshape does nothing.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node
from torch.fx.node import map_arg

from ..._trace import reductions, views
from ..._trace.trace import Traced, wide
from .._head import choose_chunk, mean_over_labels
from .._head_op import run_head
from . import nodes
from .calls import Call, check_labels
from .effects import Effects
from .importing import Importer, Refusal
from .nodes import Kind, arguments_of, count, kind_of, name_of, operands_of, shape_of, value_of
from .regions import Region, Role

_LABELLED = ("cross_entropy", "nll_loss")
_Values = dict[Node, Any]


def _factors(product: Node) -> tuple[Node, Node, Node | None]:
    given = arguments_of(product)
    if name_of(product) == "linear":
        return given["input"], given["weight"], given["bias"]
    if name_of(product) != "matmul" or len(shape_of(given["other"])) != 2:
        raise Refusal("their product is not with one matrix")
    return given["input"], given["other"], None


def _keeps_rows(view: Node, classes: int) -> bool:
    """Whether it leaves each row whole, and those that it keeps in their order."""
    if name_of(view) in nodes.TRANSPOSES:  # As cross entropy wants them, classes second.
        before, after = value_of(operands_of(view)[0]), value_of(view)
        is_for_loss = all(name_of(user) in _LABELLED for user in view.users)
        return is_for_loss and after.stride() == before.movedim(-1, 1).stride()
    if name_of(view) in nodes.REPEATS:
        return False
    return shape_of(view)[-1:] == (classes,) == shape_of(operands_of(view)[0])[-1:]


def _find_chain(region: Region, product: Node, effects: Effects) -> list[Node]:
    """The nodes from the product to the region, through which alone the logits pass."""
    chain, node = [], product
    while node not in region.roles:
        users = list(node.users)
        chain.append(node)
        if all(user in region.roles for user in users):
            break
        node = users[0]
        if len(users) > 1 or node.op == "output":
            raise Refusal("the model returns them, or uses them elsewhere")
        is_unary = kind_of(node) in (Kind.VIEW, Kind.POINTWISE) and len(operands_of(node)) == 1
        if not (is_unary and effects.is_movable(node)):
            raise Refusal(f"they pass through {name_of(node) or node.name}")
    return chain


class _Head:
    def __init__(self, region: Region, product: Node, effects: Effects) -> None:
        self.product, self.classes = product, shape_of(product)[-1]
        self.rows = region.scores // region.length
        self.roles = dict.fromkeys(_find_chain(region, product, effects), Role.SCORES)
        self.slices = [node for node in self.roles if nodes.is_slice(node)]
        self.roles |= {x: role for x, role in region.roles.items() if role is not Role.RECIPE}
        if region.length != self.classes or len(region.results()) != 1:
            raise Refusal("they give more than one loss")
        [self.result] = region.results()
        if self.roles[self.result] is Role.SCORES or count(self.result) not in (1, self.rows):
            raise Refusal("a result has more than a value for each row")
        self.sums = self.roles[self.result] is Role.TOTAL
        self.members = [node for node in self.roles if node is not product]
        modes = {effects.modes[node].grad for node in self.roles}
        if len(modes) > 1:
            raise Refusal("a part of the loss has gradients off")
        self.importer = Importer()
        # How each argument of the program after the logits is made from the graph's values.
        self.makers: list[Callable[[_Values], Any]] = []
        self.class_weight: int | None = None

    def hidden_states(self, values: _Values) -> Tensor:
        """As a matrix, with the rows that the slices keep."""
        hidden: Tensor = values[_factors(self.product)[0]]
        for node in self.slices:
            rows = value_of(node.args[0]).shape[:-1]
            hidden = hidden.reshape(*rows, -1)[map_arg(node.args[1], values.__getitem__)]
        return hidden.reshape(-1, hidden.shape[-1])

    def take(self, make: Callable[[_Values], Any], has_rows: bool = True) -> Any:
        self.makers.append(make)
        x = make(_Examples())
        if not isinstance(x, Tensor):
            return self.importer.take_number(x)
        return self.importer.take_tensor(x, [0] if has_rows and nodes.hint(len(x)) != 1 else [])

    def take_operand(self, node: Node, user: Node, key: str) -> Any:
        """A tensor from outside, with a row for each of the logits' or one for all."""
        if not nodes.tensors_of(node):
            return self.take(lambda values: values[node])
        is_loss = name_of(user) in _LABELLED
        if is_loss and key == "weight":
            self.class_weight = len(self.makers)
            return self.take(lambda values: values[node][...], has_rows=False)
        if is_loss and not value_of(node).is_floating_point():
            ignored = value_of(arguments_of(user)["ignore_index"])
            return self.take(lambda values: check_labels(user, values[node], ignored).reshape(-1))
        is_wide = self.roles[user] is Role.SCORES or is_loss or name_of(user) == "kl_div"
        frame = value_of(user if kind_of(user) is not Kind.REDUCTION or not is_wide else max(operands_of(user), key=count))
        if is_loss:
            frame = value_of(node)
            if frame.ndim != 2:
                raise Refusal("the classes of the target are not its last dimension")
        if count(user) > self.rows and not is_wide:
            raise Refusal(f"{name_of(user)} gives several values for each row")

        def make(values: _Values) -> Tensor:
            x: Tensor = values[node].to(frame.device)
            rows = frame.shape[:-1] if is_wide else frame.shape
            width = x.shape[-1] if is_wide and x.ndim else 1
            if count(node) == nodes.hint(width):
                return x.reshape(1, width)
            return x.expand(*rows, *[width] * is_wide).reshape(-1, width)

        return self.take(make)

    def evaluate(self, node: Node, values: _Values) -> Any:
        name, kind, first = name_of(node), kind_of(node), operands_of(node)[0]
        is_wide = self.roles.get(first) is Role.SCORES or count(first) > self.rows
        if name == "getitem" and len(nodes.tensors_of(first)) > 1:
            return values[first][node.args[1]]
        if kind is Kind.VIEW:
            is_row_view = not is_wide and name not in nodes.TRANSPOSES | nodes.REPEATS
            if not (is_row_view or (is_wide and _keeps_rows(node, self.classes))):
                raise Refusal(f"{name} rearranges them")
            return values[first]
        if name in ("getitem", "topk", "cat", "tril", "triu"):
            raise Refusal(f"they pass through {name}")
        given = {
            key: map_arg(x, lambda x, key=key: values[x] if x in self.roles else self.take_operand(x, node, key))  # type: ignore[misc]
            for key, x in arguments_of(node).items()
        }
        if kind is not Kind.POINTWISE:
            self.reduce_each_row(node, given, is_wide)
        result = self.importer.evaluate(node, *nodes.as_call(node, given), True)
        return views.unsqueeze(result, 1) if name in _LABELLED else result

    def reduce_each_row(self, node: Node, given: dict[str, Any], is_wide: bool) -> None:
        """Changes the arguments so. A total over the rows is taken afterwards."""
        if "reduction" in given:
            given["reduction"] = "none"
        if "keepdim" in given:
            given["keepdim"] = True
        if "dim" in given:
            rank = len(shape_of(operands_of(node)[0]))
            is_total = node is self.result and self.sums and name_of(node) in ("sum", "mean")
            if not is_total and nodes.reduced_dimensions(node) != [rank - 1]:
                raise Refusal(f"{name_of(node)} is not along the classes")
            given["dim"] = -1
        elif name_of(node) in _LABELLED and shape_of(operands_of(node)[0])[min(len(shape_of(operands_of(node)[0])) - 1, 1)] != self.classes:
            raise Refusal(f"{name_of(node)} is not along the classes")

    def finish(self, loss: Tensor, values: _Values, rows: int) -> Tensor:
        """From the program's result to the region's."""
        given, value = arguments_of(self.result), value_of(self.result)
        reduction = given.get("reduction", name_of(self.result)) if self.sums else "none"
        labels = values.get(given.get("target"))  # type: ignore[arg-type]
        if reduction == "mean" and name_of(self.result) in _LABELLED and not labels.is_floating_point():
            weight, ignored = map_arg((given["weight"], given["ignore_index"]), values.__getitem__)
            loss = mean_over_labels(loss, labels, ignored, weight)
        elif reduction == "mean":
            loss = loss / (rows * self.classes if name_of(self.result) == "kl_div" else rows)
        elif reduction == "batchmean":
            loss = loss / value_of(given["input"]).shape[0]
        return loss.to(value.dtype).reshape(value.shape)


class _Examples(dict[Node, Any]):
    def __missing__(self, node: Node) -> Any:
        return value_of(node)


def call_head(region: Region, product: Node, effects: Effects) -> Call:
    head = _Head(region, product, effects)
    _, weight, bias = _factors(product)
    logits = value_of(product)
    if logits.requires_grad and (not head.sums or logits.dtype == torch.float16):
        raise Refusal("to find the gradient, their product would have to be repeated")

    with head.importer.trace.activate():
        rows = head.hidden_states(_Examples()).shape[0]
        values = {product: head.importer.take_tensor(logits.new_empty(rows, logits.shape[-1]), [0])}
        for node in head.members:
            values[node] = head.evaluate(node, values)
        loss: Traced = reductions.total(values[head.result], 1, False, values[head.result].dtype) if values[head.result].shape[1] != 1 else views.squeeze(values[head.result], 1)
        program = head.importer.finish([dataclasses.replace(loss, dtype=wide(loss.dtype))])

    used = (x for node in head.roles for x in node.all_input_nodes if x not in head.roles)
    inputs = list(dict.fromkeys(used))

    def function(*operands: Any) -> list[Tensor]:
        values = dict(zip(inputs, operands))
        hidden = head.hidden_states(values)
        matrix = values[weight] if name_of(product) == "linear" else values[weight].T
        factors = [x.to(logits.dtype) for x in (hidden, matrix, values.get(bias)) if x is not None]  # type: ignore[arg-type]
        made = [make(values) for make in head.makers]
        stand_in = factors[0].new_empty(()).expand(hidden.shape[0], matrix.shape[0])
        _, *others = program.arguments([stand_in, *made])
        shared = None if head.class_weight is None else made[head.class_weight]
        chunk = choose_chunk(None, matrix.shape[0], logits.element_size())
        loss = run_head(program.text, factors, others, shared, chunk, head.sums, False)
        return [head.finish(loss, values, hidden.shape[0])]

    return Call(function, inputs, [head.result], list(head.roles), program)
