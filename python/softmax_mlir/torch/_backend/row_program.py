"""Makes a loss into a program on any number of rows of logits.

There the scores are (rows, classes) and the values of rows are (rows, 1), whatever their shapes in
the graph, so a reshape does nothing.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor
from torch.fx import Node

from ..._trace import reductions, views
from ..._trace.trace import wide
from . import nodes
from .importing import Importer, Program, Refusal, check_labels
from .nodes import LABELLED_LOSSES, Kind, count, first_of, kind_of, name_of, shape_of, value_of
from .regions import Role

# From a node outside the loss to its value.
Lookup = Callable[[Node], Any]


def _keeps_rows(view: Node, classes: int) -> bool:
    """Whether it leaves each row of the scores whole, and those that it keeps in their order."""
    if name_of(view) in nodes.TRANSPOSES:  # As cross entropy wants them, with the classes second.
        before, after = value_of(first_of(view)), value_of(view)
        is_for_loss = all(name_of(user) in LABELLED_LOSSES for user in view.users)
        return is_for_loss and after.stride() == before.movedim(-1, 1).stride()
    lengths = shape_of(view)[-1:], shape_of(first_of(view))[-1:]
    return name_of(view) not in nodes.REPEATS and lengths == ((classes,), (classes,))


def _as_matrix(x: Tensor, frame: Tensor, has_classes: bool) -> Tensor:
    """x broadcasts to `frame`. It gets a row for each of the logits', or one for all."""
    sizes = zip(map(nodes.hint, x.shape[::-1]), map(nodes.hint, frame.shape[::-1]))
    if x.ndim > frame.ndim or any(own not in (1, whole) for own, whole in sizes):
        raise Refusal("an operand of the loss does not lie along their rows")
    width = x.shape[-1] if has_classes and x.ndim else 1
    if nodes.hint(x.numel()) != nodes.hint(width):
        x = x.expand(*frame.shape[:-1], width) if has_classes else x.expand(frame.shape)
    return x.to(frame.device).reshape(-1, width)


class RowProgram:
    """The first of `roles` gives the logits, and the last the loss."""

    def __init__(self, roles: Mapping[Node, Role], rows: int) -> None:
        self._roles, self._rows, self._importer = roles, rows, Importer()
        product, *steps = roles
        self._classes, self._loss = shape_of(product)[-1], steps[-1]
        # Each gives one of the program's operands after the logits.
        self.makers: list[Callable[[Lookup], Any]] = []
        # Which of those has a value for each class, and none for the rows.
        self.class_weight: int | None = None
        with self._importer.trace.activate():
            logits = value_of(product).new_empty(rows, value_of(product).shape[-1])
            logits.requires_grad_(value_of(product).requires_grad)
            self._values = {product: self._importer.take(logits, [0])}
            for node in steps:
                self._values[node] = self._evaluate(node)
            self.program = self._finish()

    def _finish(self) -> Program:
        x = self._values[self._loss]
        x = views.squeeze(x, 1) if x.shape[1] == 1 else reductions.total(x, 1, False, x.dtype)
        return self._importer.finish([dataclasses.replace(x, dtype=wide(x.dtype))])

    def _evaluate(self, node: Node) -> Any:
        name, first = name_of(node), first_of(node)
        if nodes.is_tuple(first):
            return self._values[first][node.args[1]]
        if kind_of(node) is Kind.VIEW:
            is_plain = name not in nodes.TRANSPOSES | nodes.REPEATS
            if not (_keeps_rows(node, self._classes) if count(first) > self._rows else is_plain):
                raise Refusal(f"{name} rearranges them")
            return self._find_operand(node, "input", first)
        if name in ("getitem", "topk", "cat", "tril", "triu"):
            raise Refusal(f"they pass through {name}")
        given = {
            key: nodes.substitute(x, functools.partial(self._find_operand, node, key))
            for key, x in nodes.arguments_of(node).items()
        }
        if kind_of(node) is not Kind.POINTWISE:
            self._check_rows_stay_apart(node)
            # A total over the rows is taken afterwards.
            by_row = {"reduction": "none", "keepdim": True, "dim": -1}
            given = {key: by_row.get(key, x) for key, x in given.items()}
        result = self._importer.evaluate(node, *nodes.as_call(node, given), True)
        return views.unsqueeze(result, 1) if name in LABELLED_LOSSES else result

    def _check_rows_stay_apart(self, node: Node) -> None:
        name, first = name_of(node), first_of(node)
        is_total = self._roles[node] is Role.TOTAL and name in ("sum", "mean")
        is_transposed = name_of(first) in nodes.TRANSPOSES
        if not (is_total or name == "kl_div" or is_transposed or nodes.is_along_last(node)):
            raise Refusal(f"{name} is not along the classes")

    def _find_operand(self, user: Node, key: str, node: Node) -> Any:
        if node in self._roles:
            return self._values[node]
        is_class_weight = name_of(user) in LABELLED_LOSSES and key == "weight"
        if is_class_weight and self.class_weight is not None:
            raise Refusal("several losses have class weights")
        if is_class_weight:
            self.class_weight = len(self.makers)
        self.makers.append(lambda lookup: self._prepare(lookup(node), user, key))
        x = self.makers[-1](value_of)
        has_rows = isinstance(x, Tensor) and not is_class_weight and nodes.hint(x.shape[0]) != 1
        return self._importer.take(x, [0] if has_rows else [])

    def _prepare(self, x: Any, user: Node, key: str) -> Any:
        if not isinstance(x, Tensor):
            return x
        if name_of(user) not in LABELLED_LOSSES:
            frame = max([user, *nodes.operands_of(user)], key=count)
            is_index = key in ("index", "indices")
            frame = user if is_index else first_of(user) if kind_of(user) is Kind.VIEW else frame
            return _as_matrix(x, value_of(frame), count(frame) > self._rows)
        if key == "weight":
            return x[...]
        if x.is_floating_point():
            return x.movedim(1, -1).reshape(-1, x.shape[1])
        return check_labels(user, x, value_of(nodes.arguments_of(user)["ignore_index"])).reshape(-1)
