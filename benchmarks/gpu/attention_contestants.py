"""Each way to compute attention. PyTorch's are held to one back end, so none can fall back."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import softmax_mlir as sm
import targets
import torch
from attention_call import intercept
from attention_suite import Attention
from devices import Device, Solver, Tensors
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


def _solve(attend: Attend, k: Tensor, v: Tensor, q: Tensor, *cotangent: Tensor) -> Tensors:
    """Gives the result, and with a cotangent also the gradients of q, k and v."""
    if not cotangent:
        return [attend(q, k, v)]
    # Autograd ties a leaf to the stream of its first use, which a capture could not wait for.
    leaves = [each.detach().requires_grad_() for each in (q, k, v)]
    result = attend(*leaves)
    return [result.detach(), *torch.autograd.grad(result, leaves, cotangent)]


class Ours:
    def __init__(self, problem: Attention, device: Device, rounds: bool) -> None:
        self.options: dict[str, Any] = {"causal": problem.causal, "round_probabilities": rounds}
        self.is_simulated = device.target == "cuda-sim"
        self.simulated: sm.Kernel | None = None

    def _attend(self, q: Tensor, k: Tensor, v: Tensor) -> Any:
        if not self.is_simulated:
            return sm.attention(q, k, v, **self.options)
        call = intercept(q, k, v, **self.options)
        self.simulated = self.simulated or sm.compile(call.source, "cuda-sim")
        return self.simulated(*call.arguments)

    def __call__(self, *inputs: Tensor) -> Tensors:
        return _solve(self._attend, *inputs)

    def get_schedule(self, inputs: Tensors) -> str:
        """That of the forward pass. In a rehearsal, whose tensors are the CPU's, so is this."""
        k, v, q = inputs[:3]
        call = intercept(q, k, v, **self.options)
        return str(call.kernel.stats(*call.arguments)["kernels"][0]["schedule"])


def _fused(backend: SDPBackend, folds: bool, problem: Attention, device: Device) -> Solver:
    """To fold is to pass the heads of a group as queries of one head, which a mask forbids."""
    if device.name == "cpu" and backend != SDPBackend.FLASH_ATTENTION:
        backend = SDPBackend.MATH  # A rehearsal has no other.
    folds &= problem.is_grouped and not problem.causal

    def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        queries = q.view(*k.shape[:2], -1, problem.depth) if folds else q
        with sdpa_kernel(backend):
            result = torch.nn.functional.scaled_dot_product_attention(
                queries, k, v, is_causal=problem.causal, enable_gqa=problem.is_grouped and not folds
            )
        return result.reshape(q.shape)

    return partial(_solve, attend)


def _is_no_later(batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
    return key <= query


def _flex(problem: Attention, device: Device) -> Solver:
    # Otherwise each shape would count against the limit on recompiling.
    torch.compiler.reset()
    mask = None
    if problem.causal:
        sizes = problem.queries, problem.keys
        mask = create_block_mask(_is_no_later, None, None, *sizes, device=device.name)
    compiled: Callable[..., Any] = torch.compile(
        flex_attention, dynamic=False, fullgraph=True, backend=device.compile_backend
    )
    return partial(_solve, partial(compiled, block_mask=mask, enable_gqa=problem.is_grouped))


MAKERS: dict[str, Callable[[Attention, Device], Solver]] = {
    targets.OURS: partial(Ours, rounds=True),
    targets.UNROUNDED: partial(Ours, rounds=False),
    targets.FLASH: partial(_fused, SDPBackend.FLASH_ATTENTION, False),
    targets.FLASH_FOLDED: partial(_fused, SDPBackend.FLASH_ATTENTION, True),
    targets.CUDNN: partial(_fused, SDPBackend.CUDNN_ATTENTION, False),
    targets.CUDNN_FOLDED: partial(_fused, SDPBackend.CUDNN_ATTENTION, True),
    # Not every release of it takes groups.
    targets.EFFICIENT: partial(_fused, SDPBackend.EFFICIENT_ATTENTION, True),
    targets.FLEX: _flex,
}
