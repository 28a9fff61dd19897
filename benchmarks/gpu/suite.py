"""The problems of the GPU benchmark, and the program that solves each."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ELEMENT_BYTES = {"bf16": 2, "f32": 4}
TOP = 5


@dataclass(frozen=True)
class Problem:
    """`op` along axis 1."""

    op: str
    shape: tuple[int, ...]
    element: str

    @property
    def group(self) -> str:
        return f"{'softmax' if self.op == 'softmax' else 'other programs'}, {self.element}"

    @property
    def name(self) -> str:
        shape = "x".join(map(str, self.shape))
        return shape if self.op == "softmax" else f"{self.op} {shape}"

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def writes_rows(self) -> bool:
        return self.op in ("softmax", "log_softmax")

    @property
    def bytes(self) -> int:
        return self.elements * ELEMENT_BYTES[self.element] * (2 if self.writes_rows else 1)

    @property
    def inputs(self) -> list[str]:
        """The arguments' types, as softmax-run spells them."""
        labels = [f"{self.shape[0]}xi64"] if self.op == "cross_entropy" else []
        return ["x".join([*map(str, self.shape), self.element]), *labels]

    @property
    def source(self) -> str:
        if self.writes_rows:
            tensor = f"tensor<{'?x' * len(self.shape)}{self.element}>"
            return (
                f"func.func @{self.op}(%x: {tensor}) -> {tensor} {{\n"
                f"  %y = softmax.{self.op} %x axis(1) : {tensor}\n  return %y : {tensor}\n}}\n"
            )
        text = (ROOT / "examples" / f"{self.op}.mlir").read_text()
        if self.element == "bf16":
            # An infinity is written as its bits.
            text = text.replace("f32", "bf16").replace("0x7F800000", "0x7F80")
        return text


# A shape for each target comes first, since a run may be cut off.
SHAPES = [
    (32768, 4096),
    (1, 128256),
    (8192, 50257),
    (8192, 50304),
    (8192, 128256),
    (8, 128256),
    (4, 1048589),
    (32768, 16384),
    (8192, 65536),
    (4096, 262144),
    (32768, 1024),
    (32768, 256),
    (32768, 64),
    (64, 128256),
    (1, 32000),
    (8, 32000),
    (64, 32000),
    (8, 19, 512, 512),
]
OTHER_OPS = ["cross_entropy", "logsumexp", "log_softmax", "softmax_topk"]

SUITE = [Problem("softmax", shape, element) for shape in SHAPES for element in ELEMENT_BYTES]
SUITE += [Problem(op, (4096, 128256), element) for element in ELEMENT_BYTES for op in OTHER_OPS]

# Small enough for the simulator, and for Triton's interpreter.
REHEARSAL = [
    Problem("softmax", (8, 4096), "bf16"),
    Problem("softmax", (1, 128256), "f32"),
    Problem("softmax", (2, 50257), "bf16"),
    Problem("softmax", (2, 50304), "bf16"),
    Problem("softmax", (1, 300007), "f32"),
    Problem("softmax", (100, 64), "f32"),
    Problem("softmax", (2, 19, 16, 24), "f32"),
    *(Problem(op, (2, 40000), element) for element in ELEMENT_BYTES for op in OTHER_OPS),
]
