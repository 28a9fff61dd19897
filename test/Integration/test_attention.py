# RUN: %python %s
"""A sweep between two products: tiles of queries, lanes along the depth, and skipped blocks."""

import os
import subprocess
import unittest

import numpy as np
from harness import (
    COMMAND,
    EXAMPLES,
    TARGETS,
    in_derived_forms,
    in_forms,
    on_every_target,
    random,
    run,
)
from reference import assert_near, round_to

PLAIN = (EXAMPLES / "attention.mlir").read_text()
WINDOWED = (EXAMPLES / "causal_attention.mlir").read_text()
SCALE = 0.125


def operands(heads, queries, keys, depth, width=None, groups=None, type="f32"):
    groups, width = groups or heads, width or depth
    shapes = [(heads, queries, depth), (groups, keys, depth), (groups, keys, width)]
    return [round_to(random(shape, seed, scale=1), type) for seed, shape in enumerate(shapes)]


def attention(q, k, v, window=None):
    k, v = (np.repeat(x.astype(float), len(q) // len(x), 0) for x in (k, v))
    scores = SCALE * q.astype(float) @ k.transpose(0, 2, 1)
    if window is not None:
        age = np.arange(q.shape[1])[:, None] - np.arange(k.shape[1])
        scores = np.where((age >= 0) & (age < window), scores, -np.inf)
    with np.errstate(invalid="ignore"):
        weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ v


class Attention(unittest.TestCase):
    def check(self, qkv, *options, window=None):
        source, last = (PLAIN, f"f32={SCALE}") if window is None else (WINDOWED, f"index={window}")
        done = run(source, [*qkv, last], *options)
        assert_near(done.outputs[0], attention(*qkv, window), f"{[x.shape for x in qkv]} {options}")
        return done

    @in_derived_forms
    def test_every_form(self, *options):
        self.check(operands(4, 9, 70, 16, groups=2), *options)

    @on_every_target
    def test_ragged_sizes(self, *options):
        for sizes in ((1, 37, 205, 33, 7), (2, 3, 1, 80, 96), (1, 5, 97, 256), (1, 2, 30, 600)):
            done = self.check(operands(*sizes), *options)
            self.assertEqual([kernel["sweeps"] for kernel in done.stats["kernels"]], [1])

    def test_tiles_along_the_keys_take_over_from_two_queries(self):
        for queries, across in ((1, "4"), (2, "-1"), (12, "-1"), (13, "-1"), (300, "-1")):
            self.assertEqual(self.check(operands(2, queries, 200, 32)).schedule["across"], across)

    def test_tiles_across_the_queries_can_be_pinned(self):
        for queries in (5, 300):
            done = self.check(operands(2, queries, 200, 32), "--schedule=across=1", window=70)
            self.assertEqual(done.schedule["across"], "1")

    @on_every_target
    def test_one_query_splits_its_keys(self, *options):
        done = self.check(operands(1, 1, 4099, 128), *options, "--threads=4")
        self.assertGreater(int(done.schedule["splits"]), 1)

    @on_every_target
    def test_schedules_for_unknown_sizes(self, *options):
        command = [COMMAND[-1], "-", "--emit=schedule", options[0]]
        source = subprocess.check_output(command, input=PLAIN, text=True)
        self.assertRegex(source, r"max_rows[^#]*across = 4[^#]*#softmax.plan<[^#]*depth")
        for sizes in ((2, 1, 300, 64), (2, 130, 50, 32), (1, 2, 9, 300)):
            qkv = operands(*sizes)
            done = run(source, [*qkv, f"f32={SCALE}"], *options)
            assert_near(done.outputs[0], attention(*qkv))

    @on_every_target
    def test_block_sizes(self, *options):
        for size in (1, 7, 100, 5000):
            self.check(operands(1, 6, 150, 32), *options, f"--block-size={size}")

    @on_every_target
    def test_sliding_windows(self, *options):
        # The leading blocks of late queries are hidden, and a window of 0 hides everything.
        for window in (0, 1, 50, 1 << 62):
            self.check(operands(1, 210, 210, 32), *options, window=window)

    def test_hidden_blocks_are_not_read(self):
        q, k, v = operands(1, 16, 4000, 32)
        expected = attention(q, k, v, window=16)
        v[:, 2000:] = np.nan
        for target in TARGETS:
            for across in ("1", "4") if target == "cpu" else ("4",):
                options = [f"--target={target}", f"--schedule=across={across}"]
                assert_near(run(WINDOWED, [q, k, v, "index=16"], *options).outputs[0], expected)

    @in_forms("auto", "online")
    def test_a_mask_hides_values_on_every_schedule(self, *options):
        q, k, v = operands(2, 21, 130, 16)
        expected = attention(q, k, v, window=5)
        # No query sees a key from 21 on. Key 9 is seen by the queries from 9 to 13 alone.
        k[:, 21:], v[:, 21::2], v[:, 22::2] = np.nan, np.nan, -np.inf
        v[0, 9, 3], v[1, 9, 15] = np.nan, np.inf
        expected[0, 9:14, 3], expected[1, 9:14, 15] = np.nan, np.inf
        for fields in (
            "across=1",
            "across=4",
            "across=4,splits=2,bundle=1",
            "across=-1",
            "across=0",
        ):
            done = run(WINDOWED, [q, k, v, "index=5"], *options, f"--schedule={fields}")
            assert_near(done.outputs[0], expected, fields)

    @on_every_target
    def test_sixteen_bit_types(self, *options):
        for type in ("f16", "bf16"):
            for queries in (1, 20):
                qkv = operands(2, queries, 130, 64, type=type)
                source = PLAIN.replace("f32", type)
                (actual,) = run(source, [*qkv, f"{type}={SCALE}"], *options).outputs
                # No product of q and k is rounded on its way into their sum.
                assert_near(actual, attention(*qkv), element=type)

    @unittest.skipUnless("cuda-sim" in TARGETS, "needs the simulator's count of bytes")
    def test_decoding_reads_keys_and_values_once(self):
        for heads, queries, groups in ((2, 1, 2), (4, 1, 1), (1, 3, 1), (4, 2, 2), (8, 1, 1)):
            qkv = operands(heads, queries, 8192, 128, groups=groups)
            stats = self.check(qkv, "--target=cuda-sim").stats
            traffic = stats["global_bytes_read"] + stats["global_bytes_written"]
            # The slices' partial results are the rest, and each query has its own.
            allowance = 1 + 0.02 * heads * queries / groups
            self.assertLess(traffic, allowance * (qkv[1].nbytes + qkv[2].nbytes))

    @unittest.skipUnless("cuda-sim" in TARGETS, "counts the simulator's traffic")
    def test_a_gpu_reads_no_keys_that_a_mask_hides(self):
        source = (EXAMPLES.parent / "test/Lowering/products.mlir").read_text()
        qkv = [each[0] for each in operands(1, 200, 200, 64, type="bf16")]
        # Tensor cores hide a block at a time, and the lanes a few keys.
        for pins in ("warps=1,block=16", "bundle=4"):
            read = {}
            for live in (200, 4):
                seen = np.tile(np.arange(200) < live, (200, 1))
                done = run(
                    source, [*qkv, seen], "--target=cuda-sim", "--check", f"--schedule={pins}"
                )
                read[live] = done.stats["global_bytes_read"]
            self.assertLess(read[4], read[200] / 3)

    @on_every_target
    def test_bundles_divide_the_rows_that_share_keys(self, *options):
        cases = [(6, 1, 2, 3), (4, 3, 2, 6), (11, 1, 1, 1), (12, 1, 1, 6), (3, 1, 3, 1)]
        for heads, queries, groups, bundle in cases:
            qkv = operands(heads, queries, 700, 40, 24, groups=groups)
            done = self.check(qkv, *options, "--schedule=across=4")
            self.assertEqual(done.schedule["bundle"], str(bundle))
        done = self.check(operands(2, 3, 100, 32), *options, "--schedule=bundle=2", window=2)
        self.assertEqual(done.schedule["bundle"], "1")
        self.check(operands(2, 3, 100, 32), *options, window=2)

    def test_memory_does_not_grow_with_queries_times_keys(self):
        def peak_bytes(length):
            inputs = [f"--input=1x{length}x64xf32=1"] * 3
            command = [
                *COMMAND,
                str(EXAMPLES / "causal_attention.mlir"),
                *inputs,
                "--input=index=64",
            ]
            with subprocess.Popen([*command, "--stats"], stdout=subprocess.DEVNULL) as process:
                _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss << 10

        length = 32768
        operand_bytes = 4 * length * 64 * 4
        self.assertLess(peak_bytes(length) - peak_bytes(1024) - operand_bytes, 64 << 20)


if __name__ == "__main__":
    unittest.main()
