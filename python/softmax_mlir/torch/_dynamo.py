"""Imported only while Dynamo traces, because importing Dynamo takes a second."""

from typing import Any

import torch

from ._tracing import IN_GRAPH


def call_whole(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return IN_GRAPH[name](*args, **kwargs)


torch.compiler.allow_in_graph(call_whole)  # type: ignore[no-untyped-call]
