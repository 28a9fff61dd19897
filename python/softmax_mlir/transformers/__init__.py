"""Importing this makes `attn_implementation="softmax_mlir"` work in Hugging Face transformers."""

try:
    import torch
    from transformers import AttentionInterface, AttentionMaskInterface
except ImportError as error:
    raise ImportError(
        "softmax_mlir.transformers needs PyTorch and transformers: "
        f"install softmax-mlir[transformers] ({error})"
    ) from error

from ._attention import attend
from ._masks import make_mask
from ._sampler import Sampler

# transformers branches on names that contain "flash", "sdpa" or "flex_attention".
NAME = "softmax_mlir"

# `torch.compile` can trace neither a kernel's call nor the search for a config's models.
for _registry, _function in (AttentionInterface, attend), (AttentionMaskInterface, make_mask):
    _registry.register(NAME, torch.compiler.disable(_function))  # type: ignore[no-untyped-call]

__all__ = ["NAME", "Sampler"]
