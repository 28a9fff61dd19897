"""Samples text from distilgpt2 with our softmax, and checks every step against f64.

pip install torch transformers
python examples/generate.py "The lighthouse keeper" --temperature 0.8
"""

from __future__ import annotations

import argparse
import sys

import softmax_mlir as sm
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def share_of_bound(probabilities: torch.Tensor, scores: torch.Tensor) -> float:
    """The largest error over what the contract allows: (32 + 2|score - max|) · 2⁻²³, relative."""
    shifted = scores.double() - scores.max()
    expected = shifted.exp() / shifted.exp().sum()
    bound = (32 + 2 * shifted.abs()) * 2.0**-23 * expected
    may_be_zero = (expected < 2.0**-125) & (probabilities == 0)
    return float(torch.where(may_be_zero, 0, (probabilities - expected).abs() / bound).max())


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description="Samples text with softmax_mlir.")
    parser.add_argument("prompt", nargs="?", default="The lighthouse keeper")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--tokens", type=int, default=40)
    parser.add_argument("--temperature", type=float, default=0.8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.temperature > 0:
        parser.error("--temperature must be positive")

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    tokens = tokenizer.encode(options.prompt) or [tokenizer.bos_token_id]
    if len(tokens) + options.tokens > model.config.max_position_embeddings:
        parser.error(f"the model takes {model.config.max_position_embeddings} tokens in all")

    torch.manual_seed(options.seed)
    unseen, cache, worst = list(tokens), None, 0.0
    for step in range(options.tokens):
        output = model(torch.tensor([unseen]), past_key_values=cache, use_cache=True)
        logits, cache = output.logits[0, -1], output.past_key_values
        probabilities = sm.softmax(logits, temperature=options.temperature)

        share = share_of_bound(probabilities, logits / torch.tensor(options.temperature))
        if not share <= 1:
            sys.exit(f"step {step}: the error is {share:.2f} times the bound")
        worst = max(worst, share)
        unseen = torch.multinomial(probabilities, 1).tolist()
        tokens += unseen

    print(tokenizer.decode(tokens))
    print(f"\n{options.tokens} steps match f64; the largest error is {worst:.0%} of the bound.")


if __name__ == "__main__":
    main()
