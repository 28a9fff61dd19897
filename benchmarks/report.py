"""A benchmark's results as a Markdown table, JSON and an SVG chart.

Every change rewrites the files whole, so a run that is cut off leaves what it had measured.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from html import escape
from pathlib import Path


@dataclass
class Result:
    """All contestants on one problem."""

    group: str
    name: str
    elements: int
    # What must be moved at the least: each input read once and each output written once.
    bytes: int
    seconds: dict[str, float] = field(default_factory=dict)
    # Why a contestant has no time.
    failures: dict[str, str] = field(default_factory=dict)
    note: str = ""


@dataclass(frozen=True)
class Metric:
    unit: str
    of: Callable[[Result, float], float]
    format: str
    applies: Callable[[Result], bool] = lambda _: True


BANDWIDTH = Metric("GB/s", lambda r, seconds: r.bytes / seconds / 1e9, ".0f", lambda r: r.bytes > 0)
# For a result that has no bytes, and whose elements are floating-point operations.
TERAFLOPS = Metric("TFLOP/s", lambda r, s: r.elements / s / 1e12, ".1f", lambda r: r.bytes == 0)
MICROSECONDS = Metric("µs", lambda _, seconds: seconds * 1e6, ".2f")
PER_ELEMENT = Metric("ns an element", lambda result, s: s * 1e9 / result.elements, ".2f")

# Okabe and Ito's palette and then Tol's, which survive colour blindness.
_COLOURS = ["#d55e00", "#999999", "#0072b2", "#56b4e9", "#009e73", "#cc79a7", "#e69f00"]
_COLOURS += ["#332288", "#88ccee", "#117733", "#999933", "#882255", "#44aa99"]


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Markdown, with columns that line up in a terminal too."""
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in r] for r in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


class Report:
    """Keeps report.md, results.json and chart.svg in `folder` up to date."""

    def __init__(
        self, folder: Path, title: str, contestants: Sequence[str], metrics: Sequence[Metric]
    ) -> None:
        """A group has a table for each metric that applies to it."""
        self.folder, self.title = folder, title
        self.contestants, self.metrics = contestants, metrics
        self.sections: dict[str, str] = {}
        self.results: dict[tuple[str, str], Result] = {}
        folder.mkdir(parents=True, exist_ok=True)

    def resume(self) -> None:
        """Takes over what an earlier report with this title left in the folder."""
        path = self.folder / "results.json"
        earlier = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        if earlier.get("title") == self.title:
            self.sections = earlier["sections"]
            self.results = {(r["group"], r["name"]): Result(**r) for r in earlier["results"]}

    def add(self, result: Result) -> None:
        """Replaces any result of the same group and name."""
        self.results[result.group, result.name] = result
        self._write()

    def remove(self, groups: Container[str]) -> None:
        self.results = {key: each for key, each in self.results.items() if each.group not in groups}
        self._write()

    def set_section(self, heading: str, markdown: str) -> None:
        """Sections precede the tables, in the order in which they were first set."""
        self.sections[heading] = markdown
        self._write()

    def to_markdown(self) -> str:
        parts = [f"# {self.title}"]
        parts += [f"## {heading}\n\n{text}" for heading, text in self.sections.items()]
        for group, results in self._groups().items():
            for metric in self._list_metrics(results):
                parts.append(f"## {group}, in {metric.unit}\n\n{self._table(results, metric)}")
        failures = [
            (result.group, result.name, contestant, reason)
            for result in self.results.values()
            for contestant, reason in result.failures.items()
        ]
        if failures:
            header = ["group", "problem", "contestant", "cause"]
            parts.append(f"## Not timed\n\n{format_table(header, failures)}")
        return "\n\n".join(parts) + "\n"

    def to_svg(self) -> str:
        """Bars of speed, as a share of the fastest contestant's on the same problem."""
        left, span, bar = 250, 420, 11
        shapes = []

        def write(x: float, y: float, text: str, style: str = "") -> None:
            shapes.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>')

        def draw(x: float, y: float, width: float, contestant: str) -> None:
            colour = _COLOURS[self.contestants.index(contestant) % len(_COLOURS)]
            size = f'width="{width:.1f}" height="{bar - 1}"'
            shapes.append(f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{colour}"/>')

        write(10, 22, self.title, 'font-size="16" font-weight="bold"')
        write(10, 40, "Longer is faster.")
        y = 50
        for group, results in self._groups().items():
            metric = self._list_metrics(results)[0]
            write(10, y + 18, f"{group}, in {metric.unit}", 'font-size="13" font-weight="bold"')
            y += 26
            for result in results:
                timed = [name for name in self.contestants if name in result.seconds]
                write(left - 8, y + bar - 2, result.name, 'text-anchor="end"')
                for name in timed:
                    width = span * min(result.seconds.values()) / result.seconds[name]
                    draw(left, y, width, name)
                    label = f"{self._format(result, name, metric)} {name}"
                    write(left + width + 4, y + bar - 2, label, 'font-size="9"')
                    y += bar
                y += 8 if timed else 8 + bar
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + span + 130}" height="{y}" '
            'font-family="sans-serif" font-size="11">\n'
            '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>\n"
        )

    def _groups(self) -> dict[str, list[Result]]:
        groups: dict[str, list[Result]] = {}
        for result in self.results.values():
            groups.setdefault(result.group, []).append(result)
        return groups

    def _list_metrics(self, results: Sequence[Result]) -> list[Metric]:
        return [metric for metric in self.metrics if all(map(metric.applies, results))]

    @staticmethod
    def _format(result: Result, contestant: str, metric: Metric) -> str:
        if contestant in result.seconds:
            return format(metric.of(result, result.seconds[contestant]), metric.format)
        return "none" if contestant in result.failures else ""

    def _table(self, results: Sequence[Result], metric: Metric) -> str:
        entered = {name for result in results for name in (*result.seconds, *result.failures)}
        names = [name for name in self.contestants if name in entered]
        rows = [[r.name, *(self._format(r, name, metric) for name in names)] for r in results]
        header = ["problem", *names]
        if metric is self._list_metrics(results)[0] and any(result.note for result in results):
            header.append("note")
            rows = [[*row, result.note] for row, result in zip(rows, results)]
        return format_table(header, rows)

    def _write(self) -> None:
        results = [asdict(result) for result in self.results.values()]
        data = {"title": self.title, "sections": self.sections, "results": results}
        for name, text in (
            ("report.md", self.to_markdown()),
            ("results.json", json.dumps(data, indent=1) + "\n"),
            ("chart.svg", self.to_svg()),
        ):
            draft = self.folder / f".{name}"
            draft.write_text(text, encoding="utf-8")
            draft.replace(self.folder / name)
