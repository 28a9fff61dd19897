"""Where the contestants run and how they are timed: on a card, or in a rehearsal."""

from __future__ import annotations

import ctypes
import importlib
import time
from collections.abc import Callable, Sequence
from ctypes import byref, c_size_t, c_void_p
from typing import Union

import capi
import torch
from suite import ROOT

Tensors = Sequence[torch.Tensor]
Solver = Callable[..., Tensors]
make_event: Callable[..., torch.cuda.Event] = torch.cuda.Event


class Card:
    name = "cuda"
    target = "cuda"
    compile_backend = "inductor"
    rounds = 9
    # Several launches in one graph make the cost of starting it negligible.
    bytes_in_a_graph = 2 << 30

    def __init__(self) -> None:
        properties = torch.cuda.get_device_properties(0)
        self.description = f"{properties.name}, {properties.multi_processor_count} multiprocessors"
        self.cache_bytes: int = properties.L2_cache_size

    def launch(self, program: capi.Program, inputs: Tensors, results: Tensors) -> None:
        workspace = torch.empty(program.workspace.needed, dtype=torch.int8, device=self.name)
        program.workspace.memory, program.workspace.bytes = workspace.data_ptr(), len(workspace)
        described = ([capi.describe(t, t.data_ptr()) for t in each] for each in (inputs, results))
        program.run(next(described), next(described), torch.cuda.current_stream().cuda_stream)

    def record(self, work: Callable[[], None]) -> Callable[[], float]:
        """Gives a function that does the work again, and returns the seconds it took."""
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        try:
            with torch.cuda.graph(graph):
                work()
        finally:
            # A failed capture would leave its stream current for the other contestants.
            torch.cuda.set_stream(stream)

        def replay() -> float:
            start, end = (make_event(enable_timing=True) for _ in range(2))
            # The first replay keeps the card busy while the host submits the one that counts.
            graph.replay()
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            return float(start.elapsed_time(end)) / 1e3

        return replay

    def synchronize(self) -> None:
        torch.cuda.synchronize()


class Rehearsal:
    """Our kernels run on the simulator and the peers on the CPU, so the times mean nothing."""

    name = "cpu"
    target = "cuda-sim"
    compile_backend = "aot_eager"
    rounds = 1
    bytes_in_a_graph = 0
    description = "the simulator, with the peers on the CPU"
    cache_bytes = 16 << 10

    def __init__(self) -> None:
        self.driver = ctypes.CDLL(str(ROOT / "lib" / "libsoftmax-cuda-sim.so"))
        context = c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self._call("cuCtxSetCurrent", context)
        # FlexAttention refuses gradients on a CPU, where only Inductor lacks them.
        flex = importlib.import_module("torch.nn.attention.flex_attention")
        vars(flex)["_validate_device"] = lambda *_: None

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.driver, function)(*arguments):
            raise RuntimeError(f"{function} failed with status {status}")

    def launch(self, program: capi.Program, inputs: Tensors, results: Tensors) -> None:
        tensors = [*inputs, *results, torch.empty(program.workspace.needed + 1, dtype=torch.int8)]
        copies = [(c_void_p(t.data_ptr()), c_void_p(), c_size_t(t.nbytes)) for t in tensors]
        for _, device, size in copies:
            self._call("cuMemAlloc_v2", byref(device), size)
        for host, device, size in copies[: len(inputs)]:
            self._call("cuMemcpyHtoD_v2", device, host, size)
        *addresses, program.workspace.memory = (copy[1].value or 0 for copy in copies)
        program.workspace.bytes = program.workspace.needed
        described = list(map(capi.describe, tensors, addresses))
        program.run(described[: len(inputs)], described[len(inputs) :], 0)
        for host, device, size in copies[len(inputs) :]:
            self._call("cuMemcpyDtoH_v2", host, device, size)
        for _, device, _ in copies:
            self._call("cuMemFree_v2", device)

    def record(self, work: Callable[[], None]) -> Callable[[], float]:
        def replay() -> float:
            start = time.perf_counter()
            work()
            return time.perf_counter() - start

        return replay

    def synchronize(self) -> None:
        """All work here has finished when its call returns."""


Device = Union[Card, Rehearsal]
