"""Whole models under our back end of `torch.compile`, against eager PyTorch and Inductor."""

from __future__ import annotations

import functools
import os
import tempfile
from time import perf_counter
from typing import Any, NamedTuple

import torch
from report import Metric, Result, format_table

from . import ours
from .bench import Bench, times
from .memory import MIB, peak_growth
from .model_cases import CASES, Case, prepare
from .timing import in_fresh_process, mean_times

_EAGER, _INDUCTOR = "eager", "Inductor"
# Ours compiles first, and so pays for whatever the two share.
_BACKENDS = {ours.NAME: "softmax_mlir", _INDUCTOR: "inductor"}
_PEERS = (_EAGER, _INDUCTOR)
_LEAST_ROUNDS = 2
# Of the largest value. Each of a model's many layers rounds, in every contestant.
_AGREEMENT = 1e-3
_MILLISECONDS = Metric("ms", lambda _, seconds: seconds * 1e3, ".1f")
_HEADER = ["case", "against the faster", "MiB: ours", *_PEERS, "seconds to compile", _INDUCTOR]


class _Figures(NamedTuple):
    seconds: dict[str, float]
    mebibytes: dict[str, float]
    compile_seconds: dict[str, float]
    difference: float


def _first_call(call: Any, folder: str) -> tuple[list[torch.Tensor], float]:
    """Its results and its time, with empty caches."""
    from torch._inductor.utils import fresh_cache

    with fresh_cache(dir=folder, delete=False):
        start = perf_counter()
        return call(), perf_counter() - start


def _measure(case: Case, seconds: float) -> _Figures:
    torch.set_grad_enabled(False)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SOFTMAX_CACHE_DIR"] = folder
        model, step = prepare(case)
        expected = step(model)
        # The first compilation of a process also imports and probes the compilers.
        torch.compile(lambda x: x.exp() + 1, backend="softmax_mlir")(torch.ones(99))
        calls = {
            n: functools.partial(step, torch.compile(model, backend=b))
            for n, b in _BACKENDS.items()
        }
        found, own = _first_call(calls[ours.NAME], folder)
        difference = max(
            float((a - b).abs().max() / b.abs().max()) for a, b in zip(found, expected)
        )
        del found, expected
        first = {ours.NAME: own, _INDUCTOR: _first_call(calls[_INDUCTOR], folder)[1]}
        calls[_EAGER] = functools.partial(step, model)
        mebibytes = {name: peak_growth(call) / MIB for name, call in calls.items()}
        means = mean_times(calls, seconds, _LEAST_ROUNDS, is_warm=True)
    return _Figures(
        means, mebibytes, {name: first[name] - means[name] for name in first}, difference
    )


def run(bench: Bench) -> None:
    title = "Whole models, with default threads and no pauses, by mean time"
    report = bench.open_report("models", title, [ours.NAME, *_PEERS], [_MILLISECONDS])
    rows, speed, memory, compiling = [], {}, {}, {}
    for case in (case for case in CASES if bench.wants(str(case))):
        with in_fresh_process() as run_there:
            seconds, mebibytes, compiles, difference = run_there(_measure, case, bench.seconds)
        speed[case] = min(seconds[peer] for peer in _PEERS) / seconds[ours.NAME]
        memory[case] = mebibytes[ours.NAME] / max(min(mebibytes[peer] for peer in _PEERS), 1)
        compiling[str(case)] = compiles[ours.NAME] / compiles[_INDUCTOR]
        figures = [*(mebibytes[name] for name in (ours.NAME, *_PEERS)), *compiles.values()]
        rows.append([str(case), times(speed[case]), *(f"{each:.0f}" for each in figures)])
        report.set_section(
            "Speed, a step's peak memory, and compiling", format_table(_HEADER, rows)
        )
        result = Result("models", str(case), 1, 0, seconds)
        bench.record(result, difference / _AGREEMENT)
        report.add(result)

    capped = [case for case in speed if case.has_soft_cap]
    bench.require_at_least(
        f"Any model: {times(0.97)} the faster peer", {str(c): x for c, x in speed.items()}, 0.97
    )
    bench.require_at_least(
        f"With a soft-cap: {times(1.4)}", {str(c): speed[c] for c in capped}, 1.4
    )
    trained = {str(case): memory[case] for case in capped if case.phase.startswith("training")}
    bench.require_at_most("Training with a soft-cap: half the memory", trained, 0.5)
    bench.require_at_most(f"Compiling: within {times(1.3)} of Inductor", compiling, 1.3)
