# RUN: %python %s
"""Any pinned fields give the right result or one clear error.

SOFTMAX_TEST_SEEDS=100:200 runs other seeds.
"""

import os
import unittest

import numpy as np
from drawn_calls import draw_size
from gpu import DEVICES, SIMULATED, SM_80, SM_90, Device, add_tests
from harness import EXAMPLES, TARGETS, Case, check, random, refusal, run
from programs import build_function

SEEDS = range(*map(int, os.environ.get("SOFTMAX_TEST_SEEDS", "0:30").split(":")))
CHOICES = {
    "residency": ["registers", "scratch", "streaming"],
    "workers": [1, 2, 8, 32, 32, 64, 256, 1024, 48],
    "rows": [1, 1, 2, 16, 128],
    "cluster": [1, 2, 8, 16],
    "splits": [1, 2, 5, 100],
    "block": [1, 3, 8, 24, 64, 200, 4096],
    "across": [-1, 0, 1],
    "width": [1, 2, 4, 8, 16],
    "unroll": [2],
    "alignment": ["none", "whole", "peeled"],
    "nontemporal": ["true"],
    "overlap": ["true"],
}
CPU = Device("cpu", ("--target=cpu", "--threads=3"))
CPU_CHOICES = {name: CHOICES[name] for name in CHOICES.keys() - {"workers", "rows", "cluster"}}
CPU_CHOICES |= {"width": [1, 4, 6, 8, 64], "trailing": ["true", "false"], "splits": [1, 2, 5]}
TESTED = DEVICES + [CPU] * ("cpu" in TARGETS)
# A refusal names a field, or what the schedule lacks.
CLEAR = r"'(\w+)' (must|=|times|is)|schedule|shared memory"


def draw_call(rng, options):
    rows, length = draw_size(rng, 40), draw_size(rng, 6000)
    if rng.random() < 0.25:
        name, results = [("softmax_topk", 2), ("cross_entropy", 1)][rng.integers(2)]
        inputs = [f"{rows}x{length + 5}xf32=random", f"{rows}xi64=3"][: 3 - results]
        source, options = EXAMPLES / f"{name}.mlir", [*options, "--check"]
        return lambda: run(source, inputs, *options, results=0), (source, inputs, *options)
    op = str(rng.choice(["softmax", "softmax", "log_softmax", "logsumexp"]))
    axis = int(rng.random() < 0.7)
    shape = [rows, length] if axis else [length, rows]
    case = Case(random(shape), op, str(rng.choice(["f32", "bf16", "f64"])), axis)
    return lambda: check([case], *options), (build_function([case]), [case.x], *options)


class Pins(unittest.TestCase):
    def random_pins(self, device):
        accepted, choices = 0, CPU_CHOICES if device == CPU else CHOICES
        for seed in SEEDS:
            rng = np.random.default_rng([seed, TESTED.index(device)])
            names = rng.choice(sorted(choices), rng.integers(1, 5), replace=False)
            fields = ", ".join(f"{name} = {rng.choice(choices[name])}" for name in names)
            form = rng.choice(["auto", "auto", "safe", "online"])
            options = [*device.options, f"--schedule={fields}", f"--form={form}"]
            attempt, arguments = draw_call(rng, options)
            with self.subTest(seed=seed, fields=fields):
                try:
                    attempt()
                    accepted += 1
                except AssertionError as failure:
                    if " gave 1:" not in str(failure):
                        raise
                    message = refusal(*arguments)
                    self.assertRegex(message, CLEAR)
                    self.assertNotRegex(message, "CUDA_ERROR|bound")
        self.assertGreater(accepted, len(SEEDS) // 3)

    @unittest.skipUnless(SIMULATED, "the limits are those of simulated chips")
    def test_messages(self):
        source = build_function([Case(np.zeros((1, 1)))])
        for device, fields, message in (
            (SM_80, "cluster = 2", "'cluster' = 2, but sm_80 allows at most 1"),
            (SM_90, "cluster = 2, rows = 2", "a cluster needs 'rows' = 1"),
            (SM_90, "workers = 512, rows = 4", "at most 1024 workers"),
            (SM_90, "residency = registers, workers = 32, cluster = 1", "at most 256 values"),
            (SM_90, "residency = registers, splits = 2", "a split row must be streaming"),
            (SM_90, "workers = 256, occupancy = 9", "must be at most 2048"),
            (SM_80, "residency = scratch", "bytes of shared memory"),
            (SM_80, "residency = scratch, width = 32", "bytes of shared memory"),
        ):
            options = [*device.options, f"--schedule={fields}"]
            self.assertIn(message, refusal(source, ["2x50257xf32=0"], *options))


for device in TESTED:
    add_tests(Pins, Pins.random_pins, device)

if __name__ == "__main__":
    unittest.main()
