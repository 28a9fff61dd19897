"""Puts a Python function's ops into Dynamo's graph.

Only ops and their arguments go in, so that PyTorch can keep the graph in its caches on disk.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from torch._subclasses.fake_tensor import FakeTensor
from torch.fx import Node
from torch.fx.experimental.proxy_tensor import make_fx

from .effects import Modes
from .nodes import substitute, value_of

_INHERITED = ("stack_trace", "nn_module_stack", "source_fn_stack", "custom")


def splice(
    function: Callable[..., Any], inputs: Sequence[Node], before: Node, origin: Node, modes: Modes
) -> Any:
    """Gives the nodes of its results. The new nodes have the source line of `origin`."""
    values, graph = list(map(value_of, inputs)), before.graph
    fake_mode = next(x.fake_mode for x in values if isinstance(x, FakeTensor))
    with fake_mode, modes.enter(), graph.inserting_before(before):
        traced = make_fx(function, pre_dispatch=True)(*values).graph
        traced.eliminate_dead_code()
        *nodes, output = traced.nodes
        copies = dict(zip(nodes, inputs))
        for node in nodes[len(inputs) :]:
            copy = copies[node] = graph.node_copy(node, copies.__getitem__)
            copy.meta = {key: origin.meta[key] for key in _INHERITED if key in origin.meta}
            # The values that the trace holds do not show which require grad.
            args, kwargs = substitute((copy.args, copy.kwargs), value_of)
            copy.meta["example_value"] = node.target(*args, **kwargs)
    return substitute(output.args[0], copies.__getitem__)


def take_over(old: Node, new: Node) -> None:
    """Its value goes too, since that shows which later nodes are views of it."""
    old.replace_all_uses_with(new)
    new.meta["example_value"] = value_of(old)
