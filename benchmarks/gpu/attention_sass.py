"""Prints what the main loop of attention spends on each matrix instruction, ours and Triton's.

It needs no GPU, but our tools on PATH, and the Python package, PyTorch and Triton.
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterator

import matrix_loops
from attention_code import DTYPES, Case, emit_ptx
from machine_code import Kernel
from matrix_loops import MATRIX, Loop
from report import format_table
from triton_attention import Tiles, compile_attention

CHIPS = ("sm_80", "sm_90", "sm_100")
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
        for chip in CHIPS:
            ptx = emit_ptx(Case(depth, element, causal=causal), chip)
            yield [problem, "softmax-mlir", chip, *describe(*find_main_loop(ptx, chip))]


def list_spills() -> Iterator[list[str]]:
    """Of all the kernels of a call, those with no product too."""
    shapes: list[tuple[int, int, int]] = [(1, 8192, 1), (1, 8192, 4), (8, 8192, 4), (16, 8192, 4)]
    for depth, element, rounds in itertools.product((64, 128), DTYPES, (True, False)):
        cases = [Case(depth, element, *shape, rounds=rounds) for shape in shapes]
        for causal, backward in itertools.product((False, True), repeat=2):
            cases.append(Case(depth, element, causal=causal, rounds=rounds, backward=backward))
        for case in cases:
            counts = [matrix_loops.count(emit_ptx(case, chip), chip) for chip in CHIPS]
            costs = ", ".join(f"{loops[0].cost:.2f}" for _, loops in counts[0] if loops)
            spills = [str(sum(kernel.spilled_bytes for kernel, _ in each)) for each in counts]
            yield [str(case), costs, *spills]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", action="store_true", help="leave Triton out, which takes minutes")
    parser.add_argument("--spills", action="store_true", help="cover decoding and gradients")
    arguments = parser.parse_args()
    if arguments.spills:
        header = ["problem", "instructions an HMMA", *(f"spilled on {chip}" for chip in CHIPS)]
        print(format_table(header, list_spills()))
    else:
        print(format_table(HEADER, list_rows(not arguments.ours)))


if __name__ == "__main__":
    main()
