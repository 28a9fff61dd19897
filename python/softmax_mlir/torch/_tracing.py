"""Runs a checked call on tensors that may be traced, batched or fake.

A call that nothing traces goes straight to the kernel, since an op's dispatch takes longer than a
small kernel does.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from .._arguments import EAGER, Call, Checks, kernel_for
from .._autograd import is_eager, record
from . import _ops
from ._program_op import run_program

Function = TypeVar("Function", bound=Callable[..., Any])

IN_GRAPH: dict[str, Callable[..., Any]] = {}


def in_graph(function: Function) -> Function:
    """Has Dynamo record a call whole, since it cannot follow the building of a program.

    The next stage of `torch.compile` runs the function on fake tensors, and finds its ops.
    """
    name = f"{function.__module__}.{function.__name__}"
    IN_GRAPH[name] = function

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if torch.compiler.is_dynamo_compiling():
            from ._dynamo import call_whole

            return call_whole(name, *args, **kwargs)
        return function(*args, **kwargs)

    # Dynamo limits the compilations of each code object.
    wrapper.__code__ = wrapper.__code__.replace(co_name=function.__name__)
    return cast(Function, functools.wraps(function)(wrapper))


def _check_temperatures(temperature: Tensor) -> None:
    if temperature.is_cpu and not torch.compiler.is_compiling():
        _ops.check_temperature(temperature.detach())


def _check_labels(labels: Tensor, classes: int, ignore_index: int) -> Any:
    return _ops.checked_labels(labels, classes, ignore_index) if labels.is_cpu else labels


TRACED = Checks(_check_temperatures, _check_labels)


@functools.lru_cache(maxsize=1024)
def text_of(program: Callable[..., str], *types: Hashable) -> str:
    return program(*types)


def as_tensor(value: Any) -> Any:
    """A copy of a NumPy array, since autograd would not see a change to it."""
    return torch.tensor(value.copy()) if isinstance(value, np.ndarray) else value


def run_traced(call: Call) -> Any:
    results = run_program(text_of(*call.program), list(map(as_tensor, call.arguments)))
    return results[0] if len(results) == 1 else tuple(results)


def run(prepare: Callable[..., Call], *arguments: Any, overwrite: bool = False) -> Any:
    """Runs `prepare(checks, *arguments)`. `overwrite` is that of `record`, and only eager."""
    if not is_eager(*arguments):
        return run_traced(prepare(TRACED, *map(as_tensor, arguments)))
    call = prepare(EAGER, *arguments)
    return record(kernel_for(*call.program), call.arguments, overwrite)
