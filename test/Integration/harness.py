"""Runs softmax-run on NumPy arrays, for tests that need only Python and NumPy.

Without lit: python -m unittest discover -s test/Integration. The environment may set:

    SOFTMAX_TEST_TOOLS    the folder that holds softmax-run; by default it is found on PATH
    SOFTMAX_TEST_TARGETS  the targets to run on; by default cpu,cuda-sim
    SOFTMAX_TEST_PREFIX   a command to run softmax-run under, such as compute-sanitizer
"""

from __future__ import annotations

import functools
import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

import numpy as np
import reference
from programs import Case, build_function
from reference import Array

TARGETS = os.environ.get("SOFTMAX_TEST_TARGETS", "cpu,cuda-sim").split(",")
FORMS = ["auto", "safe", "online", "blocked", "as-written"]
AVX2, AVX512, NEON = "x86-64-v3", "x86-64-v4", "neoverse-n1"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
COMMAND = [
    *shlex.split(os.environ.get("SOFTMAX_TEST_PREFIX", "")),
    os.path.join(os.environ.get("SOFTMAX_TEST_TOOLS", ""), "softmax-run"),
]
OPT = str(Path(COMMAND[-1]).with_name("softmax-opt"))

# IR text, or a file of it.
Source = Union[str, Path]
# An array, or the text of an --input.
Input = Union[Array, str]


def parse_fields(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+) = ([-\w]+)", text))


@dataclass
class Run:
    outputs: list[Array]
    stats: dict[str, Any]
    stderr: str

    @property
    def schedule(self) -> dict[str, str]:
        """The fields of the first kernel's schedule.

        One that cannot be pinned is absent if it has its default.
        """
        kernel = self.stats["kernels"][0]
        return parse_fields(kernel["attribute"]) | parse_fields(kernel["schedule"])


def _invoke(
    source: Source, inputs: Sequence[Input], options: Sequence[str], folder: Path
) -> subprocess.CompletedProcess[str]:
    if isinstance(source, str):
        (folder / "program.mlir").write_text(source)
        source = folder / "program.mlir"
    command = [*COMMAND, str(source), *options]
    for index, value in enumerate(inputs):
        if not isinstance(value, str):
            np.save(folder / f"input{index}.npy", value)
            value = str(folder / f"input{index}.npy")
        command.append(f"--input={value}")
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run(source: Source, inputs: Sequence[Input], *options: str, results: int = 1) -> Run:
    """Runs a function that has `results` results, and loads them."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"output{index}.npy") for index in range(results)]
        outputs = [f"--output={path}" for path in paths]
        done = _invoke(source, inputs, [*options, "--stats", *outputs], Path(folder))
        if done.returncode != 0:
            raise AssertionError(
                f"softmax-run {shlex.join(options)} gave {done.returncode}:\n"
                f"{done.stdout}{done.stderr}"
            )
        # A prefix command may print lines of its own.
        stats = next(line for line in done.stdout.splitlines() if line.startswith("{"))
        return Run([np.load(path) for path in paths], json.loads(stats), done.stderr)


def refusal(source: Source, inputs: Sequence[Input], *options: str) -> str:
    """The message of a run that must fail cleanly."""
    with tempfile.TemporaryDirectory() as folder:
        done = _invoke(source, inputs, options, Path(folder))
    if done.returncode != 1 or done.stderr.count("error:") != 1 or "internal fault" in done.stderr:
        raise AssertionError(f"expected one error, but got {done.returncode}:\n{done.stderr}")
    return done.stderr


@functools.cache
def processors() -> list[str]:
    """Those whose code this host can run, of AVX2 and AVX-512.

    A named processor has fixed caches too, so its schedules are the same on every host.
    """
    source = build_function([Case([0])])
    with tempfile.TemporaryDirectory() as folder:
        errors = {
            name: _invoke(source, ["1xf32=0"], [f"--cpu={name}"], Path(folder)).stderr
            for name in (AVX2, AVX512)
        }
    return [name for name, error in errors.items() if "cannot run code for" not in error]


def check(cases: Sequence[Case], *options: str) -> Run:
    """Runs all cases as one function, and holds each to the numerical contract."""
    done = run(build_function(cases), [case.x for case in cases], *options, results=len(cases))
    for case, actual in zip(cases, done.outputs):
        drifts = "--form=online" in options
        expected, bound = reference.expect(case.op, case.x, case.axis, case.type, drifts)
        reference.assert_within(actual, expected, bound, f"{case} {shlex.join(options)}")
    return done


def random(shape: Sequence[int], seed: int = 0, scale: float = 3) -> Array:
    return scale * np.random.default_rng(seed).standard_normal(shape)


class _Variants:
    """Becomes one test method for each set of options."""

    def __init__(self, test: Callable[..., None], forms: Sequence[str]) -> None:
        self.test, self.forms = test, forms

    def _bind(self, *options: str) -> Callable[[unittest.TestCase], None]:
        return lambda case: self.test(case, *options)

    def __set_name__(self, owner: type[unittest.TestCase], name: str) -> None:
        delattr(owner, name)
        for target in TARGETS:
            for form in self.forms:
                variant = self._bind(f"--target={target}", f"--form={form}")
                setattr(owner, f"{name}_{target}_{form}".replace("-", "_"), variant)


def in_forms(*forms: str) -> Callable[[Callable[..., None]], _Variants]:
    """Has `test(self, *options)` run on each target in each of `forms`."""
    return lambda test: _Variants(test, forms)


in_every_form = in_forms(*FORMS)
# Where a program is written in the safe form, "as-written" adds nothing.
in_derived_forms = in_forms(*FORMS[:-1])
on_every_target = in_forms("auto")
