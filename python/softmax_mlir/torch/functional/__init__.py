"""Five of PyTorch's functions, with its signatures, defaults, result types, errors and gradients.

Each asks whether a call is one that PyTorch accepts and a kernel can hold, and hands any other to
PyTorch. So a wrong call raises PyTorch's own error.
"""

from ._attention import scaled_dot_product_attention
from ._cross_entropy import cross_entropy
from ._softmax import log_softmax, logsumexp, softmax

__all__ = ["cross_entropy", "log_softmax", "logsumexp", "scaled_dot_product_attention", "softmax"]
