"""The Jensen-Shannon divergence, for which the package has no function, under `sm.jit`.

It is checked against PyTorch in f64, with its gradient, on logits of which some are -inf.

pip install torch
python examples/jensen_shannon.py
"""

from __future__ import annotations

import math
import sys

import softmax_mlir as sm
import torch
import torch.nn.functional as F
from torch import Tensor

TOLERANCE = 2e-5


@sm.jit
def jensen_shannon(p_logits: Tensor, q_logits: Tensor, temperature: float = 1.0) -> Tensor:
    """(KL(p ‖ m) + KL(q ‖ m)) / 2 for each row, where m is the mean of p and q."""
    log_p, log_q = ((x / temperature).log_softmax(-1) for x in (p_logits, q_logits))
    p, q = log_p.exp(), log_q.exp()
    log_m = ((p + q) / 2).log()
    terms = torch.where(p > 0, p * (log_p - log_m), 0) + torch.where(q > 0, q * (log_q - log_m), 0)
    return terms.sum(-1) / 2


def in_pytorch(p_logits: Tensor, q_logits: Tensor, temperature: float) -> Tensor:
    p, q = ((x / temperature).softmax(-1) for x in (p_logits, q_logits))
    log_m = ((p + q) / 2).log()
    return (F.kl_div(log_m, p, reduction="none") + F.kl_div(log_m, q, reduction="none")).sum(-1) / 2


def main() -> None:
    torch.manual_seed(0)
    student, teacher = 3 * torch.randn(2, 8, 49152)
    banned = 100
    student[:, :banned] = teacher[:, :banned] = -math.inf
    student.requires_grad_()

    ours = jensen_shannon(student, teacher, 2.0)
    # PyTorch would give NaN for the classes that neither can choose.
    exact = in_pytorch(student[:, banned:].double(), teacher[:, banned:].double(), 2.0)
    gradients = [torch.autograd.grad(each.sum(), student)[0] for each in (ours, exact)]
    for name, actual, expected in (("divergence", ours, exact), ("gradient", *gradients)):
        error = ((actual - expected).abs().max() / expected.abs().max()).item()
        print(f"The {name} is off by {error:.1e} of its largest value.")
        if not error <= TOLERANCE:
            sys.exit(f"that is more than {TOLERANCE}")
    kernels = jensen_shannon.stats(student, teacher, 2.0)["kernels"]
    print(f"Sweeps over each row: {sum(each['sweeps'] for each in kernels)}.")


if __name__ == "__main__":
    main()
