"""What pins a node to its place in the graph: writes to memory, and PyTorch's modes."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch.fx import Graph, Node
from torch.multiprocessing.reductions import StorageWeakRef

from .nodes import first_of, is_in_place, kind_of, name_of, tensors_of

_RESHAPES_IN_PLACE = {"squeeze", "unsqueeze", "transpose", "t", "resize", "as_strided", "set"}


def memory_of(node: Node) -> set[StorageWeakRef]:
    plain = (x for x in tensors_of(node) if torch._C._has_storage(x))
    return {StorageWeakRef(x.untyped_storage()) for x in plain}  # type: ignore[no-untyped-call]


class Modes(NamedTuple):
    grad: bool
    # The arguments of each `torch.autocast` that the graph has entered.
    autocasts: tuple[tuple[Any, ...], ...] = ()

    @contextlib.contextmanager
    def enter(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(torch.set_grad_enabled(self.grad))
            for arguments in self.autocasts:
                stack.enter_context(torch.autocast(*arguments))
            yield


def follow_modes(graph: Graph, modes: Modes) -> dict[Node, Modes]:
    found = {}
    for node in graph.nodes:
        found[node] = modes
        name = getattr(node.target, "__name__", "")
        if name == "_set_grad_enabled":
            modes = modes._replace(grad=bool(node.args[0]))
        elif name == "_enter_inference_mode":
            modes = modes._replace(grad=not node.args[0])
        elif name == "_enter_autocast":
            modes = modes._replace(autocasts=(*modes.autocasts, node.args))
        elif name in ("_exit_autocast", "_exit_inference_mode"):
            modes = found[node.all_input_nodes[0]]
    return found


class Effects:
    """It changes the graph, so that whoever reads a private write's result names that write."""

    def __init__(self, graph: Graph, modes: Modes) -> None:
        self._graph, self._first_modes = graph, modes
        self.place: dict[Node, int] = {}
        self._holders: dict[StorageWeakRef, list[Node]] = collections.defaultdict(list)
        self.update()
        # The writes in place that no other tensor sees, and which may so be left out.
        self._private: set[Node] = set()
        # Dynamo's values show a tensor as it is at the end of the graph.
        self._reshaped: set[StorageWeakRef] = set()
        for node in graph.nodes:
            if is_in_place(node) and name_of(node) in _RESHAPES_IN_PLACE:
                self._reshaped |= memory_of(node)
            elif is_in_place(node) and kind_of(node) and self._is_private(node):
                self._private.add(node)
                target = first_of(node)
                for user in [x for x in target.users if self.place[x] > self.place[node]]:
                    user.replace_input_with(target, node)

    def update(self) -> None:
        """To be called after nodes have been added."""
        known = self.place.keys()
        self.place = {node: number for number, node in enumerate(self._graph.nodes)}
        self.modes = follow_modes(self._graph, self._first_modes)
        for node in self.place.keys() - known:
            for memory in memory_of(node):
                self._holders[memory].append(node)

    def is_movable(self, node: Node) -> bool:
        """Whether it does nothing but give a value, and its tensors are as Dynamo shows them."""
        tensors = (node, *node.all_input_nodes)
        if self._reshaped and any(self._reshaped & memory_of(x) for x in tensors):
            return False
        return kind_of(node) is not None and (not is_in_place(node) or node in self._private)

    def writers(self, node: Node) -> list[Node]:
        """The nodes that may write to its memory."""
        aliases = self._aliases(node)
        is_written = any(x._version for each in aliases for x in tensors_of(each))
        return [
            user
            for each in aliases
            for user in each.users
            if isinstance(user.target, torch._ops.HigherOrderOperator)
            or (is_written and (is_in_place(user) or not kind_of(user)))
        ]

    def _aliases(self, node: Node) -> list[Node]:
        return [each for memory in memory_of(node) for each in self._holders[memory]]

    def _is_private(self, write: Node) -> bool:
        target, place = first_of(write), self.place[write]
        earlier = [each for each in self._aliases(target) if self.place[each] < place]
        readers = [user for each in earlier if each is not target for user in each.users]
        return (
            self.modes[write].grad == self.modes[target].grad
            and all(each.op.startswith("call_") for each in earlier)
            and all(self.place[user] <= place for user in readers)
        )
