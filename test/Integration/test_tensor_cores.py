# RUN: %python %s
"""Products of f16 and bf16 on a GPU: their values, their traffic, and which schedule runs."""

import re
import subprocess
import unittest

import numpy as np
from gpu import DEVICES, SIMULATED, SM_90, add_tests, emit
from harness import COMMAND, OPT, parse_fields, random, run
from reference import assert_near, assert_within, last_place, round_to
from test_attention import PLAIN, SCALE, WINDOWED, attention, operands
from test_stages import STAGES

EPSILON = {"f16": 2.0**-10, "bf16": 2.0**-7}
needs_counters = unittest.skipUnless(SIMULATED, "needs the simulator's counters")


def narrow(source, type, rounds=False):
    """The example on operands of `type`. Its result stays f32, or rounding could hide a fault."""
    wide = "tensor<?x?x?xf32>"
    source = re.sub(r"(%[QKV]\b[^:]*: )" + re.escape(wide), rf"\1tensor<?x?x?x{type}>", source)
    source = re.sub(r"%([qkv]) = %", r"%\1.in = %", source)
    widened = "".join(f"%{x} = arith.extf %{x}.in : {type} to f32\n" for x in "qkv")
    rounded = f"""%low = arith.truncf %p : f32 to {type}
                  %rounded = arith.extf %low : {type} to f32
                  %pv = arith.mulf %rounded,"""
    source = source.replace("%pv = arith.mulf %p,", rounded) if rounds else source
    return source.replace("%qk =", widened + "%qk =")


LINALG = """
!half = tensor<2x100x64xf16>
!scores = tensor<2x100x100xf32>
!result = tensor<2x100x64xf32>
func.func @f(%q: !half, %k: tensor<2x64x100xf16>, %v: !half) -> !result {
  %zeros = arith.constant dense<0.0> : !scores
  %dots = linalg.batch_matmul ins(%q, %k : !half, tensor<2x64x100xf16>) outs(%zeros : !scores)
      -> !scores
  %scale = arith.constant dense<0.125> : !scores
  %empty = tensor.empty() : !scores
  %s = linalg.mul ins(%dots, %scale : !scores, !scores) outs(%empty : !scores) -> !scores
  %p = linalg.softmax dimension(2) ins(%s : !scores) outs(%empty : !scores) -> !scores
  %start = arith.constant dense<0.0> : !result
  %o = linalg.batch_matmul ins(%p, %v : !scores, !half) outs(%start : !result) -> !result
  return %o : !result
}"""

PRODUCT = """
func.func @f(%a: tensor<150x333xbf16>, %b: tensor<333x200xbf16>) -> tensor<150x200xf32> {
  %zeros = arith.constant dense<0.0> : tensor<150x200xf32>
  %c = linalg.matmul ins(%a, %b : tensor<150x333xbf16>, tensor<333x200xbf16>)
      outs(%zeros : tensor<150x200xf32>) -> tensor<150x200xf32>
  return %c : tensor<150x200xf32>
}"""


