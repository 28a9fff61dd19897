"""The problems' shapes, and data for them."""

from __future__ import annotations

import math
import random
import re
from dataclasses import dataclass

import torch

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Shape:
    sizes: tuple[int, ...]
    element: str
    axis: int

    @staticmethod
    def parse(text: str) -> Shape:
        """Reads 64x1024, 64x1024xbf16, or 2x19x256x256:1 for an axis other than the last."""
        match = re.fullmatch(r"([1-9]\d*(?:x[1-9]\d*)*)(?:x(f32|bf16))?(?::(\d))?", text)
        if not match:
            raise ValueError(f"'{text}' is not like 64x1024, 64x1024xbf16 or 2x19x256x256:1")
        sizes = tuple(map(int, match[1].split("x")))
        axis = int(match[3] or len(sizes) - 1)
        if axis >= len(sizes):
            raise ValueError(f"'{text}' has no axis {axis}")
        return Shape(sizes, match[2] or "f32", axis)

    def __str__(self) -> str:
        name = self.element + " " + "\N{MULTIPLICATION SIGN}".join(map(str, self.sizes))
        return name if self.is_last_axis else f"{name}, axis {self.axis}"

    @property
    def is_last_axis(self) -> bool:
        return self.axis == len(self.sizes) - 1

    @property
    def elements(self) -> int:
        return math.prod(self.sizes)

    @property
    def length(self) -> int:
        return self.sizes[self.axis]

    @property
    def rows(self) -> int:
        return self.elements // self.length

    @property
    def bytes(self) -> int:
        return self.elements * DTYPES[self.element].itemsize

    def logits(self) -> torch.Tensor:
        """3·N(0, 1), the same in every run."""
        generator = torch.Generator().manual_seed(0)
        return torch.randn(self.sizes, generator=generator).mul_(3).to(DTYPES[self.element])


def parse_shapes(text: str) -> list[Shape]:
    return [Shape.parse(word) for word in text.split()]


SUITE = parse_shapes(
    """4096x8 4096x32 2048x128 256x1000 64x1024 12288x1024 4096x4096 1x128256 64x128256 512x50257
    1x16777216 2x19x256x256:1 4096x4096xbf16 64x128256xbf16"""
)
# These show whether the suite's results hold for other shapes.
BETWEEN = parse_shapes(
    """3000x13 1500x77 200000x64 700x385 60000x197 97x9001 1x50257 3x700001 1x2000000
    8x150x33x33:1 64x1000x4:1 1x1000000x4:1 1x200000x24:1"""
)
VOCABULARY = Shape.parse("64x128256")


def draw_shapes(seed: int, count: int = 30) -> list[Shape]:
    """Of 32 Ki to 16 Mi elements. A fifth are bf16, and a fifth have another axis than the last."""
    draw = random.Random(seed)

    def between(least: float, most: float) -> int:
        return round(math.exp(draw.uniform(math.log(least), math.log(most))))

    def draw_shape(number: int) -> Shape:
        elements, inner = between(1 << 15, 1 << 24), [between(2, 4096)] * (number % 5 == 3)
        length = between(4, min(elements / math.prod(inner), 1 << 20))
        rows = max(elements // length // math.prod(inner), 1)
        return Shape((rows, length, *inner), "bf16" if number % 5 == 4 else "f32", 1)

    return list(map(draw_shape, range(count)))
