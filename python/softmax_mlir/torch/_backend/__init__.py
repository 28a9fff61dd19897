"""The back end of `torch.compile(model, backend="softmax_mlir")`.

It works on Dynamo's graph, before PyTorch differentiates it. Each layer uses only those above it:

    nodes, effects          what a node does, and what pins it to its place
    splicing, respelling    a Python function's ops in the graph; other spellings of a few nodes
    seeds, regions          the softmaxes, and what may run as one with each
    recipes, growth, masks  what does
    importing, row_program  nodes as a program, by the operations of `sm.jit`
    calls, head             the Python function that stands for a region
    worth, report           whether that is faster, and a line in the log
    rewriting               all of that, for each softmax
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import GraphModule

from . import report
from .effects import Modes
from .rewriting import rewrite


def replace_regions(module: GraphModule) -> GraphModule:
    report.log(rewrite(module, Modes(torch.is_grad_enabled())))
    return module


def compile_graph(
    module: GraphModule, inputs: Sequence[Any], mode: str | None = None, options: Any = None
) -> Any:
    """`mode` and `options` are those of `torch.compile`, and go to Inductor."""
    inductor = torch._TorchCompileInductorWrapper(mode, options, None)
    return inductor(replace_regions(module), inputs)
