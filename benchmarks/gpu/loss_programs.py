"""The programs of the Python package's losses and of its sampler, for any version of Python."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, NamedTuple

TEMPERATURE, SMOOTHING, Z_LOSS, SOFTCAP, IGNORED = 0.7, 0.1, 1e-4, 30.0, -100


class Loss(NamedTuple):
    """Its arguments are the logits, labels or other logits, and then these numbers."""

    numbers: tuple[float, ...]
    takes_labels: bool = True
    results: int = 1


LOSSES = {
    "token_logprobs": Loss((IGNORED, TEMPERATURE), results=2),
    "kl_div": Loss((TEMPERATURE,), takes_labels=False),
    "smoothed_loss": Loss((IGNORED, SMOOTHING, Z_LOSS)),
    "capped_loss": Loss((IGNORED, SOFTCAP)),
}
# The uniform number, the temperature, top-k, top-p and min-p.
SAMPLERS = {
    "sample_top_p": (0.37, 1.0, 0.0, 0.95, 0.0),
    "sample_top_k": (0.37, 1.0, 50.0, 1.0, 0.0),
}


def _import_programs(name: str = "_loss_programs") -> Any:
    """Without the package's `__init__`, whose extension is built for one version."""
    package = ModuleSpec("softmax_programs", None, is_package=True)
    package.submodule_search_locations = [
        str(Path(__file__).resolve().parents[2] / "python/softmax_mlir")
    ]
    sys.modules.setdefault(package.name, module_from_spec(package))
    return importlib.import_module(f"{package.name}.{name}")


def build(op: str, element: str) -> str:
    """The results are in f32, as under autocast."""
    p = _import_programs()
    rows, each_row = p.Rows(element, 2, 1), p.Reduction("none", "f32")
    if op == "token_logprobs":
        return str(p.token_logprobs(rows, "f32", "i64", p.Score(temperature=True)))
    if op == "kl_div":
        return str(p.kl_div(rows, element, p.Score(temperature=True), each_row))
    options = {
        "smoothed_loss": p.CrossEntropy("i64", smooths=True, has_z_loss=True),
        "capped_loss": p.CrossEntropy("i64", p.Score(softcap=True)),
    }
    return str(p.cross_entropy(rows, options[op], each_row))


def build_sampler(element: str) -> str:
    p = _import_programs("_sample_program")
    return str(p.sample(p.Rows(element, 2, 1), *[None] * 5))
