"""The README's chart: each library's speed as a multiple of the fastest peer's."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from report import Result

from . import ours, peers
from .bench import times
from .softmax import speedup

# From Okabe and Ito's palette, which survives colour blindness.
_OUR_COLOUR = "#d55e00"
_PEER_COLOURS = ("#0072b2", "#56b4e9", "#999999")
_OUR_HEIGHT, _PEER_HEIGHT = 0.32, 0.16


def _draw_panel(axes: Axes, results: Sequence[Result]) -> None:
    rows = range(len(results))
    speedups = [speedup(result) for result in results]
    tops = [row - 0.4 for row in rows]
    bars = axes.barh(tops, speedups, _OUR_HEIGHT, align="edge", color=_OUR_COLOUR, label=ours.NAME)
    axes.bar_label(bars, list(map(times, speedups)), padding=3, fontweight="bold")

    fastest = [min(r.seconds[name] for name in peers.SOFTMAX if name in r.seconds) for r in results]
    for place, (name, colour) in enumerate(zip(peers.SOFTMAX, _PEER_COLOURS)):
        shares = [t / r.seconds[name] if name in r.seconds else 0 for t, r in zip(fastest, results)]
        starts = [top + _OUR_HEIGHT + place * _PEER_HEIGHT for top in tops]
        axes.barh(starts, shares, _PEER_HEIGHT, align="edge", color=colour, label=name)

    axes.axvline(1, color="#444444", linewidth=0.6, linestyle=":")
    axes.set_yticks(rows, [result.name for result in results])
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.margins(x=0.14)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)


def draw(results: Sequence[Result], caption: str, path: Path) -> None:
    """There is a panel for each group of results."""
    groups = list(dict.fromkeys(result.group for result in results))
    height = 1.6 + 0.36 * len(results) / len(groups)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure = Figure((max(9, 3.5 * len(groups)), height), layout="constrained")
        panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
        for axes, group in zip(panels, groups):
            _draw_panel(axes, [result for result in results if result.group == group])
            axes.set_title(group, fontweight="bold")
            axes.set_xlabel("softmax's speed, where the fastest peer's is 1")
        handles, labels = panels[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside upper center", ncols=4, frameon=False)
        note = "A peer with no bar lacks that type on this CPU."
        figure.supxlabel(f"{caption}\n{note}", fontsize=8, color="#444444")
        figure.savefig(path, metadata={"Date": None, "Creator": None})
