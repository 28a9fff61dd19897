# RUN: %python %s
"""Seeded random shapes, axes, types, layouts and block sizes.

SOFTMAX_TEST_SEEDS=100:200 runs other seeds.
"""

import os
import unittest

import numpy as np
from drawn_calls import draw_size
from harness import FORMS, TARGETS, Case, check

SEEDS = range(*map(int, os.environ.get("SOFTMAX_TEST_SEEDS", "0:16").split(":")))


def draw_case(rng):
    rank = int(rng.integers(1, 5))
    axis = int(rng.integers(-rank, rank)) if rng.random() < 0.5 else -1
    length = draw_size(rng, 70000)
    shape = [draw_size(rng, max((100000 / length) ** (1 / rank), 2)) for _ in range(rank)]
    shape[axis] = length
    x = rng.choice([0.1, 3, 30]) * rng.standard_normal(shape) + rng.choice([0, 0, -200, 1000])
    x[rng.random(shape) < rng.choice([0, 0, 0.3, 0.99])] = -np.inf
    op = rng.choice(["softmax", "softmax", "zero_masked", "log_softmax", "logsumexp"])
    element = rng.choice(["f16", "bf16", "f32", "f32", "f64"])
    return Case(x, str(op), str(element), axis, static=rng.random() < 0.3)


def draw_options(rng, form):
    options = [f"--form={form}", f"--threads={rng.integers(1, 5)}"]
    if form == "blocked":
        options.append(f"--block-size={draw_size(rng, 5000)}")
    for buffers in ("args", "results"):
        layouts = ["offset=1", "offset=6", "pad=1", "pad=8", "transposed", "tight"]
        if rng.random() < 0.5:
            options.append(f"--place={buffers}:{rng.choice(layouts)}")
    if rng.random() < 0.2:
        options.append("--batch-invariant")
    return options


class Sweep(unittest.TestCase):
    def test_random_calls(self):
        forms = [*FORMS, "auto", "auto", "blocked"]
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            cases = [draw_case(rng) for _ in range(3)]
            options = draw_options(rng, forms[seed % len(forms)])
            for target in TARGETS:
                with self.subTest(seed=seed, target=target):
                    check(cases, f"--target={target}", *options)


if __name__ == "__main__":
    unittest.main()
