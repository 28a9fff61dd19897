"""Takes GRPO steps on SmolLM2, with the policy's statistics from `sm.token_logprobs`.

The model samples groups of answers, and is rewarded for varied words. Each step is also taken
with PyTorch's own functions: in f32 for its time and memory, and in f64 to check both.

pip install torch transformers
python examples/grpo.py --steps 3
"""

from __future__ import annotations

import argparse
import copy
import ctypes
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import softmax_mlir.torch as smt
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPT = "Here is a short story about a lighthouse:"
TEMPERATURE, CLIP, KL_WEIGHT, ENTROPY_BONUS = 0.9, 0.2, 0.04, 0.01
TOLERANCE = 1e-4

# From logits and tokens, each token's log-probability and the entropy that it was drawn with.
Statistics = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def fused(logits: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    return smt.token_logprobs(logits, tokens, TEMPERATURE, overwrite_logits=True)


def plain(logits: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    log_p = (logits / TEMPERATURE).log_softmax(-1)
    return log_p.gather(-1, tokens[..., None])[..., 0], -(log_p.exp() * log_p).sum(-1)


def exact(logits: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    return plain(logits.double(), tokens)


def score(model: Any, statistics: Statistics, tokens: Tensor, length: int) -> tuple[Tensor, Tensor]:
    """The statistics of the last `length` tokens."""
    logits = model(tokens[:, :-1], logits_to_keep=length, use_cache=False).logits
    return statistics(logits, tokens[:, -length:])


class Group(NamedTuple):
    """Answers to one prompt, with their tokens' log-probabilities under two fixed policies."""

    tokens: Tensor
    advantages: Tensor
    sampled: Tensor
    reference: Tensor

    def loss(self, model: Any, statistics: Statistics) -> Tensor:
        log_p, entropy = score(model, statistics, self.tokens, self.sampled.shape[1])
        ratio, gap = (log_p - self.sampled).exp(), self.reference - log_p
        clipped = ratio.clamp(1 - CLIP, 1 + CLIP)
        gain = torch.minimum(ratio * self.advantages, clipped * self.advantages)
        return (KL_WEIGHT * (gap.exp() - gap - 1) - gain - ENTROPY_BONUS * entropy).mean()


@torch.no_grad()
def sample(model: Any, prompt: Tensor, count: int, length: int, reference: Any) -> Group:
    prompts = prompt.expand(count, -1)
    tokens = model.generate(
        prompts,
        attention_mask=torch.ones_like(prompts),
        do_sample=True,
        temperature=TEMPERATURE,
        top_k=0,
        min_new_tokens=length,
        max_new_tokens=length,
    )
    rewards = torch.tensor([len(set(answer[-length:].tolist())) / length for answer in tokens])
    advantages = (rewards - rewards.mean()) / (rewards.std() + 1e-4)
    sampled, frozen = (score(each, plain, tokens, length)[0] for each in (model, reference))
    return Group(tokens, advantages[:, None], sampled, frozen)


def resident_mib(key: str) -> float:
    return int(Path("/proc/self/status").read_text().partition(f"{key}:")[2].split()[0]) / 1024


class Step(NamedTuple):
    loss: float
    gradients: tuple[Tensor, ...]
    seconds: float
    peak_mib: float

    @staticmethod
    def take(model: Any, group: Group, statistics: Statistics) -> Step:
        """The forward and the backward pass. The peak is over what was resident before them."""
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before, start = resident_mib("VmRSS"), time.perf_counter()
        loss = group.loss(model, statistics)
        gradients = torch.autograd.grad(loss, [w for w in model.parameters() if w.requires_grad])
        seconds = time.perf_counter() - start
        return Step(loss.item(), gradients, seconds, resident_mib("VmHWM") - before)

    def distance(self, other: Step) -> float:
        """The largest relative error of any parameter's gradient."""
        pairs = zip(self.gradients, other.gradients)
        return float(torch.stack([(a - b).norm() / b.norm() for a, b in pairs]).max())


def main() -> None:
    parser = argparse.ArgumentParser(description="Takes GRPO steps with softmax_mlir.")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder"
    )
    parser.add_argument("--steps", type=int, default=3, help="all on one group of answers")
    parser.add_argument("--group", type=int, default=8, help="how many answers")
    parser.add_argument("--length", type=int, default=64, help="the tokens in each")
    parser.add_argument("--layers", type=int, default=4, help="how many of the last are trained")
    options = parser.parse_args()
    if min(options.steps, options.length, options.layers) < 1 or options.group < 2:
        parser.error("--steps, --length and --layers must be positive, and --group at least 2")

    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    reference = copy.deepcopy(model.requires_grad_(False))
    trained = list(model.model.layers[-options.layers :].requires_grad_().parameters())
    optimizer = torch.optim.AdamW(trained, lr=2e-5)
    torch.manual_seed(0)
    prompt = torch.tensor([AutoTokenizer.from_pretrained(options.model).encode(PROMPT)])
    group = sample(model, prompt, options.group, options.length, reference)

    print("step  our loss  PyTorch's  our gradients' error  PyTorch's")
    costs = []
    for step in range(options.steps):
        own, peer, truth = (Step.take(model, group, each) for each in (fused, plain, exact))
        error, peer_error = own.distance(truth), peer.distance(truth)
        print(f"{step:4} {own.loss:9.5f} {peer.loss:10.5f} {error:21.1e} {peer_error:10.1e}")
        if not (abs(own.loss - truth.loss) <= TOLERANCE * abs(truth.loss) and error <= TOLERANCE):
            sys.exit(f"our step is off by more than {TOLERANCE}")
        costs.append((own.seconds, own.peak_mib, peer.seconds, peer.peak_mib))
        for weight, gradient in zip(trained, own.gradients):
            weight.grad = gradient
        optimizer.step()

    seconds, mib, peer_seconds, peer_mib = map(min, zip(*costs))
    print(
        f"\nThe losses and the gradients agree. The best step took {seconds:.2f} s and "
        f"{mib:.0f} MiB, against {peer_seconds:.2f} s and {peer_mib:.0f} MiB."
    )


if __name__ == "__main__":
    main()
