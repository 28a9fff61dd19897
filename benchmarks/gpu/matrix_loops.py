"""Counts the machine instructions that a loop spends on each matrix instruction (HMMA).

Which way a branch goes cannot be read from the code, so a loop has two counts. Its path is the way
round with the fewest instructions for each HMMA, of those that fetch a later block if any does:
that of a block that needs no mask, no check of its range and no second try. Its whole is every
instruction in it. A loop within it counts once.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from machine_code import Instruction, Kernel, assemble

MATRIX, COPY = "HMMA", "LDGSTS"
# The successors of each instruction, by position.
Graph = dict[int, list[int]]


@dataclass(frozen=True)
class Loop:
    # Both by opcode.
    path: Counter[str]
    whole: Counter[str]

    @property
    def cost(self) -> float:
        """Instructions on the path for each HMMA, itself included."""
        return sum(self.path.values()) / self.path[MATRIX]

    @property
    def whole_cost(self) -> float:
        return sum(self.whole.values()) / self.whole[MATRIX]


def _link(code: Sequence[Instruction]) -> Graph:
    positions = {instruction.address: n for n, instruction in enumerate(code)}
    graph: Graph = {}
    for n, (_, guard, opcode, rest) in enumerate(code):
        if opcode in ("BRX", "JMX"):
            raise ValueError("the targets of an indirect branch are not in the listing")
        # ptxas also leaves a long loop by a call, which never returns.
        target = re.search(r"0x[0-9a-f]+$", rest) if opcode in ("BRA", "CALL") else None
        # An operand before the target is a further condition.
        is_conditional = bool(guard) or "," in rest or rest.startswith((".DIV", ".CONV"))
        goes_on = is_conditional or opcode not in ("BRA", "EXIT", "RET")
        graph[n] = [n + 1] * (goes_on and n + 1 < len(code))
        graph[n] += [positions[int(target[0], 16)]] if target else []
    return graph


def _sort(graph: Graph) -> list[int]:
    """What can be reached, in an order in which only the edges that close a cycle go back."""
    finished, seen, stack = [], {0}, [(0, iter(graph[0]))]
    while stack:
        following = next((n for n in stack[-1][1] if n not in seen), None)
        if following is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, iter(graph[following])))
    return finished[::-1]


def _find_bodies(graph: Graph) -> list[list[int]]:
    """Each loop's instructions in that order, from its head on."""
    rank = {n: place for place, n in enumerate(_sort(graph))}
    sources: Graph = {n: [] for n in rank}
    for n in rank:
        for following in graph[n]:
            sources[following].append(n)
    bodies = []
    for head in rank:
        pending = [n for n in sources[head] if rank[n] >= rank[head]]
        body = {head} if pending else set()
        while pending:
            if (n := pending.pop()) not in body and rank[n] > rank[head]:
                body.add(n)
                pending += sources[n]
        bodies += [sorted(body, key=rank.__getitem__)] if body else []
    return bodies


def _find_path(code: Sequence[Instruction], graph: Graph, body: Sequence[int]) -> list[int]:
    head = body[0]
    # From each instruction to the end of the round, the shortest way for each number of HMMAs,
    # with a copy and without.
    best: dict[int, dict[tuple[int, bool], list[int]]] = {head: {(0, False): []}}
    for n in reversed(body):
        ways: dict[tuple[int, bool], list[int]] = {}
        for step in graph[n]:
            for (later, copies), rest in best.get(step, {}).items():
                key = later + (code[n].opcode == MATRIX), copies or code[n].opcode == COPY
                ways[key] = min(ways.get(key, [n, *rest]), [n, *rest], key=len)
        best[n] = ways
    rounds = [(not copies, len(way) / m, way) for (m, copies), way in best[head].items() if m]
    return min(rounds)[-1]


def find_loops(code: Sequence[Instruction]) -> list[Loop]:
    """The innermost loops that hold an HMMA, the cheapest first."""
    graph = _link(code)
    bodies = [b for b in _find_bodies(graph) if any(code[n].opcode == MATRIX for n in b)]
    loops = [
        Loop(*(Counter(code[n].opcode for n in each) for each in (_find_path(code, graph, b), b)))
        for b in bodies
        if not any(other is not b and other[0] in b for other in bodies)
    ]
    return sorted(loops, key=lambda loop: loop.cost)


def count(ptx: str, chip: str) -> list[tuple[Kernel, list[Loop]]]:
    return [(kernel, find_loops(kernel.instructions)) for kernel in assemble(ptx, chip)]
