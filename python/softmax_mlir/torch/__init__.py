"""The package's functions as PyTorch ops, for autograd and `torch.compile`."""

from ._flex import flex_attention
from ._functions import cross_entropy, log_softmax, logsumexp, softmax, softmax_topk
from ._sharded import sharded_cross_entropy

__all__ = [
    "cross_entropy",
    "flex_attention",
    "log_softmax",
    "logsumexp",
    "sharded_cross_entropy",
    "softmax",
    "softmax_topk",
]
