"""The memory that a call touches beyond its inputs and outputs, on one thread."""

from __future__ import annotations

import ctypes
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import softmax_mlir as sm
import torch
from report import PER_ELEMENT, format_table

from . import machine, ours
from .attention import differentiate
from .attention_problems import Problem
from .bench import Bench, Goal
from .robustness import GROWTH
from .shapes import VOCABULARY
from .timing import Call

MIB = 1 << 20
# Linux counts resident pages in batches, so a smaller amount is not told from none.
_RESOLUTION_MIB = 1
_LONG_HEAD = Problem(1, 32768, 32768, 64)
_TRAINED_HEAD = Problem(1, 16384, 16384, 64)


def _status_bytes(key: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition(f"{key}:")[2].split()[0])


def peak_growth(call: Call) -> int:
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _status_bytes("VmRSS")
    call()
    return _status_bytes("VmHWM") - before


def _extra_mib(bench: Bench, name: str, call: Call) -> float:
    try:
        call()  # Compiles, and touches the output.
    except sm.Error as error:
        bench.faults.append(f"{name}: {error}")
        return math.nan
    # A thread keeps its scratch memory, so only a new one shows what a call needs.
    with ThreadPoolExecutor(1) as thread:
        extra = max(0, thread.submit(peak_growth, call).result()) / MIB
    bench.say(f"{name}: {extra:.1f} MiB extra")
    return extra


def run(bench: Bench) -> None:
    report = bench.open_report("memory", "Memory", (), [PER_ELEMENT])
    bench.use_threads(1)
    extras: dict[str, float] = {}

    def measure(name: str, call: Call, results_mib: float = 0) -> float:
        extras[name] = _extra_mib(bench, name, call) - results_mib
        rows = [(name, f"{extra:.1f}") for name, extra in extras.items()]
        table = format_table(["problem", "MiB"], rows)
        report.set_section("Beyond the inputs and outputs, on 1 thread", table)
        return extras[name]

    def require(goal: str, amounts: list[float], limit: float) -> None:
        met = all(amount < limit for amount in amounts)
        bench.goals.append(Goal(goal, f"{max(amounts):.1f} MiB", met))

    scratch = {}
    for shape in dict.fromkeys(shape for pair in GROWTH for shape in pair):
        x = shape.logits()
        scratch[shape] = measure(f"softmax, {shape}", ours.softmax(shape, x, torch.empty_like(x)))
    growth = [scratch[b] - scratch[a] for a, b in GROWTH if a.length == b.length]
    require("Scratch memory does not grow with the number of rows", growth, _RESOLUTION_MIB)
    cache = machine.largest_cache_bytes() / MIB
    require("Scratch memory fits the cache at any length", list(scratch.values()), cache)

    labels = torch.zeros(VOCABULARY.rows, dtype=torch.int64)
    loss = partial(sm.cross_entropy, VOCABULARY.logits(), labels)
    extra = measure(f"cross entropy, {VOCABULARY}", loss)
    require("Cross entropy stores no probabilities", [extra], _RESOLUTION_MIB)

    q, k, v = _LONG_HEAD.operands()
    name = f"attention, {_LONG_HEAD}"
    extra = measure(name, partial(sm.attention, q, k, v, out=torch.empty_like(q)))
    require(f"{name.capitalize()}: under 64 MiB extra", [extra], 64)

    q, k, v = (each.requires_grad_() for each in _TRAINED_HEAD.operands())
    step = partial(differentiate, partial(sm.attention, q, k, v), (q, k, v), q.detach())
    name = f"attention with its gradient, {_TRAINED_HEAD}"
    # The output and three gradients are each as large as q.
    extra = measure(name, step, results_mib=4 * q.nbytes / MIB)
    require(f"{name.capitalize()}: under 32 MiB extra", [extra], 32)