@unittest.skipUnless(DEVICES, "needs a GPU or the simulator")
class TensorCores(unittest.TestCase):
    def attend(self, qkv, type, *options, rounds=False, window=None):
        source, last = (PLAIN, f"f32={SCALE}") if window is None else (WINDOWED, f"index={window}")
        done = run(narrow(source, type, rounds), [*qkv, last], *(options or DEVICES[-1].options))
        self.assertEqual(["warps" in each["schedule"] for each in done.stats["kernels"]], [True])
        return done

    def check(self, qkv, type, *options, rounds=False, window=None):
        done = self.attend(qkv, type, *options, rounds=rounds, window=window)
        (actual,), expected = done.outputs, attention(*qkv, window)
        what = f"{[x.shape for x in qkv]} {type} {options}"
        if rounds:
            bound = EPSILON[type] * attention(*qkv[:2], abs(qkv[2]), window)
            assert_within(actual, expected, bound + last_place(expected, "f32"), what)
        else:
            assert_near(actual, expected, what)
        return done

    def depths(self, device):
        for depth, width in ((32, 32), (80, 80), (96, 40), (33, 130), (256, 256)):
            type, rounds = ("f16", "bf16")[depth % 3 % 2], depth in (32, 96)
            qkv = operands(2, 37, 131, depth, width, type=type)
            self.check(qkv, type, *device.options, rounds=rounds)

    def a_long_row_does_not_drift(self, device):
        """Tensor cores truncate, and all of these terms have one sign."""
        q, k, v = operands(1, 2, 60000, 32, type="bf16")
        self.check([q, k, abs(v)], "bf16", *device.options, "--batch-invariant")

    def test_the_longest_chained_sums_keep_the_bound(self):
        """Every probability is 1, so only truncation errs. It may take half of the bound."""
        for type, keys in (("f16", 4096), ("bf16", 32768)):
            q, k, v = operands(1, 65, keys, 16, type=type)
            qkv, options = [0 * q, k, abs(v)], [*DEVICES[-1].options, "--schedule=splits=1"]
            done, expected = self.attend(qkv, type, *options, rounds=True), attention(*qkv)
            self.assertEqual(int(done.schedule["capacity"]), keys)
            assert_within(done.outputs[0], expected, EPSILON[type] / 2 * expected, type)

    def test_small_probabilities_count_in_f16(self):
        """Each is under half of its least subnormal, but together they are 0.1% of the sum."""
        q, k, v = (np.zeros((1, n, 16), np.float16) for n in (1, 50000, 50000))
        q[0, 0, 0], k[0, 0, 0], v[0, 1:], v[0, 0, 0] = 1, 17.5 / SCALE, 1, 1
        self.check([q, k, v], "f16", *DEVICES[-1].options, "--schedule=splits=1")

    def test_pinned_tiles(self):
        qkv = operands(1, 300, 300, 48, type="f16")
        for fields in (
            "warps = 1, unroll = 2, block = 16, stages = 4",
            "warps = 2, unroll = 1, block = 48, stages = 3, splits = 3",
            "warps = 8, unroll = 2, block = 128, stages = 2, alignment = none",
        ):
            options = [*DEVICES[-1].options, f"--schedule={fields}"]
            done = self.check(qkv, "f16", *options, rounds="48" not in fields, window=200)
            self.assertLessEqual(parse_fields(fields).items(), done.schedule.items())

    def test_pins_for_the_lanes_still_get_them(self):
        inputs = [*operands(1, 3, 70, 32, type="f16"), f"f32={SCALE}"]
        for fields in ("across = 4", "bundle = 3", "workers = 64"):
            done = run(narrow(PLAIN, "f16"), inputs, *DEVICES[-1].options, f"--schedule={fields}")
            self.assertNotIn("warps", done.schedule)
            assert_near(done.outputs[0], attention(*inputs[:3]))

    def test_f32_keeps_its_exact_path(self):
        inputs = [*operands(1, 30, 70, 32), f"f32={SCALE}"]
        self.assertNotIn("warps", run(PLAIN, inputs, *DEVICES[-1].options).schedule)

    def test_views(self):
        qkv = operands(4, 20, 150, 64, groups=2, type="bf16")
        for places in (
            ["arg1:offset=1", "arg2:offset=3", "arg3:offset=4", "result1:offset=1"],
            ["arg2:pad=1", "arg3:pad=8"],
            ["arg1:transposed", "arg2:strides=9728x1x152", "arg3:strides=-19200x128x2"],
        ):
            self.check(qkv, "bf16", *DEVICES[-1].options, *(f"--place={each}" for each in places))

    def test_a_mask_hides_values_that_are_not_finite(self):
        for type in EPSILON:
            q, k, v = operands(2, 150, 400, 32, type=type)
            expected = attention(q, k, v, window=5)
            # No query sees a key from 150 on. Key 9 is seen by the queries from 9 to 13 alone.
            k[:, 150:], v[:, 150::2], v[:, 151::2] = np.nan, np.nan, -np.inf
            v[0, 9, 3], expected[0, 9:14, 3] = np.nan, np.nan
            k[1, 70, 0], expected[1, 70:75] = np.nan, np.nan
            assert_near(self.attend([q, k, v], type, window=5).outputs[0], expected)

    def test_a_nan_counts_though_its_probability_is_too_small_for_f16(self):
        q, k, v = (np.zeros((1, 33, 16), np.float16) for _ in range(3))
        q[..., 0], k[0, 5, 0], v[0, 5, 1] = 1, -30 / SCALE, np.nan
        (actual,) = self.attend([q, k, v], "f16", window=33).outputs
        self.assertEqual(np.isnan(actual[0, :, 1]).tolist(), [False] * 5 + [True] * 28)

    def test_a_product_with_a_wide_factor_keeps_its_infinities(self):
        a, b = np.eye(150, 333) + 1, np.zeros((333, 200), np.float32)
        b[0, :2] = np.inf, 1.7e38
        source = PRODUCT.replace("333x200xbf16", "333x200xf32")
        (actual,) = run(source, [round_to(a, "bf16"), b], *DEVICES[-1].options).outputs
        np.testing.assert_array_equal(actual[:, :2], np.float32(a[:, :1]) * b[:1, :2])

    def test_the_schedule_that_ran_can_be_pinned(self):
        qkv = operands(1, 20, 70, 32, type="f16")
        fields = self.attend(qkv, "f16").stats["kernels"][0]["schedule"]
        again = self.attend(qkv, "f16", *DEVICES[-1].options, f"--schedule={fields}")
        self.assertEqual(again.stats["kernels"][0]["schedule"], fields)

    def test_a_row_does_not_depend_on_the_others(self):
        q, k, v = operands(2, 200, 700, 64, type="bf16")
        options = [*DEVICES[-1].options, "--batch-invariant"]
        for rounds in (False, True):
            q[0, 1] *= 512
            (many,) = self.attend([q, k, v], "bf16", *options, rounds=rounds).outputs
            (one,) = self.attend([q[:1, :1], k[:1], v[:1]], "bf16", *options, rounds=rounds).outputs
            np.testing.assert_array_equal(one, many[:1, :1])

    def test_attention_in_linalg(self):
        q, k, v = operands(2, 100, 100, 64, type="f16")
        done = run(LINALG, [q, k.transpose(0, 2, 1).copy(), v], *DEVICES[-1].options)
        self.assertEqual(["warps" in each["schedule"] for each in done.stats["kernels"]], [True])
        assert_near(done.outputs[0], attention(q, k, v))

    def test_a_product_alone(self):
        a, b = (round_to(random(shape, scale=1), "bf16") for shape in ((150, 333), (333, 200)))
        done = run(PRODUCT, [a, b], *DEVICES[-1].options)
        self.assertIn("warps", done.schedule)
        assert_near(done.outputs[0], a.astype(float) @ b)

    def test_schedules_for_unknown_sizes(self):
        command = [COMMAND[-1], "-", "--emit=schedule", *DEVICES[-1].options]
        source = subprocess.check_output(command, input=narrow(PLAIN, "f16"), text=True)
        for sizes in ((2, 1, 300, 64), (2, 130, 50, 100), (1, 2, 9, 300)):
            qkv = operands(*sizes, type="f16")
            done = run(source, [*qkv, f"f32={SCALE}"], *DEVICES[-1].options)
            assert_near(done.outputs[0], attention(*qkv))
            if "instructions" in done.stats:
                self.assertEqual(done.stats["instructions"]["matrix"] > 0, sizes[-1] <= 256)

    def test_a_row_too_long_to_chain_still_gets_them(self):
        command = [COMMAND[-1], "-", "--emit=schedule", *DEVICES[-1].options]
        source = subprocess.check_output(command, input=narrow(PLAIN, "f16", True), text=True)
        plans = re.findall(r"#softmax.plan<.*?fragments", source)
        self.assertEqual(
            {"capacity = 4096" in plan for plan in plans if "max_rows" not in plan}, {False, True}
        )

    def test_each_stage_runs(self):
        source, qkv = narrow(WINDOWED, "f16", rounds=True), operands(1, 40, 40, 16, type="f16")
        shapes = ["1x40x16xf16"] * 3 + ["index"]
        (seen,) = self.attend(qkv, "f16", rounds=True, window=30).outputs
        for text in {emit(stage, source, shapes, *DEVICES[-1].options) for stage in STAGES}:
            (actual,) = run(text, [*qkv, "index=30"], *DEVICES[-1].options).outputs
            np.testing.assert_array_equal(actual, seen)

    @needs_counters
    def test_decoding_reads_keys_and_values_once(self):
        for heads, queries, depth in ((1, 1, 128), (8, 1, 128), (4, 4, 64), (8, 16, 128)):
            qkv = operands(heads, queries, 8192, depth, groups=1, type="f16")
            done = self.check(qkv, "f16", *SM_90.options)
            self.assertGreater(int(done.schedule["splits"]), 1)
            self.assertEqual(done.stats["bank_conflicts"], 0)
            # The rest is for the slices' queries and partial results.
            share = 32 * done.stats["sectors_read"] / (qkv[1].nbytes + qkv[2].nbytes)
            self.assertLess(share, 1.15 if heads * queries <= 16 else 1.25)

    @needs_counters
    def test_many_queries_share_a_read_and_no_bank(self):
        for depth, rounds in ((64, True), (128, False), (80, True)):
            q, k, _ = qkv = operands(1, 250, 512, depth, type="f16")
            stats = self.check(qkv, "f16", *SM_90.options, rounds=rounds).stats
            self.assertLessEqual(32 * stats["sectors_read"], 2 * q.nbytes + 4 * 2 * k.nbytes)
            self.assertEqual(stats["bank_conflicts"], 0)

    @needs_counters
    def test_hidden_blocks_are_skipped(self):
        qkv = operands(1, 1024, 1024, 32, type="f16")
        whole, band = (self.check(qkv, "f16", *SM_90.options, window=n).stats for n in (1024, 8))
        self.assertLess(band["global_bytes_read"], whole["global_bytes_read"] / 2)
        self.assertLess(band["instructions"]["matrix"], whole["instructions"]["matrix"] / 2)

    @needs_counters
    def test_the_gradient(self):
        source = narrow(WINDOWED, "f16").replace("yield %result : f32", "yield %half : f16")
        source = source.replace(
            "softmax.yield", "%half = arith.truncf %result : f32 to f16\nsoftmax.yield"
        )
        passes = ["--softmax-online", "--softmax-gradient=wrt=0,1,2"]
        source = subprocess.check_output(
            [OPT, *passes], input=source.replace("?xf32>", "?xf16>"), text=True
        )
        qkv = operands(1, 200, 200, 64, type="f16")
        inputs, entry = [*qkv, "index=150"], "--entry=causal_attention"
        o, *saved = run(source, inputs, *SM_90.options, f"{entry}_forward", results=4).outputs
        options = [*SM_90.options, f"{entry}_backward", "--check"]
        stats = run(source, [*inputs, *saved, o], *options, results=3).stats
        self.assertEqual(sum("warps" in each["schedule"] for each in stats["kernels"]), 3)
        self.assertEqual(stats["bank_conflicts"], 0)


for device in DEVICES:
    add_tests(TensorCores, TensorCores.depths, device)
    add_tests(TensorCores, TensorCores.a_long_row_does_not_drift, device)

if __name__ == "__main__":
    unittest.main()
