"""The cost of a warm call on one row of ten, against `torch.softmax`.

Contestants take turns, so that a change in the machine's load reaches all of them.
"""

from __future__ import annotations

import statistics
import timeit

import softmax_mlir as sm
import torch
from report import format_table

ROUNDS = 2000
CALLS = 50
STATEMENTS = [
    "torch.softmax(tensor, -1)",
    "sm.softmax(tensor, -1)",
    "sm.softmax(array, -1)",
    "sm.softmax(array, -1, out=out)",
    "sm.softmax(tensor, -1, temperature=0.7)",
    "sm.softmax(array, -1, temperature=0.7)",
    "sm.log_softmax(array, -1)",
    "jitted(tensor)",
]


def main() -> None:
    tensor = torch.randn(1, 10)
    array = tensor.numpy()
    names = {"torch": torch, "sm": sm, "tensor": tensor, "array": array, "out": array.copy()}
    names["jitted"] = sm.jit(lambda x: x.softmax(-1))
    timers = [timeit.Timer(statement, globals=names) for statement in STATEMENTS]
    rounds = [[timer.timeit(CALLS) / CALLS for timer in timers] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds)]
    rows = [
        [f"`{statement}`", f"{seconds * 1e6:.2f}", f"{seconds / medians[0]:.2f}"]
        for statement, seconds in zip(STATEMENTS, medians)
    ]
    print(format_table(["call", "µs", f"against PyTorch {torch.__version__}"], rows))


if __name__ == "__main__":
    main()
