"""Trains a small language model that is written in plain PyTorch, and names no part of ours.

    python examples/train.py --backend=softmax_mlir

Its attention has a soft-cap, and its loss a large vocabulary. Compare `inductor`, and `eager`.
"""

from __future__ import annotations

import argparse
import math
import resource
import time

import torch
from torch import Tensor, nn
from torch.nn import functional as F

HEAD_DEPTH, ATTENTION_CAP, LOGIT_CAP = 64, 50.0, 30.0


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def attend(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape
        q, k, v = self.qkv(x).view(batch, length, 3, -1, HEAD_DEPTH).permute(2, 0, 3, 1, 4)
        scores = q @ k.mT / math.sqrt(HEAD_DEPTH)
        scores = torch.tanh(scores / ATTENTION_CAP) * ATTENTION_CAP
        is_later = torch.ones(length, length, dtype=torch.bool, device=x.device).triu(1)
        mixed: Tensor = scores.masked_fill(is_later, -math.inf).softmax(-1) @ v
        return mixed.transpose(1, 2).reshape(batch, length, width)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.out(self.attend(self.norms[0](x)))
        result: Tensor = x + self.mlp(self.norms[1](x))
        return result


class Model(nn.Module):
    def __init__(self, classes: int = 32000, width: int = 384, layers: int = 4) -> None:
        super().__init__()
        self.embedding = nn.Embedding(classes, width)
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.layers = nn.Sequential(*(Layer(width) for _ in range(layers)), nn.LayerNorm(width))

    def forward(self, tokens: Tensor) -> Tensor:
        """The loss of predicting each token from those before it."""
        logits = F.linear(self.layers(self.embedding(tokens[:, :-1])), self.embedding.weight)
        logits = torch.tanh(logits / LOGIT_CAP) * LOGIT_CAP
        return F.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="inductor")
    for name, default in (("length", 2048), ("layers", 4), ("width", 384), ("steps", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()

    torch.manual_seed(0)
    model = Model(width=options.width, layers=options.layers)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    tokens = torch.randint(1000, (1, options.length + 1))
    compiled = torch.compile(model, backend=options.backend)
    for step in range(options.steps):
        start = time.perf_counter()
        loss = compiled(tokens)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"step {step}: loss {loss.item():.4f} in {time.perf_counter() - start:.2f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    main()
