"""SmolLM2's time to the first token of a padded batch, with our attention against `sdpa`."""

from __future__ import annotations

import functools
import importlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from report import Metric, Result

from . import accuracy, ours
from .bench import Bench, ratio, times
from .peers import PYTORCH
from .timing import in_fresh_process, mean_times

_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TEXT = Path(__file__).parents[2] / "docs/design.md"
_LENGTH = 2048
# Each prompt's share of the padded length.
_SHARES = (1, 0.75)
# A call takes seconds.
_LEAST_ROUNDS = 4
_GOAL = 1.2
_ATTENTION = {ours.NAME: "softmax_mlir", PYTORCH: "sdpa"}
_SECONDS = Metric("s", lambda _, seconds: seconds, ".2f")


def _padded_prompts(length: int) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(_MODEL, padding_side="left")
    tokens = tokenizer.encode(_TEXT.read_text(encoding="utf-8"), verbose=False)
    prompts = [np.resize(tokens, round(share * length)).tolist() for share in _SHARES]
    return tokenizer.pad({"input_ids": prompts}, return_tensors="pt")


def _measure(length: int, seconds: float) -> tuple[dict[str, float], float]:
    """Gives the times, and the difference of our logits from PyTorch's as a share of the bound."""
    from transformers import AutoModelForCausalLM

    importlib.import_module("softmax_mlir.transformers")
    model = AutoModelForCausalLM.from_pretrained(_MODEL, dtype=torch.float32)
    prompts = _padded_prompts(length)
    logits = {}

    def first_token(name: str) -> None:
        model.config._attn_implementation = _ATTENTION[name]
        options = {"do_sample": False, "output_logits": True, "return_dict_in_generate": True}
        logits[name] = model.generate(**prompts, max_new_tokens=1, **options).logits[0]

    calls = {name: functools.partial(first_token, name) for name in _ATTENTION}
    means = mean_times(calls, seconds, _LEAST_ROUNDS)
    return means, accuracy.general(logits[PYTORCH].double()).share_of_bound(logits[ours.NAME])


def run(bench: Bench) -> None:
    title = "SmolLM2: the first token of a left-padded batch, by mean time"
    report = bench.open_report("first-token", title, list(_ATTENTION), [_SECONDS])
    with in_fresh_process() as run_there:
        seconds, error = run_there(_measure, _LENGTH, bench.seconds)
    name = f"{len(_SHARES)} prompts padded to {_LENGTH} tokens"
    result = Result("SmolLM2", name, len(_SHARES) * _LENGTH, 0, seconds)
    bench.record(result, error)
    speedup = ratio(result, PYTORCH, ours.NAME)
    result.note = f"{times(speedup)} sdpa"
    report.add(result)
    bench.require_at_least(f"SmolLM2's first token: {times(_GOAL)} sdpa", {name: speedup}, _GOAL)
