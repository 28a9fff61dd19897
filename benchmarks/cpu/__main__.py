"""Times softmax-mlir against ONNX Runtime, oneDNN and PyTorch, and checks every result in f64.

Exits with 1 if one of our results is missing or outside the numerical contract. A missed speed
goal is only reported.
"""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import torch

from . import (
    attention,
    chart,
    family,
    first_token,
    loops,
    losses,
    machine,
    memory,
    model,
    peers,
    products,
    robustness,
    sampling,
    softmax,
    traced,
    variants,
    whole_models,
)
from .bench import Bench
from .shapes import SUITE, Shape
from .timing import MIN_ROUNDS

_SECTIONS = {
    "softmax": softmax.run_suite,
    "between": softmax.run_between,
    "drawn": softmax.run_drawn,
    "in-program": softmax.run_in_program,
    "family": family.run,
    "values": robustness.run_values,
    "growth": robustness.run_growth,
    "attention": attention.run,
    "attention-bf16": attention.run_bf16,
    "attention-gradient": attention.run_gradient,
    "masks": attention.run_masks,
    "variants": variants.run,
    "products": products.run,
    "formulas": traced.run_formulas,
    "gradients": traced.run_gradients,
    "losses": losses.run_losses,
    "head": losses.run_head,
    "sampler": sampling.run_sampler,
    "top-k": sampling.run_top_k,
    "generation": sampling.run_generation,
    "memory": memory.run,
    "loops": loops.run,
    "model": model.run,
    "first-token": first_token.run,
    "models": whole_models.run,
}


def _shape(text: str) -> Shape:
    try:
        return Shape.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _parse_options() -> argparse.Namespace:
    cores = machine.count_cores()
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "--sections",
        nargs="+",
        choices=_SECTIONS,
        metavar="NAME",
        help=f"of {', '.join(_SECTIONS)} (default: all, or softmax with --shapes)",
    )
    parser.add_argument(
        "--shapes",
        nargs="+",
        type=_shape,
        metavar="SHAPE",
        help="in place of the softmax suite, as in 64x1024, 64x1024xbf16 or 2x19x256x256:1",
    )
    parser.add_argument(
        "--cases",
        default="",
        metavar="REGEX",
        help="chooses among those of models, as in 'GPT-2, prompt'; all of them take over an hour",
    )
    parser.add_argument(
        "--threads",
        nargs="+",
        type=int,
        default=[1, cores],
        metavar="N",
        help="for softmax, between, drawn, in-program and the five of attention; loops and those "
        f"with a model set none, and the others use 1 (default: 1 and {cores})",
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=2.5,
        help=f"to time each problem for, past {MIN_ROUNDS} rounds (default: %(default)s)",
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        help="draws the sizes that no schedule was tuned on (default: %(default)s)",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path(__file__).parents[2] / "build" / "bench",
        metavar="FOLDER",
        help="(default: build/bench)",
    )
    options = parser.parse_args()
    if not all(1 <= threads <= cores for threads in options.threads):
        parser.error(f"--threads must be from 1 to {cores}, the number of cores")
    options.sections = options.sections or (["softmax"] if options.shapes else list(_SECTIONS))
    return options


def _describe_setting() -> str:
    return f"{machine.describe()}. {peers.versions()}."


def _write(bench: Bench) -> str:
    """Gathers the sections' reports, and gives the summary."""
    setting = f"{_describe_setting()} {bench.describe_run()}"
    parts = ["# CPU benchmark", setting, "## Goals", bench.goals_table()]
    if bench.errors:
        parts += [
            "## Errors against f64, or for a whole model against eager PyTorch",
            bench.errors_table(),
        ]
    if bench.faults:
        parts += ["## Failures", "\n".join(f"- {fault}" for fault in bench.faults)]
    summary = "\n\n".join(parts) + "\n"

    reports = bench.reports
    tables = [f"\n{report.to_markdown()}".replace("\n#", "\n##") for report in reports.values()]
    (bench.folder / "report.md").write_text(summary + "".join(tables), encoding="utf-8")
    data = {
        "setting": setting,
        "goals": list(map(asdict, bench.goals)),
        "failures": bench.faults,
        # JSON has no infinity.
        "errors": {p: {n: min(e, 1e300) for n, e in by.items()} for p, by in bench.errors.items()},
        "results": {name: list(map(asdict, r.results.values())) for name, r in reports.items()},
    }
    (bench.folder / "results.json").write_text(json.dumps(data, indent=1) + "\n")
    return summary


def main() -> int:
    options = _parse_options()
    machine.keep_freed_memory()
    torch.set_grad_enabled(False)
    threads = sorted({*options.threads})
    bench = Bench(
        options.output,
        threads,
        options.shapes or SUITE,
        options.seconds,
        options.seed,
        options.cases,
    )
    summary = ""
    for number, name in enumerate(options.sections, 1):
        bench.say(f"section {number} of {len(options.sections)}: {name}")
        _SECTIONS[name](bench)
        summary = _write(bench)
        if name == "softmax":
            results = list(bench.reports[name].results.values())
            chart.draw(results, _describe_setting(), bench.folder / "chart.svg")
    print(summary)
    bench.say(f"the tables, JSON and chart are in {bench.folder}")
    return 1 if bench.faults else 0


if __name__ == "__main__":
    raise SystemExit(main())
