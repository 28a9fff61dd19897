"""What llvm-mca expects of plain softmax's two hot loops on 64x1024, for several processors.

softmax-run and llvm-mca-22 must be on PATH. Nothing is run, so any host gives the same table.
"""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from report import format_table

PROGRAM = Path(__file__).parents[1] / "examples" / "softmax.mlir"
PROCESSORS = ["znver1", "znver3", "skylake", "znver4", "znver5", "icelake-server", "sapphirerapids"]
# An instruction that each loop has once for each vector.
EXP, MAX = r"vpslld|vscalefps", r"vmaxps"


def list_loops(assembly: str) -> Iterator[str]:
    """From a label to the last jump back to it, if no other loop lies between."""
    spans = {}
    for jump in re.finditer(r"\tj\w+\t(\.LBB\w+)\n", assembly):
        start = assembly.index(f"\n{jump[1]}:")
        if start < jump.start():
            spans[start] = jump.end()
    for start, end in spans.items():
        if not any(start < other < end for other in spans):
            yield assembly[start:end]


def analyse(processor: str, loop: str, marker: str) -> list[float]:
    """For each vector: the cycles of its busiest execution port, and of the whole model."""
    command = ["llvm-mca-22", f"-mcpu={processor}", "-mtriple=x86_64", "-json"]
    (region,) = json.loads(subprocess.check_output(command, input=loop, text=True))["CodeRegions"]
    summary = region["SummaryView"]
    pressures = region["ResourcePressureView"]["ResourcePressureInfo"]
    cycles = (
        max(each["ResourceUsage"] for each in pressures),
        summary["TotalCycles"] / summary["Iterations"],
    )
    return [each / len(re.findall(marker, loop)) for each in cycles]


def describe(processor: str) -> list[str]:
    options = ["--input=1x64x1024xf32=0", "--threads=1", "--emit=asm", f"--cpu={processor}"]
    loops = list(list_loops(subprocess.check_output(["softmax-run", PROGRAM, *options], text=True)))
    exp = max(loops, key=lambda loop: len(re.findall(EXP, loop)))
    # The max that keeps a NaN runs only on a row that has one.
    others = [loop for loop in loops if not re.search(f"{EXP}|unord", loop)]
    quick_max = max(others, key=lambda loop: len(re.findall(MAX, loop)))
    figures = analyse(processor, exp, EXP) + analyse(processor, quick_max, MAX)
    return [processor, "16" if "%zmm" in exp else "8", *(f"{each:.1f}" for each in figures)]


if __name__ == "__main__":
    header = ["processor", "lanes", "exp: port", "exp: model", "max: port", "max: model"]
    print("Cycles for each vector. The exp's loop also sums, and writes the previous row.\n")
    print(format_table(header, list(map(describe, PROCESSORS))))
