"""The package's functions as PyTorch ops, for autograd and `torch.compile`."""

from . import functional
from ._flex import flex_attention
from ._functions import attention, log_softmax, logsumexp, sample, softmax, softmax_topk
from ._head import linear_cross_entropy
from ._losses import cross_entropy, kl_div, token_logprobs
from ._sharded import sharded_cross_entropy, sharded_kl_div, sharded_token_logprobs

__all__ = [
    "attention",
    "cross_entropy",
    "flex_attention",
    "functional",
    "kl_div",
    "linear_cross_entropy",
    "log_softmax",
    "logsumexp",
    "sample",
    "sharded_cross_entropy",
    "sharded_kl_div",
    "sharded_token_logprobs",
    "softmax",
    "softmax_topk",
    "token_logprobs",
]
