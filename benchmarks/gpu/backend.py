"""Checks and times the back end of `torch.compile` on the model of examples/train.py.

It takes the device, which is "cpu" to rehearse, the phase, and a file for the figures.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import train

BACKENDS = {"ours": "softmax_mlir", "Inductor": "inductor"}
_ROUNDS = 5
# Of the largest value. Every contestant rounds each product to bfloat16.
_AGREEMENT = 2**-4


def _prepare(device: str, trains: bool) -> dict[str, Callable[[], list[torch.Tensor]]]:
    torch.manual_seed(0)
    is_real = device == "cuda"
    model = (train.Model(128256, 1024, 2) if is_real else train.Model(32000, 64, 1)).to(device)
    tokens = torch.randint(32000, (4, 2049) if is_real else (8, 101), device=device)

    def step_of(compiled: Any) -> Callable[[], list[torch.Tensor]]:
        def step() -> list[torch.Tensor]:
            with torch.set_grad_enabled(trains), torch.autocast(device, torch.bfloat16):
                loss = compiled(tokens)
            gradients = torch.autograd.grad(loss, [*model.parameters()]) if trains else ()
            return [loss.detach(), *gradients[:1]]

        return step

    compiled = {name: torch.compile(model, backend=backend) for name, backend in BACKENDS.items()}
    return {name: step_of(each) for name, each in {**compiled, "eager": model}.items()}


def _check(ours: Callable[[], list[torch.Tensor]], expected: list[torch.Tensor]) -> None:
    ours()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        actual = ours()
    if not any(event.name == "softmax_mlir::head" for event in profile.events() or ()):
        raise SystemExit("the loss did not run in our kernels")
    for found, right in zip(actual, expected):
        torch.testing.assert_close(found, right, rtol=0, atol=_AGREEMENT * float(right.abs().max()))


def main(device: str, phase: str, output: str) -> None:
    steps, accelerator = _prepare(device, phase == "training"), getattr(torch, device)
    _check(steps["ours"], steps["eager"]())
    steps["Inductor"]()
    figures = {name: {"ms": 0.0, "MiB": 0.0} for name in steps}
    rounds = _ROUNDS if device == "cuda" else 1
    for _ in range(rounds):
        for name, step in steps.items():
            if device == "cuda":
                torch.cuda.reset_peak_memory_stats()
            before, start = torch.cuda.memory_allocated(), time.perf_counter()
            step()
            accelerator.synchronize()
            figures[name]["ms"] += (time.perf_counter() - start) * 1e3 / rounds
            figures[name]["MiB"] = (torch.cuda.max_memory_allocated() - before) / 2**20
    Path(output).write_text(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
