"""The problems of the GPU benchmark, and the program that solves each."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Union

import attention_suite
import loss_programs
from loss_programs import LOSSES, SAMPLERS

ROOT = Path(__file__).resolve().parents[2]
ELEMENT_BYTES = {"bf16": 2, "f32": 4}
TOP = 5


@dataclass(frozen=True)
class Problem:
    """`op` along axis 1.

    For attention, `shape` is the heads, length and depth of the keys, and of the values. Each of
    those heads serves `queries` query heads, with one query each. With `gradient`, the result is
    the gradient of a loss's sum, for its first argument.
    """

    op: str
    shape: tuple[int, ...]
    element: str
    queries: int = 1
    gradient: bool = False

    @property
    def group(self) -> str:
        return f"{'softmax' if self.op == 'softmax' else 'other programs'}, {self.element}"

    @property
    def name(self) -> str:
        shape = "x".join(map(str, self.shape))
        if self.queries > 1:
            shape += f", {self.queries} queries a head"
        if self.gradient:
            shape += ", gradient"
        return shape if self.op == "softmax" else f"{self.op} {shape}"

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def writes_rows(self) -> bool:
        return self.op in ("softmax", "log_softmax") or self.gradient

    @property
    def takes_labels(self) -> bool:
        return LOSSES[self.op].takes_labels if self.op in LOSSES else self.op == "cross_entropy"

    @property
    def numbers(self) -> tuple[float, ...]:
        """The scalar arguments, which come last."""
        return LOSSES[self.op].numbers if self.op in LOSSES else SAMPLERS.get(self.op, ())

    @property
    def bytes(self) -> int:
        passes = self.operand_shapes.count(self.shape) + self.writes_rows
        return self.elements * ELEMENT_BYTES[self.element] * passes

    @property
    def footprint(self) -> int:
        """The memory that a contest on it needs.

        The input, six contestants' results and two temporaries are of one size. The rest is for
        the context, the checks and the copies of a small input. Rounding the length lets 50,257
        and 50,304, which are compared, shrink together.
        """
        elements = self.elements // self.shape[1] * -(-self.shape[1] // 128) * 128
        return 9 * elements * ELEMENT_BYTES[self.element] + (3 << 30)

    def shrink_to(self, memory: int) -> Problem:
        """Halves the rows until it fits. Their length, which decides the schedule, stays."""
        rows, *others = self.shape
        if self.footprint <= memory or rows == 1:
            return self
        return replace(self, shape=(rows // 2, *others)).shrink_to(memory)

    @property
    def operand_shapes(self) -> list[tuple[int, ...]]:
        """Of the floats. The first is `shape`."""
        if self.op != "attention":
            return [self.shape] * (2 if self.op == "kl_div" else 1)
        return [self.shape, self.shape, (self.shape[0] * self.queries, 1, self.shape[2])]

    @property
    def inputs(self) -> list[str]:
        """The arguments' types, as softmax-run spells them."""
        labels = [f"{self.shape[0]}xi64"] if self.takes_labels else []
        floats = ["x".join([*map(str, shape), self.element]) for shape in self.operand_shapes]
        return [*floats, *labels, *("i64" if type(n) is int else "f32" for n in self.numbers)]

    @property
    def source(self) -> str:
        if self.op in LOSSES:
            return loss_programs.build(self.op, self.element)
        if self.op in SAMPLERS:
            return loss_programs.build_sampler(self.element)
        if self.writes_rows:
            tensor = f"tensor<{'?x' * len(self.shape)}{self.element}>"
            return (
                f"func.func @{self.op}(%x: {tensor}) -> {tensor} {{\n"
                f"  %y = softmax.{self.op} %x axis(1) : {tensor}\n  return %y : {tensor}\n}}\n"
            )
        if self.op == "attention":
            return _decoding(self.element, scale=self.shape[2] ** -0.5)
        text = (ROOT / "examples" / f"{self.op}.mlir").read_text()
        if self.element == "bf16":
            # An infinity is written as its bits.
            text = text.replace("f32", "bf16").replace("0x7F800000", "0x7F80")
        return text


