"""distilgpt2 with our attention and our softmax, end to end against PyTorch's own."""

from __future__ import annotations

import functools
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import softmax_mlir as sm
import torch
from report import MICROSECONDS, Result, format_table

from . import accuracy, ours
from .bench import Bench, ratio, times
from .peers import PYTORCH
from .timing import in_fresh_process, mean_times

_MODEL = "distilbert/distilgpt2"
_ROOT = Path(__file__).parents[2]
_LENGTHS = (16, 128, 1024)
# A forward pass is long, and ours differs in only a small part of it.
_TIME_FACTOR = 4
_LEAST_ROUNDS = 14
# The simulator runs one thread at a time, so it gets the shortest prompt's logits.
_CHECKED_LENGTH = _LENGTHS[0]
_TARGETS = ("cpu", "cuda-sim")

Tensor = torch.Tensor


def _attend(q: Tensor, k: Tensor, v: Tensor, scale: float) -> Tensor:
    result: Tensor = sm.attention(q, k, v, causal=True, scale=scale)
    return result


def _register(name: str, attend: Callable[[Tensor, Tensor, Tensor, float], Tensor]) -> None:
    """Serves one whole prompt with no padding, for which being causal is all the mask needed."""
    from transformers import AttentionInterface

    def hook(
        _: object, q: Tensor, k: Tensor, v: Tensor, mask: None, scaling: float, **unused: object
    ) -> tuple[Tensor, None]:
        return attend(q, k, v, scaling).transpose(1, 2), None

    AttentionInterface.register(name, hook)


@functools.cache
def _load() -> tuple[Any, list[int]]:
    """Gives the model, and the tokens of some English."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(_MODEL, dtype=torch.float32)
    text = (_ROOT / "docs/design.md").read_text(encoding="utf-8")
    tokenizer = AutoTokenizer.from_pretrained(_MODEL)
    tokens = tokenizer.encode(text, truncation=True, max_length=max(_LENGTHS))
    return model, np.resize(tokens, max(_LENGTHS)).tolist()


@torch.inference_mode()
def _logits(length: int, attention: str) -> Tensor:
    model, tokens = _load()
    model.config._attn_implementation = attention
    logits: Tensor = model(torch.tensor([tokens[:length]]), use_cache=False).logits
    return logits


def _measure_errors(length: int) -> dict[str, float]:
    """Each call against f64 on its own operands, as a share of the bound."""
    layers = []

    def attend_and_check(q: Tensor, k: Tensor, v: Tensor, scale: float) -> Tensor:
        result = _attend(q, k, v, scale)
        layers.append(accuracy.attention(q, k, v, True).share_of_bound(result))
        return result

    _register("checked", attend_and_check)
    logits = _logits(length, "checked")[0]
    # In f64 all the rows at once would take gigabytes.
    parts = zip(torch.split(logits, 64), torch.split(sm.softmax(logits), 64))
    softmax = max(accuracy.softmax(scores).share_of_bound(result) for scores, result in parts)
    # A hook that lost the mask or the scale would pass both checks above.
    torch.testing.assert_close(logits, _logits(length, "sdpa")[0], rtol=1e-4, atol=1e-3)
    return {"attention": max(layers), "softmax": softmax}


def _time(length: int, seconds: float) -> dict[str, float]:
    _register("ours", _attend)
    calls = {
        ours.NAME: lambda: sm.softmax(_logits(length, "ours")),
        PYTORCH: lambda: torch.softmax(_logits(length, "sdpa"), -1),
    }
    return mean_times(calls, seconds, _LEAST_ROUNDS)


def _check_with_tool(target: str) -> float:
    """Gives the share of the bound that `softmax-run --check` finds."""
    _register("ours", _attend)
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, _logits(_CHECKED_LENGTH, "ours").numpy())
        tool, program = _ROOT / "build/bin/softmax-run", _ROOT / "examples/softmax.mlir"
        options = f"--target={target}", f"--input={file.name}", "--check", "--stats"
        done = subprocess.run([tool, program, *options], stdout=subprocess.PIPE)
    return float(json.loads(done.stdout)["share_of_bound"])


def run(bench: Bench) -> None:
    title = "distilgpt2: a forward pass and the softmax of all its logits, by mean time"
    report = bench.open_report("model", title, (ours.NAME, PYTORCH), [MICROSECONDS])
    speedups = {}
    with in_fresh_process() as run_there:
        for length in _LENGTHS:
            errors = run_there(_measure_errors, length)
            seconds = run_there(_time, length, _TIME_FACTOR * bench.seconds)
            result = Result("distilgpt2", f"{length} tokens", length, 0, seconds)
            bench.record(result, max(errors.values()))
            speedups[result.name] = ratio(result, PYTORCH, ours.NAME)
            shares = " and ".join(f"{error:.2f} in {name}" for name, error in errors.items())
            result.note = f"{times(speedups[result.name])} PyTorch; of the bound, {shares}"
            report.add(result)
        checks = {target: run_there(_check_with_tool, target) for target in _TARGETS}
    bench.require_at_least("distilgpt2: no slower than with PyTorch's own", speedups, 1)

    rows = [(target, f"{share:.2f}") for target, share in checks.items()]
    heading = f"`softmax-run --check` on the logits of {_CHECKED_LENGTH} tokens"
    report.set_section(heading, format_table(["target", "share of the bound"], rows))
    bench.faults += [
        f"distilgpt2's logits on {target}: the error is {share:.3g} times the bound"
        for target, share in checks.items()
        if not share <= 1
    ]
