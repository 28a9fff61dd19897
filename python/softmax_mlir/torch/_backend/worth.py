"""Which regions would run faster in our kernels than with Inductor. Each check raises `Refusal`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..._native import Error
from .._head import choose_chunk
from .._program_op import compile_text
from .._results import count_large
from . import nodes
from .importing import Program, Refusal
from .nodes import hint, name_of, value_of
from .regions import Region, Role

# A call of ours costs tens of microseconds, and ends whatever Inductor would fuse across it.
_LEAST_SCORES = 1 << 16
# Elements of keys that are read, for attention with few queries.
_LEAST_KEY_ELEMENTS = 1 << 18
# A graph with a dynamic size serves all sizes, and the large ones take the time.
_DYNAMIC_SIZE = 512
_MOST_DEPTH = 2048
# With fewer queries attention waits for memory, whoever multiplies.
_MANY_QUERIES = 16


def _expected(sizes: Sequence[Any]) -> int:
    return math.prod(n if isinstance(n, int) else max(hint(n), _DYNAMIC_SIZE) for n in sizes)


def check_size(region: Region) -> None:
    if _expected(region.sizes) < _LEAST_SCORES:
        raise Refusal("it is too small to pay for a call")


def check_head(region: Region, product: torch.fx.Node) -> None:
    chunk = choose_chunk(None, region.length, value_of(product).element_size())
    if _expected(region.sizes[:-1]) <= chunk:
        raise Refusal("they are few")


def check_attention(region: Region) -> None:
    result = value_of(region.having(Role.MIXTURE)[0])
    depth, is_call = (
        hint(result.shape[-1]) if result.ndim else 1,
        name_of(region.seed) == nodes.ATTENTION,
    )
    if _expected(region.sizes) * depth < _LEAST_KEY_ELEMENTS:
        raise Refusal("it is too small to pay for a call")
    if depth > _MOST_DEPTH:
        raise Refusal(f"its depth is over {_MOST_DEPTH}")
    if len(region.sizes) < 2 or hint(region.sizes[-2]) < _MANY_QUERIES:
        return
    is_narrow = result.element_size() == 2
    if result.is_cuda and is_call:
        raise Refusal("PyTorch has a fused kernel for it on a GPU")
    if result.is_cuda and not is_narrow:
        raise Refusal("only 16-bit attention runs on our tensor cores")
    if result.is_cpu and is_narrow and torch.cpu._is_amx_tile_supported():
        raise Refusal("PyTorch's products use AMX on this processor, and ours do not")
    heads = math.prod(map(hint, region.sizes[:-2]))
    if result.is_cpu and result.requires_grad and heads < torch.get_num_threads():
        raise Refusal("its gradient has fewer heads than there are threads")


def _with_memory(x: Any) -> Any:
    if not isinstance(x, Tensor):
        return x
    return torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=x.device)


def compile_program(program: Program, scores: int | None, queries: int = 0) -> list[int]:
    """Gives the sweeps of each kernel that has any. No temporary may be as large as `scores`."""
    examples = program.arguments(program.examples)
    wrt = tuple(n for n, x in enumerate(examples) if getattr(x, "requires_grad", False))
    try:
        kernel = compile_text(program.text)
        stored, returned = count_large(kernel, examples, scores) if scores else (0, 0)
        if stored > returned:
            raise Refusal("its operations do not fuse into one kernel")
        if wrt and torch.is_grad_enabled():
            kernel._derive("backward", wrt, (), False)
            kernel = kernel._derive("forward", wrt)
        kernels = kernel.stats(*map(_with_memory, examples))["kernels"]
    except Error as problem:
        raise Refusal(f"it does not compile: {problem}") from None
    if queries >= _MANY_QUERIES and not any(x["plan"]["tiles"]["depth"] for x in kernels):
        raise Refusal("its products get no tiles")
    return [x["sweeps"] for x in kernels]
