"""A seeded sweep of random programs, each called on several shapes and layouts."""

import random

import numpy as np
import pytest
import softmax_mlir as sm
import torch
from support import DTYPES
from traced import check

# Each keeps its operands' scale, and gives a result that broadcasts to their shape.
STEPS = [
    "{a} + {b}",
    "{a} - {b} * 0.5",
    "L.tanh({a}) * {b}",
    "{a} / (1 + {b} ** 2)",
    "L.maximum({a}, {b})",
    "L.where(mask, {a}, {b})",
    "L.clip({a}, -1, 0.5)",
    "{a}.sum({axis}, keepdims=True) / (1 + {a}.shape[{axis}])",
    "{a} - L.amax({a}, {axis}, keepdims=True)",
    "sm.softmax({a}, {axis})",
    "sm.log_softmax({a} / temperature, {axis})",
    "{a} + sm.logsumexp({b} + x, -1)[..., None]",
    "({a}.swapaxes(0, {axis}) * temperature).swapaxes({axis}, 0)",
    "L.tanh({a}.reshape(-1)).reshape({a}.shape)",
    "take({a} + x, labels, -1)",
    "L.where(L.arange(x.shape[-1]) <= labels, {a}, {b})",
    "L.tanh(({a} + x) @ x.swapaxes(-1, -2) / 64) @ x / 8",
]


def make_program(rng, library):
    names, lines = ["x", "y"], ["def program(x, y, mask, labels, temperature):"]
    for n in range(rng.randint(2, 7)):
        operands = {"a": names[-1], "b": rng.choice(names), "axis": rng.choice([-1, -1, 0, 1])}
        lines.append(f"    v{n} = {rng.choice(STEPS).format(**operands)}")
        names.append(f"v{n}")
    lines.append(f"    return {names[-1]}, {rng.choice(names)}.sum(-1)")
    take = np.take_along_axis if library is np else torch.take_along_dim
    namespace = {"L": library, "sm": sm, "take": take}
    print(*lines, sep="\n")
    exec("\n".join(lines), namespace)
    return namespace["program"]


def make_arguments(rng, library, element, rank):
    values = np.random.default_rng(rng.getrandbits(32))
    shape = [rng.choice([1, 2, 3, 5]) for _ in range(rank - 1)] + [rng.choice([1, 7, 33, 130])]

    def floats(shape):
        wide = values.standard_normal([2 * size for size in shape[::-1]])
        if library is torch:
            wide = torch.from_numpy(wide).to(getattr(torch, np.dtype(DTYPES[element]).name))
        else:
            wide = wide.astype(DTYPES[element])
        if rng.random() < 0.3:
            return wide[(slice(None, None, 2),) * rank].swapaxes(0, -1)
        return wide.reshape(-1)[: np.prod(shape)].reshape(shape)

    labels = values.integers(shape[-1], size=[*shape[:-1], 1])
    others = map(library.asarray, (values.random(shape[-1]) < 0.7, labels))
    broadcast = [rng.choice([size, size, 1]) for size in shape]
    return floats(shape), floats(broadcast), *others, rng.uniform(0.5, 2)


@pytest.mark.parametrize("seed", range(64))
def test_random_program(seed):
    rng, library = random.Random(seed), [np, torch][seed % 2]
    # NumPy's product of bfloat16 is float32, so later results would be judged as that.
    element = rng.choice(["f32", "f32", "f64", "f16", "bf16" if library is torch else "f32"])
    program, rank = make_program(rng, library), rng.choice([2, 3])
    jitted = sm.jit(program)
    for _ in range(2):
        check(program, *make_arguments(rng, library, element, rank), jitted=jitted)


@pytest.mark.parametrize("library", [np, torch])
def test_empty_arrays(library):
    def program(x):
        return library.exp(x) * 2, x.sum(-1), sm.softmax(x), x @ x.T, x.reshape(-1), x[1:]

    jitted = sm.jit(program)
    for shape in [(0, 3), (3, 0), (0, 0), (2, 3)]:
        check(program, library.ones(shape), jitted=jitted)


def test_bfloat16_in_numpy():
    x = np.linspace(-2, 2, 12).reshape(3, 4).astype(DTYPES["bf16"])
    check(lambda x: (np.exp(x - x.max(-1, keepdims=True)).sum(-1), x * 2.0), x)
