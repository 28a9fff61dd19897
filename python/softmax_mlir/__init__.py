"""Softmax and its family, compiled for the arrays that you call them on.

>>> import numpy as np, softmax_mlir as sm
>>> sm.softmax(np.array([1000.0, 1000.0]))
array([0.5, 0.5])
"""

from . import _native
from ._attention import attention
from ._compile import CompilerWarning, Kernel, compile, get_num_threads, set_num_threads
from ._loss import cross_entropy, cross_entropy_grad, kl_div, token_logprobs
from ._native import Error, GradientError
from ._sample import sample
from ._softmax import log_softmax, logsumexp, softmax, softmax_topk
from ._trace.jit import jit

__version__ = _native.version()

__all__ = [
    "CompilerWarning",
    "Error",
    "GradientError",
    "Kernel",
    "attention",
    "compile",
    "cross_entropy",
    "cross_entropy_grad",
    "get_num_threads",
    "jit",
    "kl_div",
    "log_softmax",
    "logsumexp",
    "sample",
    "set_num_threads",
    "softmax",
    "softmax_topk",
    "token_logprobs",
]
