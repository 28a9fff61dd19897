"""Prints the registers and machine instructions of each softmax in the suite. It needs no GPU.

softmax-run must be on PATH.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator

from machine_code import assemble, call
from report import format_table
from suite import SUITE, Problem


def describe(problem: Problem, chip: str) -> Iterator[list[str]]:
    """Gives a row of the table, for a schedule that keeps its row in registers."""
    inputs = [f"--input={each}=0" for each in problem.inputs]
    run = ["softmax-run", "-", "--target=cuda", f"--chip={chip}", *inputs]
    schedule = call(*run, "--emit=schedule", text=problem.source).split("#softmax.plan<")[1]
    fields = {"workers": "1", "rows": "1", "cluster": "1", "block": "32"}
    fields.update(re.findall(r"(\w+) = (\w+)", schedule.split(">>")[0]))
    if fields.get("residency") != "registers":
        return
    kernel = assemble(call(*run, "--emit=ptx", text=problem.source), chip)[0]
    registers, opcodes = kernel.registers, [each.opcode for each in kernel.instructions]
    # Slow paths, such as that of a division by a subnormal, follow the last exit.
    opcodes = opcodes[: len(opcodes) - opcodes[::-1].index("EXIT")]
    early_loads = opcodes[: opcodes.index("FMNMX")].count("LDG")

    threads = int(fields["workers"]) * int(fields["rows"])
    per_thread = problem.shape[1] / int(fields["workers"]) / int(fields["cluster"])
    per_thread *= int(fields["width"]) if "across" in fields else 1
    yield [
        f"{problem.name} {problem.element}",
        f"{fields['cluster']} x {fields['workers']}",
        f"{per_thread:.0f}",
        f"{early_loads} of {opcodes.count('LDG')}",
        str(registers),
        str(min(65536 // (-(-registers // 8) * 8), 2048) // threads),
        f"{len(opcodes) / per_thread:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chip", default="sm_90")
    chip = parser.parse_args().chip
    problems = sorted((p for p in SUITE if p.op == "softmax"), key=lambda p: (p.element, p.shape))
    header = ["problem", "blocks x threads a row", "elements a thread", "loads before any max"]
    header += ["registers", "blocks an SM", "instructions an element"]
    print(format_table(header, [row for problem in problems for row in describe(problem, chip)]))


if __name__ == "__main__":
    main()
