"""The PTX of `sm.attention` and of its gradient, for any chip. It needs no GPU."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from attention_call import intercept
from machine_code import call

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16}
BATCH, HEADS = 4, 16


@dataclass(frozen=True)
class Case:
    depth: int
    element: str
    queries: int = 4096
    keys: int = 4096
    # Heads of q for each of k.
    group: int = 1
    causal: bool = False
    rounds: bool = True
    backward: bool = False

    def __str__(self) -> str:
        words = [f"{self.queries}x{self.keys}x{self.depth} {self.element}"]
        words += [f"groups of {self.group}"] * (self.group > 1) + ["causal"] * self.causal
        return ", ".join(words + ["not rounded"] * (not self.rounds) + ["gradient"] * self.backward)


def _describe(tensor: torch.Tensor, element: str) -> str:
    return "x".join([*map(str, tensor.shape), element]) + "=0"


def emit_ptx(case: Case, chip: str, *options: str) -> str:
    dtype = DTYPES[case.element]
    q = torch.empty(BATCH, HEADS, case.queries, case.depth, dtype=dtype)
    k = torch.empty(BATCH, HEADS // case.group, case.keys, case.depth, dtype=dtype)
    found = intercept(q, k, k, causal=case.causal, round_probabilities=case.rounds)
    source, inputs = found.source, [_describe(each, case.element) for each in (q, k, k)]
    inputs += [f"{'f32' if isinstance(n, float) else 'index'}={n}" for n in found.arguments[3:]]
    if case.backward:
        source = call("softmax-run", "-", "--emit=online", text=source)
        source = call("softmax-opt", "--softmax-gradient=wrt=0,1,2", text=source)
        # The saved max, sum and undivided output, and the cotangent.
        inputs += [_describe(each, "f32") for each in (q[..., 0], q[..., 0], q)] + inputs[:1]
        options += ("--entry=attention_backward",)
    options += ("--emit=ptx", f"--chip={chip}", *(f"--input={each}" for each in inputs))
    return call("softmax-run", "-", *options, text=source)
