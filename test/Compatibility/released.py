# RUN: %python %s %S/Inputs/290591b
"""What the released build wrote still opens, and means the same."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import AVX2, EXAMPLES, parse_fields, random, run
from numpy.testing import assert_array_equal
from reference import assert_near, assert_within, expect

STORED = Path(sys.argv[1])
TARGETS = {"cpu": "--target=cpu", "cuda": "--target=cuda-sim"}


def in_both_formats(name):
    return [STORED / f"{name}.mlir", STORED / f"{name}.mlirbc"]


def transform(path, *passes):
    return subprocess.check_output(["softmax-opt", path, *passes], text=True)


def scores(*shape, seed=0, scale=3):
    return random(shape, seed, scale).astype("f")


class StoredIR(unittest.TestCase):
    def test_nothing_is_lost_in_reading(self):
        texts = sorted(STORED.glob("*.mlir"))
        self.assertEqual(len(texts), 7)
        for text in texts:
            for path in in_both_formats(text.stem):
                self.assertEqual(transform(path).split(), text.read_text().split(), path.name)

    def test_softmax_under_flat_schedules(self):
        for target, option in TARGETS.items():
            for path in in_both_formats(f"softmax-{target}"):
                for x in (scores(2, 40, 9), scores(1, 3, 1001), scores(1, 1, 70001)):
                    assert_within(run(path, [x], option).outputs[0], *expect("softmax", x))

    def test_attention_under_flat_schedules(self):
        k, v = (scores(2, 150, 32, seed=seed, scale=1) for seed in (1, 2))
        for target, option in TARGETS.items():
            for path, queries in zip(in_both_formats(f"attention-{target}"), (1, 50)):
                q = scores(2, queries, 32, scale=1)
                weights, _ = expect("softmax", q.astype(float) @ k.transpose(0, 2, 1) / 4)
                assert_near(run(path, [q, k, v, "f32=0.25"], option).outputs[0], weights @ v)

    def test_top_k_under_flat_schedules(self):
        for path, length in zip(in_both_formats("top-k-cpu"), (100, 9000)):
            x = scores(3, length)
            assert_array_equal(run(path, [x], results=2).outputs[1], np.argsort(-x)[:, :5])

    def test_released_passes_take_stored_stages_on(self):
        upstream = ["--expand-strided-metadata", "--convert-vector-to-llvm", "--convert-scf-to-cf"]
        on_cpu = ["--softmax-lower-kernels", "--convert-softmax-to-cpu", *upstream]
        on_gpu = ["--convert-softmax-to-gpu", *upstream, "--softmax-emit-ptx"]
        for name, passes, call in (("buffers", on_cpu, "ParallelFor"), ("loops", on_gpu, "Launch")):
            for path in in_both_formats(name):
                text = transform(path, *passes, "--convert-softmax-host-to-llvm")
                self.assertIn(f"llvm.call @softmaxRt{call}", text)


class StoredTuning(unittest.TestCase):
    def test_each_entry_still_serves_its_call(self):
        with tempfile.TemporaryDirectory() as folder:
            # As one does who copies the file to another kind of processor.
            path = Path(folder, "tuning.json")
            path.write_text((STORED / "tuning.json").read_text().replace("znver4", AVX2))
            entries = json.loads(path.read_text())["entries"]
            self.assertEqual(sum(bool(entry["schedule"]) for entry in entries), 3)
            for entry in entries:
                name, _, types = entry["call"].removesuffix(")").partition("(")
                inputs = [f"{each}=random" for each in types.split(", ")]
                options = ["--threads=1", f"--tuning-file={path}", "--check"]
                options += [f"--cpu={AVX2}"] if AVX2 in entry["machine"] else [TARGETS["cuda"]]
                done = run(EXAMPLES / f"{name}.mlir", inputs, *options)
                self.assertTrue(done.stats["kernels"][0]["tuned"], entry)
                self.assertLessEqual(parse_fields(entry["schedule"]).items(), done.schedule.items())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
