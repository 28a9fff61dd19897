"""What the GPU tests share: the devices to run on, and every kind of schedule."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partialmethod
from typing import Any

from harness import COMMAND, TARGETS, parse_fields


@dataclass(frozen=True)
class Device:
    name: str
    options: tuple[str, ...]

    def allows_cluster(self, blocks: str) -> bool:
        source = "func.func @f(%x: tensor<9xf32>) -> tensor<9xf32> {\n"
        source += "%y = softmax.softmax %x axis(0) : tensor<9xf32>\nreturn %y : tensor<9xf32> }"
        command = [COMMAND[-1], "-", *self.options, f"--schedule=cluster = {blocks}"]
        done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        return "allows at most" not in done.stderr


SM_90 = Device("sm_90", ("--target=cuda-sim", "--chip=sm_90"))
SM_80 = Device("sm_80", ("--target=cuda-sim", "--chip=sm_80"))
SIMULATED = [SM_90, SM_80] if "cuda-sim" in TARGETS else []
DEVICES = SIMULATED + ([Device("cuda", ("--target=cuda",))] if "cuda" in TARGETS else [])


@dataclass(frozen=True)
class Kind:
    """Pinned fields, and an odd row length at which every worker has work."""

    name: str
    fields: str
    length: int

    @property
    def pins(self) -> dict[str, str]:
        return parse_fields(self.fields)

    @property
    def needs_clusters(self) -> bool:
        return self.pins["cluster"] != "1"


def _kind(name: str, length: int, residency: str, **counts: int) -> Kind:
    fields = {"residency": residency, "cluster": 1, "splits": 1, **counts}
    return Kind(name, ", ".join(f"{key} = {value}" for key, value in fields.items()), length)


KINDS = [
    _kind("thread", 21, "registers", workers=1),
    _kind("part_of_a_warp", 61, "registers", workers=4),
    _kind("warp", 1001, "registers", workers=32),
    _kind("two_rows_a_block", 2051, "registers", workers=64, rows=2),
    _kind("block", 4099, "registers", workers=256),
    _kind("cluster", 4099, "registers", workers=64, cluster=4),
    _kind("largest_cluster", 8201, "registers", workers=64, cluster=16),
    _kind("shared_memory", 9001, "scratch", workers=128),
    _kind("shared_memory_for_rows", 2051, "scratch", workers=32, rows=4),
    _kind("shared_memory_in_a_cluster", 9001, "scratch", workers=64, cluster=2),
    _kind("streaming", 9001, "streaming", workers=64),
    _kind("streaming_in_a_cluster", 9001, "streaming", workers=32, cluster=4),
    _kind("split", 9001, "streaming", workers=32, splits=7),
    _kind("across", 19, "registers", across=1, width=4, workers=1),
    _kind("across_with_workers", 77, "registers", across=1, width=4, workers=8, rows=16),
    _kind("across_streaming", 1001, "streaming", across=1, width=2, workers=4, rows=32),
    _kind("across_split", 1001, "streaming", across=1, width=2, workers=16, rows=4, splits=19),
    _kind("six_blocks_at_once", 4099, "registers", workers=64, cluster=2, occupancy=6),
]


def emit(stage: str, source: str, inputs: Sequence[str], *options: str) -> str:
    """The code for inputs of types such as 8x64xf32, for which no data is made."""
    values = [f"--input={each}=0" for each in inputs]
    command = [COMMAND[-1], "-", f"--emit={stage}", *values, *options]
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def parse_plans(text: str) -> list[dict[str, str]]:
    """The fields of each plan in some IR, without their groups."""
    return [parse_fields(part.split(">>")[0]) for part in text.split("#softmax.plan<")[1:]]


def add_tests(owner: type, test: Callable[..., None], *arguments: Any) -> None:
    """Gives `owner` a test method that calls `test(self, *arguments)`, named for them."""
    name = "_".join(["test", test.__name__, *(each.name for each in arguments)])
    setattr(owner, name, partialmethod(test, *arguments))
