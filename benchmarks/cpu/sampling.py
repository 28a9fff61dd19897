"""The sampler and top-k against PyTorch's sort and `topk`, and a model's generation with each."""

from __future__ import annotations

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import softmax_mlir as sm
import torch
from report import MICROSECONDS, Metric, Result
from torch import Tensor

from . import accuracy, ours
from .bench import Bench, Contestant, ratio, times
from .memory import MIB, peak_growth
from .peers import PYTORCH
from .timing import in_fresh_process, mean_times

_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TEXT = Path(__file__).parents[2] / "docs/design.md"
_VOCABULARY, _ROWS = 128256, 32
_NAMES = ours.NAME, PYTORCH
_NEW_TOKENS = 32


def _load() -> tuple[Any, Tensor]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    text = _TEXT.read_text(encoding="utf-8")[:1000]
    tokens = torch.tensor([AutoTokenizer.from_pretrained(_MODEL).encode(text)])
    return AutoModelForCausalLM.from_pretrained(_MODEL, dtype=torch.float32), tokens


def _lengthen(logits: Tensor, length: int) -> Tensor:
    """The further columns repeat unlikely ones, as a larger vocabulary has more rare tokens."""
    rare = logits.mean(0).argsort()[: logits.shape[1] // 2]
    more = logits[:, rare[torch.randint(len(rare), (max(length - logits.shape[1], 0),))]]
    return torch.cat([logits, more + 0.1 * torch.randn_like(more)], 1)[:, :length].contiguous()


def _draw(p: Tensor, order: Tensor, uniform: Tensor, share: float) -> Tensor:
    """The least that a peer must do: one running sum serves the nucleus and the draw."""
    place = torch.searchsorted(p.cumsum(1), share * uniform[:, None])
    return order.gather(1, place.clamp(max=p.shape[1] - 1))


def _by_sorting(x: Tensor, uniform: Tensor) -> Tensor:
    return _draw(*x.softmax(1).sort(descending=True), uniform, 0.95)


def _by_topk(x: Tensor, uniform: Tensor) -> Tensor:
    best, order = x.topk(50)
    return _draw(best.softmax(1), order, uniform, 1)


def _expect_log_p(x: Tensor, token: Tensor, top_k: int = 0, top_p: float = 1) -> Tensor:
    best, order = x.double().sort(descending=True, stable=True)
    p = best[:, : top_k or None].softmax(1)
    p = p.where(p.cumsum(1) - p < top_p, 0)
    p = torch.zeros_like(best).scatter(1, order[:, : p.shape[1]], p / p.sum(1, keepdim=True))
    return p.gather(1, token[:, None])[:, 0].log()


def _sample(x: Tensor, uniform: Tensor, settings: dict[str, Any]) -> Tensor:
    log_p: Tensor = sm.sample(x, uniform, **settings)[1]
    return log_p


def _find_real_logits() -> Any:
    model, tokens = _load()
    return model(tokens).logits[0].detach().numpy()


def _list_logits(seed: int) -> Iterator[tuple[str, Tensor]]:
    # A model in this process would make PyTorch's later allocations slower.
    with in_fresh_process() as run_there:
        real = torch.tensor(run_there(_find_real_logits))
    torch.manual_seed(seed)
    real = real[torch.randperm(len(real))[:_ROWS]]
    for length in (_VOCABULARY, random.Random(seed).randint(30_000, 260_000)):
        yield "SmolLM2's logits", _lengthen(real, length)
        yield "flat logits", torch.randn(_ROWS, length)
    yield "equal logits", torch.zeros(_ROWS, _VOCABULARY)


def run_sampler(bench: Bench) -> None:
    bench.use_threads(1)
    report = bench.open_report("sampler", "Sampling, on 1 thread", _NAMES, [MICROSECONDS])
    cases: list[tuple[str, dict[str, Any], Any, float]] = [
        ("top-p 0.95", {"top_p": 0.95}, _by_sorting, 30),
        ("top-k 50", {"top_k": 50}, _by_topk, 3),
    ]
    speedups: dict[str, dict[str, float]] = {name: {} for name, *_ in cases}
    for kind, logits in _list_logits(bench.seed):
        for x in (logits[:1], logits):
            uniform, problem = torch.rand(len(x)), f"{kind}, {len(x)}x{x.shape[1]}"
            for name, settings, peer, _ in cases:
                expected = _expect_log_p(x, sm.sample(x, uniform, **settings)[0], **settings)
                own = Contestant(
                    partial(_sample, x, uniform, settings), [accuracy.general(expected)]
                )
                result = Result(name, problem, x.numel(), x.nbytes)
                bench.measure(
                    result, {ours.NAME: own, PYTORCH: Contestant(partial(peer, x, uniform))}
                )
                speedups[name][problem] = ratio(result, PYTORCH, ours.NAME)
                result.note = times(speedups[name][problem])
                report.add(result)
    for name, _, _, goal in cases:
        bench.require_at_least(f"Sampling with {name}: {goal} times PyTorch", speedups[name], goal)


def _softmax_topk(x: Tensor, k: int) -> Tensor:
    return x.softmax(1).topk(k).values


def run_top_k(bench: Bench) -> None:
    bench.use_threads(1)
    report = bench.open_report("top-k", "Softmax with top-k, on 1 thread", _NAMES, [MICROSECONDS])
    rng, speedups = random.Random(bench.seed), {}
    for length, counts in (
        (49152, (1, 5, 16, 50, 256, 1024)),
        (rng.randint(5000, 150_000), (rng.randint(2, 40), rng.randint(41, 1024))),
    ):
        drawn = 3 * torch.randn(_ROWS, length, generator=torch.Generator().manual_seed(bench.seed))
        rising = drawn.sort().values
        orders = {"random": drawn, "rising": rising, "falling": rising.flip(1), "equal": 0 * drawn}
        for order, x in orders.items():
            for k in counts:
                expected = [accuracy.general(_softmax_topk(x.double(), k))]
                own = Contestant(partial(sm.softmax_topk, x, k), expected)
                result = Result(f"{_ROWS}x{length}, {order}", f"k = {k}", x.numel(), x.nbytes)
                bench.measure(
                    result, {ours.NAME: own, PYTORCH: Contestant(partial(_softmax_topk, x, k))}
                )
                speedup = speedups[f"{result.group}, k = {k}"] = ratio(result, PYTORCH, ours.NAME)
                result.note = times(speedup)
                report.add(result)
    bench.require_at_least("Softmax with top-k: 1.5 times PyTorch", speedups, 1.5)


def _time_generation(rows: int, seconds: float) -> tuple[dict[str, float], dict[str, float]]:
    from softmax_mlir.transformers import Sampler

    model, tokens = _load()
    lengths = {"min_new_tokens": _NEW_TOKENS, "max_new_tokens": _NEW_TOKENS}
    generate = partial(model.generate, tokens[:, :8].expand(rows, -1), **lengths)
    calls = {
        ours.NAME: partial(generate, do_sample=False, logits_processor=[Sampler(top_p=0.95)]),
        PYTORCH: partial(generate, do_sample=True, top_k=0, top_p=0.95, temperature=1.0),
    }
    means = mean_times(calls, seconds, least_rounds=4)
    return means, {name: peak_growth(call) / MIB for name, call in calls.items()}


def run_generation(bench: Bench) -> None:
    title = f"SmolLM2: {_NEW_TOKENS} tokens with top-p 0.95, by mean time"
    seconds = Metric("s", lambda _, seconds: seconds, ".2f")
    report = bench.open_report("generation", title, _NAMES, [seconds])
    for rows in (1, 16):
        with in_fresh_process() as run_there:
            means, peaks = run_there(_time_generation, rows, bench.seconds)
        result = Result("SmolLM2", f"a batch of {rows}", rows * _NEW_TOKENS, 0, means)
        memory = " against ".join(f"{peaks[name]:.0f}" for name in _NAMES)
        result.note = f"{times(ratio(result, PYTORCH, ours.NAME))}; a peak of {memory} MiB"
        report.add(result)
