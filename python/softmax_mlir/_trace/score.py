"""The temperature, the soft-cap and the mask of the package's own functions."""

from __future__ import annotations

from math import inf
from typing import Any

from .._builder import real_type, tanh
from . import elementwise, views
from .trace import Traced


def apply_score(
    x: Traced, axis: Any, dtype: str, temperature: Any, softcap: Any, mask: Any
) -> Traced:
    real = real_type(x.dtype, dtype)
    s = elementwise.cast(x, real)
    if isinstance(temperature, Traced) and 0 < temperature.rank == x.rank - 1:
        temperature = views.unsqueeze(temperature, axis)
    if temperature is not None:
        s = elementwise.call("div", [s, temperature], real)
    if softcap is not None:
        s = elementwise.apply(lambda s, cap: tanh(s / cap) * cap, [s, softcap], real)
    if mask is not None and mask.dtype == "i1":
        s = elementwise.where(mask, s, -inf, real)
    elif mask is not None:
        s = elementwise.call("add", [s, mask], real)
    return views.broadcast(s, x.shape)
