"""Each way to solve a problem. All allocate their results, which costs nothing in a graph."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import capi
import loss_peers
import torch
from devices import Device, Solver, Tensors
from loss_programs import LOSSES, SAMPLERS
from suite import TOP, Problem
from targets import COMPILED, COPY_KERNEL, EAGER, MEMCPY, OURS, TRITON


def _attend(k: torch.Tensor, v: torch.Tensor, q: torch.Tensor) -> Tensors:
    """As queries of one head, a group's heads reach PyTorch's fused kernels in every type."""
    grouped = q.view(1, len(k), -1, q.shape[2])
    fused = torch.nn.functional.scaled_dot_product_attention
    return [fused(grouped, k[None], v[None]).reshape(q.shape)]


def _sample(op: str, x: torch.Tensor) -> Tensors:
    """It draws along the sorted row, which spares it the way back."""
    uniform, _, top_k, top_p, _ = SAMPLERS[op]
    best, order = x.topk(int(top_k)) if top_k else x.sort(descending=True)
    p = best.softmax(1)
    running = p.cumsum(1)
    total = p.where(running - p < top_p, 0).sum(1, keepdim=True)
    place = (running <= uniform * total).sum(1, keepdim=True)
    return [order.gather(1, place)[:, 0], (p.gather(1, place) / total)[:, 0].log()]


IN_TORCH: dict[str, Solver] = {
    "softmax": lambda x: [torch.softmax(x, 1)],
    "log_softmax": lambda x: [torch.log_softmax(x, 1)],
    "logsumexp": lambda x: [torch.logsumexp(x, 1)],
    "cross_entropy": lambda x, y: [torch.nn.functional.cross_entropy(x, y, reduction="none")],
    "softmax_topk": lambda x: list(torch.softmax(x, 1).topk(TOP)),
    "attention": _attend,
    **{op: partial(_sample, op) for op in SAMPLERS},
}


class Ours:
    def __init__(self, problem: Problem, device: Device) -> None:
        self.problem, self.device = problem, device
        self.program = capi.Program(problem.source, device.target, problem.numbers)
        if problem.gradient:
            self.program = self.program.differentiate()

    def _allocate(self, inputs: Tensors) -> Tensors:
        x = inputs[0]
        if self.problem.op == "attention":
            return [torch.empty_like(inputs[-1])]
        if self.problem.op == "softmax_topk":
            return [x.new_empty((len(x), TOP), dtype=each) for each in (x.dtype, torch.int64)]
        if self.problem.op in SAMPLERS:
            return [x.new_empty(len(x), dtype=each) for each in (torch.int64, torch.float32)]
        if self.problem.op in LOSSES and not self.problem.gradient:
            count = LOSSES[self.problem.op].results
            return [x.new_empty(len(x), dtype=torch.float32) for _ in range(count)]
        return [torch.empty_like(x) if self.problem.writes_rows else x.new_empty(len(x))]

    def __call__(self, *inputs: torch.Tensor) -> Tensors:
        results = self._allocate(inputs)
        self.device.launch(self.program, inputs, results)
        return results

    def get_schedule(self, inputs: Tensors) -> str:
        results = self._allocate(inputs)
        return self.program.get_schedule(
            *([capi.describe(t, t.data_ptr()) for t in each] for each in (inputs, results))
        )


def _eager(problem: Problem, _: Device) -> Solver:
    return loss_peers.solver(problem) if problem.op in LOSSES else IN_TORCH[problem.op]


def _compiled(problem: Problem, device: Device) -> Solver:
    # Otherwise each shape would count against the limit on recompiling.
    torch.compiler.reset()
    solver = _eager(problem, device)
    return torch.compile(solver, dynamic=False, fullgraph=True, backend=device.compile_backend)


def _triton(problem: Problem, _: Device) -> Solver:
    import triton_peer  # Here, so that only this contestant fails without Triton.

    if problem.op == "softmax_topk":
        return lambda x: list(triton_peer.run("softmax", x).topk(TOP))
    return lambda *inputs: [triton_peer.run(problem.op, *inputs)]


_COPIES: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    MEMCPY: torch.clone,
    COPY_KERNEL: lambda x: x * 1,
}


def make_copier(name: str, moved_bytes: int) -> Solver:
    """It copies the start of the first input, and so moves each of those elements twice."""
    copy = _COPIES[name]
    return lambda x, *_: [copy(x.view(-1)[: moved_bytes // x.element_size() // 2])]


MAKERS: dict[str, Callable[[Problem, Device], Solver]] = {
    OURS: Ours,
    EAGER: _eager,
    COMPILED: _compiled,
    TRITON: _triton,
}
