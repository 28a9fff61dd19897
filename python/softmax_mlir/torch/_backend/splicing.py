"""Puts a Python function's ops into Dynamo's graph.

Only ops and their arguments go in, so that PyTorch can keep the graph in its caches on disk.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from torch.fx import Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.node import map_arg

from .effects import Modes
from .nodes import tensors_of, value_of

_INHERITED = ("stack_trace", "nn_module_stack", "source_fn_stack", "custom")


def splice(
    function: Callable[..., Any], inputs: Sequence[Node], before: Node, origin: Node, modes: Modes
) -> Any:
    """Gives the nodes of its results. The new nodes have the source line of `origin`."""
    fake_mode = next(x.fake_mode for node in inputs for x in tensors_of(node))  # type: ignore[attr-defined]
    with fake_mode, modes.enter():
        traced = make_fx(function, pre_dispatch=True)(*map(value_of, inputs))
    traced.graph.eliminate_dead_code()
    graph, given = before.graph, iter(inputs)
    copies: dict[Node, Node] = {}
    with graph.inserting_before(before):
        for node in traced.graph.nodes:
            if node.op == "placeholder":
                copies[node] = next(given)
            elif node.op == "output":
                return map_arg(node.args[0], copies.__getitem__)
            else:
                copies[node] = graph.node_copy(node, copies.__getitem__)
                copies[node].meta = {key: origin.meta[key] for key in _INHERITED if key in origin.meta}
                copies[node].meta["example_value"] = node.meta.get("val")
    raise AssertionError("a graph ends with its output")
