"""Distils distilgpt2 into a small model, with a loss under `sm.jit`.

A twin of the student trains on the same function without `sm.jit`, and both curves are printed.

pip install torch transformers
python examples/distil.py README.md --steps 60
"""

from __future__ import annotations

import argparse
import copy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import softmax_mlir as sm
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config

TOLERANCE = 1e-3


def distillation_loss(student: Tensor, teacher: Tensor, labels: Tensor, t: float = 2.0) -> Tensor:
    log_p, log_q = (teacher / t).log_softmax(-1), (student / t).log_softmax(-1)
    divergence = (log_p.exp() * (log_p - log_q)).sum(-1)
    surprise = -student.log_softmax(-1).gather(-1, labels[..., None])[..., 0]
    return (0.9 * t * t * divergence + 0.1 * surprise).mean()


class Student:
    def __init__(self, model: Any, loss: Callable[..., Tensor]) -> None:
        self.model, self.loss = model, loss
        self.optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
        self.seconds: list[float] = []

    def step(self, tokens: Tensor, teacher: Tensor, labels: Tensor) -> float:
        start = time.perf_counter()
        loss = self.loss(self.model(tokens).logits, teacher, labels)
        torch.autograd.backward(loss)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.seconds.append(time.perf_counter() - start)
        return loss.item()


def main() -> None:
    parser = argparse.ArgumentParser(description="Distils a language model with softmax_mlir.")
    parser.add_argument("text", type=Path, help="a file of UTF-8 text to train on")
    parser.add_argument("--teacher", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--length", type=int, default=64)
    options = parser.parse_args()
    if min(options.steps, options.batch, options.length) < 1:
        parser.error("--steps, --batch and --length must be positive")
    try:
        text = options.text.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        parser.error(f"cannot read {options.text}: {error}")

    tokens = torch.tensor(
        AutoTokenizer.from_pretrained(options.teacher).encode(text, verbose=False)
    )
    if len(tokens) <= options.length:
        parser.error(f"the text has {len(tokens)} tokens, but needs more than {options.length}")
    teacher = AutoModelForCausalLM.from_pretrained(options.teacher, dtype=torch.float32)
    if options.length > teacher.config.max_position_embeddings:
        parser.error(f"the teacher takes {teacher.config.max_position_embeddings} tokens")

    torch.manual_seed(0)
    config = GPT2Config(vocab_size=teacher.config.vocab_size, n_embd=64, n_layer=2, n_head=4)
    # Without dropout, so that the twins can be compared.
    model = AutoModelForCausalLM.from_config(config).eval()
    ours = Student(copy.deepcopy(model), sm.jit(distillation_loss))
    theirs = Student(model, distillation_loss)

    print("step   sm.jit  PyTorch")
    windows = tokens.unfold(0, options.length + 1, 1)
    for step in range(options.steps):
        batch = windows[torch.randint(len(windows), (options.batch,))]
        with torch.no_grad():
            logits = teacher(batch[:, :-1]).logits
        own, peer = (each.step(batch[:, :-1], logits, batch[:, 1:]) for each in (ours, theirs))
        print(f"{step:4} {own:8.4f} {peer:8.4f}")
        if not abs(own - peer) <= TOLERANCE * peer:
            sys.exit(f"the losses differ by more than {TOLERANCE:.1%}")

    own, peer = (1000 * min(each.seconds) for each in (ours, theirs))
    print(f"\nThe curves agree. The student's best step took {own:.0f} ms, against {peer:.0f} ms.")


if __name__ == "__main__":
    main()
