"""Says what became of each softmax."""

from __future__ import annotations

import collections
import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from torch.fx import Node

from . import nodes
from .regions import Region

_LOG = logging.getLogger("softmax_mlir")


class Finding(NamedTuple):
    subject: str
    lines: str
    outcome: str

    @classmethod
    def left(cls, seed: Node, reason: str) -> Finding:
        name = nodes.name_of(seed) or getattr(seed.target, "__name__", seed.name)
        return cls(name, _list_lines([seed]), f"left to Inductor: {reason}")

    @classmethod
    def compiled(
        cls, title: str, region: Region, members: Iterable[Node], sweeps: Sequence[int], note: str
    ) -> Finding:
        sizes = " x ".join(str(nodes.hint(size)) for size in region.sizes)
        most = max(sweeps)
        outcome = f"compiled, {most} sweep{'s' * (most != 1)}{'; ' * bool(note)}{note}"
        return cls(f"{title} on {sizes}", _list_lines(members), outcome)


def _list_lines(members: Iterable[Node]) -> str:
    lines: dict[str, set[int]] = collections.defaultdict(set)
    for file, line in map(nodes.line_of, members):
        lines[file].add(line)
    return ", ".join(f"{file}:{','.join(map(str, sorted(own)))}" for file, own in lines.items())


def log(findings: Iterable[Finding]) -> None:
    """A model's layers share a line."""
    for (subject, lines, outcome), times in collections.Counter(findings).items():
        _LOG.info("%s: %s%s: %s", lines, subject, f", {times} times" * (times > 1), outcome)
