"""What the sampler should draw, by sorting in f64."""

import math

import numpy as np

# What rounding in f32 may move a sum by, as a share of the total.
SLACK = 2e-6


def distribution(row, temperature=1.0, top_k=0, top_p=1.0, min_p=0.0):
    order = np.argsort(-row.astype(float), kind="stable")[: top_k or None]
    p = np.zeros(row.size)
    if temperature == 0:
        p[order[0]] = 1
        return p
    e = np.exp((row[order].astype(float) - row.max()) / temperature)
    if top_p < 1:
        e = e[: np.searchsorted(np.cumsum(e), top_p * e.sum()) + 1]
    e = e[e >= min_p]
    p[order[: e.size]] = e / e.sum()
    return p


def assert_drawn(row, uniform, token, log_p, **settings):
    """Where a sum is within rounding of `top_p`, the nucleus may end on either side."""
    top_p = settings.pop("top_p", 1.0)
    for share in [1] if top_p == 1 else top_p + SLACK * np.linspace(-1, 1, 9):
        p = distribution(row, top_p=share, **settings)
        before = p[:token].sum()
        is_drawn = p[token] > 0 and before - SLACK <= uniform <= before + p[token] + SLACK
        if is_drawn and abs(log_p - math.log(p[token])) <= (32 + 4 * abs(log_p)) * 2.0**-23:
            return
    raise AssertionError(f"{token}, {log_p} for {uniform}, {settings}, top_p={top_p}")
