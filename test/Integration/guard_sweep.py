# RUN: %python %s
"""Seeded random calls, with every buffer and all scratch against each guard page in turn.

softmax-run fails on an access outside a buffer, on a write between a result's elements, and with
--check on a wrong value. SOFTMAX_TEST_SEEDS=1000:5000 runs other seeds.
"""

import os
import re
import subprocess
import tempfile
import unittest
from collections import Counter

from drawn_calls import draw_call
from drawn_kernels import KINDS
from harness import AVX2, AVX512, COMMAND, EXAMPLES, NEON, TARGETS, parse_fields, processors, run

SEEDS = range(*map(int, os.environ.get("SOFTMAX_TEST_SEEDS", "0:120").split(":")))
# Pinned fields may be refused, by a message that names a field or what the schedule lacks.
REFUSAL = r"gave 1:\n.*('(\w+)' (must|=|times|is)|schedule|shared memory)"

# What the lowering does for certain fields together, and what a call brings.
FEATURES = {
    "an odd width": lambda s, call: int(s["width"]) & (int(s["width"]) - 1),
    "a panel": lambda s, call: (
        "simd" in s and "capacity" in s and s["across"] == "0" and "x1," in call.places["arg1"]
    ),
    "a fold with a short last tile": lambda s, call: call.kernel.extents["j"]
    % int(s.get("fold", 1)),
    "a split row in scratch": lambda s, call: s["splits"] != "1" and s["residency"] == "scratch",
    "slices across rows": lambda s, call: s["splits"] != "1"
    and s["across"] != "-1"
    and "depth" not in s,
    "tiles of queries": lambda s, call: "depth" in s
    and s["across"] == "1"
    and call.kind == "attention",
    "tiles along the keys": lambda s, call: "depth" in s and s["across"] == "-1",
    "a product alone": lambda s, call: "depth" in s and call.kind == "matrix_product",
    "lanes along the depth": lambda s, call: "depth" in s and s["across"] == "4",
    "attention on tensor cores": lambda s, call: "warps" in s and call.kind == "attention",
    "a product on tensor cores": lambda s, call: "warps" in s and call.kind == "matrix_product",
    "slices on tensor cores": lambda s, call: "warps" in s and s["splits"] != "1",
    "shifted loads": lambda s, call: (
        s["alignment"] == "peeled" and "unaligned" in s and int(s["workers"]) >= 32
    ),
    "whole lines": lambda s, call: s.get("nontemporal") == "true" and s["alignment"] == "none",
    "in place": lambda s, call: "result1" not in call.places,
    "ahead of time": lambda s, call: call.is_ahead_of_time,
}
CHOICES = [f"residency = {word}" for word in ("streaming", "registers", "scratch")]
CHOICES += [f"alignment = {word}" for word in ("none", "whole", "peeled")]


def list_fields():
    """From the plan's definition, so that the sweep must reach a new field too."""
    definition = (EXAMPLES.parent / "include/softmax/Dialect/PlanFields.h").read_text()
    return re.findall(r'visit\("(\w+)", s\.', definition)


def list_set_fields(text):
    """Those that some plan in this IR gives another value than their default."""
    return re.findall(r"(\w+)(?: = -?\w+)?[,>]", " ".join(re.findall(r"#softmax\.plan.*", text)))


def with_every_schedule(call, options, seed):
    """The kernel as it is compiled ahead of time; on a CPU, for the vectors of any processor."""
    if "--target=cpu" in options:
        options = [*options, f"--cpu={(AVX2, AVX512, NEON)[seed % 3]}"]
    own = [option for option in call.options if not option.startswith("--place")]
    command = [COMMAND[-1], "-", "--emit=schedule", *options, *own]
    return subprocess.check_output(command, input=str(call.kernel), text=True)


class GuardSweep(unittest.TestCase):
    def setUp(self):
        # The second call of a pair finds its reference there, and often its code.
        cache = tempfile.TemporaryDirectory()
        self.addCleanup(cache.cleanup)
        self.cache = f"--cache-dir={cache.name}"
        self.reached = Counter()

    def note(self, call, done):
        self.reached[call.kind] += 1
        self.reached.update(list(parse_fields(done.stats["kernels"][0]["attribute"])))
        self.reached["occupancy"] += "occupancy" in done.schedule
        form = done.stats["kernels"][0]["plan"]["form"]
        self.reached.update(name for name, is_set in form.items() if is_set)
        self.reached.update(
            each for each in CHOICES if each in done.stats["kernels"][0]["schedule"]
        )
        self.reached.update(name for name, has in FEATURES.items() if has(done.schedule, call))
        if call.kind == "attention_gradient":
            found = ("warps" in each["schedule"] for each in done.stats["kernels"][1:])
            self.reached["a gradient on tensor cores"] += any(found)

    def attempt(self, seed, options, guards):
        call = draw_call(seed, is_gpu="--target=cpu" not in options)
        source = str(call.kernel)
        if call.is_ahead_of_time:
            source = with_every_schedule(call, options, seed)
            self.reached.update(list_set_fields(source))
        options = [*options, *call.options, *[f"--schedule={call.pins}"] * bool(call.pins)]
        for guard in guards:
            try:
                placed = [*options, *call.against(guard), "--check", self.cache]
                self.note(call, run(source, call.inputs, *placed, results=0))
            except AssertionError as failure:
                is_pinned = call.pins or any("--block-size" in each for each in options)
                if not (is_pinned and re.search(REFUSAL, str(failure))):
                    raise AssertionError(f"{failure}{call.inputs}\n{source}") from None
                self.reached["refused"] += 1

    def test_random_calls(self):
        machines = [("--target=cpu", f"--cpu={name}") for name in processors()]
        machines = machines * ("cpu" in TARGETS)
        machines += [(f"--target={target}",) for target in TARGETS if target != "cpu"]
        for seed in SEEDS:
            for options in machines:
                # The simulator checks both ends of an allocation at once.
                guards = ["first", "last"] if "--target=cpu" in options else ["first"]
                with self.subTest(seed=seed, options=options):
                    self.attempt(seed, options, guards)
        print(dict(self.reached))
        if len(SEEDS) >= 100 and {"cpu", "cuda-sim"} <= set(TARGETS):
            wanted = [*KINDS, *list_fields(), *CHOICES, *FEATURES, "a gradient on tensor cores"]
            self.assertEqual([name for name in wanted if not self.reached[name]], [])
            self.assertLess(self.reached["refused"], len(SEEDS) * len(machines) // 3)


if __name__ == "__main__":
    unittest.main()
