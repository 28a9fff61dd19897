"""Samples text from distilgpt2 with `sm.sample`, and checks every step against sorting in f64.

pip install torch transformers
python examples/generate.py "The lighthouse keeper" --temperature 0.8 --top-p 0.95
"""

from __future__ import annotations

import argparse
import sys

import softmax_mlir as sm
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

# What rounding in f32 may move a running sum by.
SLACK = 2e-6


def by_sorting(logits: torch.Tensor, temperature: float, top_k: int, top_p: float) -> torch.Tensor:
    """The probabilities to draw from."""
    best, order = logits.double().sort(descending=True, stable=True)
    p = (best[: top_k or None] / temperature).softmax(0)
    p = p[: int(torch.searchsorted(p.cumsum(0), top_p)) + 1]
    return torch.zeros_like(best).scatter(0, order[: len(p)], p / p.sum())


def is_drawn(p: torch.Tensor, uniform: float, token: int, log_p: float) -> bool:
    before = float(p[:token].sum())
    is_there = before - SLACK <= uniform <= before + p[token] + SLACK
    return bool(is_there and abs(p[token].log() - log_p) < 1e-5)


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description="Samples text with softmax_mlir.")
    parser.add_argument("prompt", nargs="?", default="The lighthouse keeper")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--tokens", type=int, default=40)
    parser.add_argument("--temperature", type=float, default=0.8)
    parser.add_argument("--top-k", type=int, default=0, help="0 keeps all")
    parser.add_argument("--top-p", type=float, default=0.95)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    temperature, top_k, top_p = options.temperature, options.top_k, options.top_p
    if not (temperature > 0 and top_k >= 0 and 0 <= top_p <= 1):
        parser.error("--temperature must be positive, --top-k at least 0, and --top-p from 0 to 1")

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    tokens = tokenizer.encode(options.prompt) or [tokenizer.bos_token_id]
    if len(tokens) + options.tokens > model.config.max_position_embeddings:
        parser.error(f"the model takes {model.config.max_position_embeddings} tokens in all")

    torch.manual_seed(options.seed)
    unseen, cache = list(tokens), None
    for step in range(options.tokens):
        output = model(torch.tensor([unseen]), past_key_values=cache, use_cache=True)
        logits, cache = output.logits[0, -1], output.past_key_values
        uniform = float(torch.rand(()))
        token, log_p = sm.sample(logits, uniform, temperature, top_k, top_p)

        shares = (top_p, top_p - SLACK, top_p + SLACK)
        expected = (by_sorting(logits, temperature, top_k, share) for share in shares)
        if not any(is_drawn(p, uniform, int(token), float(log_p)) for p in expected):
            sys.exit(f"step {step}: sorting does not draw token {int(token)}")
        unseen = [int(token)]
        tokens += unseen

    print(tokenizer.decode(tokens))
    print(f"\n{options.tokens} steps match f64.")


if __name__ == "__main__":
    main()
