"""Fine-tunes SmolLM2 through our attention, beside a twin with eager attention.

Their losses must follow each other. Then both must generate the same tokens from a padded batch.

pip install torch transformers
python examples/finetune.py README.md --steps 12
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import softmax_mlir.transformers  # noqa: F401 (registers the name "softmax_mlir")
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

TOLERANCE = 1e-3
PROMPTS = ["A compiler", "The softmax of a long row of scores is computed by"]


class Learner:
    """Trains only the attention layers, which keeps the optimizer small."""

    def __init__(self, name: str, attention: str) -> None:
        self.model = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, attn_implementation=attention
        )
        for path, weight in self.model.named_parameters():
            weight.requires_grad_("attn" in path)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=2e-4)

    def step(self, tokens: Tensor) -> float:
        loss = self.model(tokens, labels=tokens, use_cache=False).loss
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return float(loss.item())

    def generate(self, prompts: Any, count: int) -> Any:
        return self.model.generate(**prompts, max_new_tokens=count, do_sample=False)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fine-tunes a language model with softmax_mlir.")
    parser.add_argument("text", type=Path, help="a file of UTF-8 text to train on")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder"
    )
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--length", type=int, default=64)
    parser.add_argument("--tokens", type=int, default=16, help="how many to generate")
    options = parser.parse_args()
    if min(options.steps, options.batch, options.tokens) < 1 or options.length < 2:
        parser.error("--steps, --batch and --tokens must be positive, and --length at least 2")
    try:
        text = options.text.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        parser.error(f"cannot read {options.text}: {error}")

    tokenizer = AutoTokenizer.from_pretrained(options.model, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokens = torch.tensor(tokenizer.encode(text, verbose=False))
    if len(tokens) < options.length:
        parser.error(f"the text has {len(tokens)} tokens, but needs {options.length}")
    ours, eager = (Learner(options.model, name) for name in ("softmax_mlir", "eager"))
    if options.length > ours.model.config.max_position_embeddings:
        parser.error(f"the model takes {ours.model.config.max_position_embeddings} tokens")

    torch.manual_seed(0)
    print("step     ours    eager")
    windows = tokens.unfold(0, options.length, 1)
    for step in range(options.steps):
        batch = windows[torch.randint(len(windows), (options.batch,))]
        own, peer = ours.step(batch), eager.step(batch)
        print(f"{step:4} {own:8.4f} {peer:8.4f}")
        if not abs(own - peer) <= TOLERANCE * peer:
            sys.exit(f"the losses differ by more than {TOLERANCE:.1%}")

    prompts = tokenizer(PROMPTS, padding=True, return_tensors="pt")
    written, expected = (each.generate(prompts, options.tokens) for each in (ours, eager))
    print("", *map(repr, tokenizer.batch_decode(written, skip_special_tokens=True)), sep="\n")
    if not torch.equal(written, expected):
        sys.exit(f"but the twin wrote {tokenizer.batch_decode(expected, skip_special_tokens=True)}")
    print("\nThe curves agree, and so do the tokens.")


if __name__ == "__main__":
    main()
