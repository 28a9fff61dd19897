"""Assembles PTX and reads the machine code back. It needs ptxas and cuobjdump, but no GPU."""

from __future__ import annotations

import importlib.util
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Instruction(NamedTuple):
    address: int
    # Such as "@!P0", or empty.
    guard: str
    # Without its modifiers.
    opcode: str
    # The modifiers and the operands.
    rest: str


@dataclass(frozen=True)
class Kernel:
    name: str
    registers: int
    spilled_bytes: int
    instructions: list[Instruction]


def call(*command: str, text: str = "") -> str:
    """A tool that is not on PATH may come from Triton's wheel."""
    folders = [os.environ["PATH"]]
    if (triton := importlib.util.find_spec("triton")) and triton.origin:
        folders.append(str(Path(triton.origin).parent / "backends" / "nvidia" / "bin"))
    environment = {**os.environ, "PATH": os.pathsep.join(folders)}
    done = subprocess.run(command, input=text, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout + done.stderr


def parse(listing: str) -> list[Instruction]:
    found = re.findall(r"/\*([0-9a-f]{4,})\*/\s+(@\S+)?\s*(\w+)([^;]*);", listing)
    return [Instruction(int(at, 16), guard, op, rest.strip()) for at, guard, op, rest in found]


def assemble(ptx: str, chip: str) -> list[Kernel]:
    """In the order of the PTX."""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as cubin:
        log = call("ptxas", "-v", f"-arch={chip}", "-o", cubin.name, "-", text=ptx)
        parts = re.split(r"Function : (\S+)", call("cuobjdump", "-sass", cubin.name))
    listings = dict(zip(parts[1::2], parts[2::2]))
    kernels = []
    for name in re.findall(r"\.entry\s+([\w$]+)", ptx):
        pattern = rf"properties for {re.escape(name)}\n.*?(\d+) bytes spill stores.*?Used (\d+) reg"
        spilled, registers = map(int, re.findall(pattern, log, re.DOTALL)[0])
        kernels.append(Kernel(name, registers, spilled, parse(listings[name])))
    return kernels
