"""`sm.sample` as a step of `generate`."""

from __future__ import annotations

import math
from typing import Any

import torch
from transformers import LogitsProcessor

from .._sample import sample


class Sampler(LogitsProcessor):  # type: ignore[misc]
    """Draws each row's token, and gives it its log-probability and all others -inf.

    Pass it last in `logits_processor`, with `do_sample=False`. The settings are `sm.sample`'s.
    """

    def __init__(
        self,
        temperature: float | torch.Tensor = 1.0,
        top_k: int | torch.Tensor = 0,
        top_p: float | torch.Tensor = 1.0,
        min_p: float | torch.Tensor = 0.0,
        generator: torch.Generator | None = None,
    ) -> None:
        self.settings, self.generator = (temperature, top_k, top_p, min_p), generator

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        uniform = torch.rand(len(scores), generator=self.generator, device=scores.device)
        token, log_p = sample(scores, uniform, *self.settings)
        chosen = log_p[:, None].to(scores.dtype)
        return torch.full_like(scores, -math.inf).scatter_(1, token[:, None], chosen)