def _decoding(element: str, scale: float) -> str:
    """examples/attention.mlir as a function of K, V and Q, which computes in f32."""
    tensor = f"tensor<?x?x?x{element}>"
    text = (ROOT / "examples" / "attention.mlir").read_text().replace("tensor<?x?x?xf32>", tensor)
    header = (
        f"@attention(%K: {tensor}, %V: {tensor}, %Q: {tensor}) -> {tensor} {{\n"
        f"%scale = arith.constant {scale:.9e} : f32"
    )
    text = re.sub(r"@attention\(.*?\{", header, text, count=1, flags=re.DOTALL)
    if element == "f32":
        return text
    text = re.sub(r"%([qkv]) = ", r"%narrow_\1 = ", text)
    widen = "".join(f"%{x} = arith.extf %narrow_{x} : {element} to f32\n" for x in "qkv")
    narrow = f"%r = arith.truncf %result : f32 to {element}\nsoftmax.yield %r : {element}"
    return text.replace("%qk = ", f"{widen}%qk = ").replace("softmax.yield %result : f32", narrow)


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
    (2, 262144, 8),
]
OTHER_OPS = ["cross_entropy", "logsumexp", "log_softmax", "softmax_topk"]

SUITE = [Problem("softmax", shape, element) for shape in SHAPES for element in ELEMENT_BYTES]
SUITE += [Problem(op, (4096, 128256), element) for element in ELEMENT_BYTES for op in OTHER_OPS]
SUITE += [Problem("softmax_topk", (rows, n), "f32") for rows, n in ((1, 128256), (4, 1048589))]
SUITE += [
    Problem("attention", (heads, keys, 128), element, queries)
    for element in ELEMENT_BYTES
    for heads, keys, queries in ((32, 8192, 1), (8, 32768, 4))
]
# PyTorch's forms of these keep many temporaries, so there are fewer rows.
SUITE += [Problem(op, (1024, 128256), element) for element in ELEMENT_BYTES for op in LOSSES]
SUITE += [Problem(op, (1024, 128256), "bf16", gradient=True) for op in LOSSES]
SUITE += [Problem(op, (rows, 128256), "f32") for op in SAMPLERS for rows in (1, 32)]

# Small enough for the simulator, and for Triton's interpreter.
REHEARSAL = [
    Problem("softmax", (8, 4096), "bf16"),
    Problem("softmax", (1, 128256), "f32"),
    Problem("softmax", (2, 50257), "bf16"),
    Problem("softmax", (2, 50304), "bf16"),
    Problem("softmax", (1, 300007), "f32"),
    Problem("softmax", (100, 64), "f32"),
    Problem("softmax", (2, 19, 16, 24), "f32"),
    Problem("softmax", (2, 9000, 8), "f32"),
    Problem("softmax_topk", (1, 300007), "f32"),
    *(Problem(op, (2, 40000), element) for element in ELEMENT_BYTES for op in OTHER_OPS),
    Problem("attention", (2, 1024, 128), "f32"),
    Problem("attention", (2, 1024, 128), "bf16", queries=4),
    *(Problem(op, (2, 40000), "f32") for op in (*LOSSES, *SAMPLERS)),
    *(Problem(op, (2, 40000), "bf16", gradient=True) for op in LOSSES),
]

AnyProblem = Union[Problem, attention_suite.Attention]


def list_problems(memory: int, rehearses: bool, stage: str = "benchmark") -> Sequence[AnyProblem]:
    """For a card with `memory` bytes. Those of attention fit 16 GiB."""
    if stage == "attention":
        return attention_suite.REHEARSAL if rehearses else attention_suite.SUITE
    return [problem.shrink_to(memory) for problem in (REHEARSAL if rehearses else SUITE)]
