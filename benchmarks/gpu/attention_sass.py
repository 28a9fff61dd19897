"""Prints what the main loop of attention spends on each matrix instruction, ours and Triton's.

It needs no GPU, but softmax-run on PATH, and the Python package, PyTorch and Triton.
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterator

import matrix_loops
import torch
from attention_call import intercept
from machine_code import Kernel, call
from matrix_loops import MATRIX, Loop
from report import format_table
from triton_attention import Tiles, compile_attention

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16}
BATCH, HEADS, LENGTH = 4, 16, 4096
USUAL_TILES = [
    Tiles(128, 64, 4, 3),
    Tiles(128, 32, 4, 3),
    Tiles(128, 64, 8, 3),
    Tiles(128, 128, 8, 2),
    Tiles(64, 64, 4, 3),
]
HEADER = ["problem", "code", "chip", "HMMAs a round", "instructions an HMMA", "in the whole loop"]
HEADER += ["registers", "spilled bytes"]


def find_main_loop(ptx: str, chip: str) -> tuple[Kernel, Loop | None]:
    """Any other loop with HMMAs is for blocks that need a mask, and so costs more."""
    counted = matrix_loops.count(ptx, chip)
    found = [(kernel, loops[0]) for kernel, loops in counted if loops]
    return min(found, key=lambda each: each[1].cost) if found else (counted[0][0], None)


def describe(kernel: Kernel, loop: Loop | None) -> list[str]:
    costs = ["no loop has one", "", ""]
    if loop:
        costs = [str(loop.path[MATRIX]), f"{loop.cost:.2f}", f"{loop.whole_cost:.2f}"]
    return [*costs, str(kernel.registers), str(kernel.spilled_bytes)]


def emit_ours(element: str, depth: int, causal: bool, chip: str) -> str:
    x = torch.empty(BATCH, HEADS, LENGTH, depth, dtype=DTYPES[element])
    found = intercept(x, x, x, causal=causal, round_probabilities=True)
    tensor = "x".join([*map(str, x.shape), element])
    inputs = [f"{tensor}=0"] * 3
    inputs += [f"{'f32' if isinstance(n, float) else 'index'}={n}" for n in found.arguments[3:]]
    options = ["--emit=ptx", f"--chip={chip}", *(f"--input={each}" for each in inputs)]
    return call("softmax-run", "-", *options, text=found.source)


def describe_triton(element: str, depth: int, causal: bool) -> list[str]:
    """With the tiles whose loop is the cheapest. What a loop spills is in its count."""
    entries = []
    for tiles in USUAL_TILES:
        kernel, loop = find_main_loop(compile_attention(element, depth, causal, tiles)[0], "sm_80")
        if not loop:
            raise RuntimeError(f"Triton's kernel has no loop with an HMMA for {tiles}")
        name = f"Triton, {tiles.queries}x{tiles.keys}, {tiles.warps} warps"
        entries.append((loop.cost, [name, "sm_80", *describe(kernel, loop)]))
    return min(entries)[-1]


def list_rows(with_triton: bool) -> Iterator[list[str]]:
    for depth, element, causal in itertools.product((64, 128), DTYPES, (False, True)):
        problem = f"depth {depth}, {element}" + ", causal" * causal
        if with_triton:
            yield [problem, *describe_triton(element, depth, causal)]
        for chip in ("sm_80", "sm_90"):
            ptx = emit_ours(element, depth, causal, chip)
            yield [problem, "softmax-mlir", chip, *describe(*find_main_loop(ptx, chip))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", action="store_true", help="leave Triton out, which takes minutes")
    print(format_table(HEADER, list_rows(not parser.parse_args().ours)))


if __name__ == "__main__":
    main()
