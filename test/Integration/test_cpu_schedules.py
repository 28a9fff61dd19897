# RUN: %python %s
"""Each of the CPU's schedules, on both sides of the size at which it takes over."""

import unittest

import numpy as np
from gpu import emit, parse_plans
from harness import AVX2, AVX512, Case, check, processors, random, run
from programs import build_function, softmax_of
from reference import assert_within, expect, last_place

ONE_THREAD = "--threads=1"


def with_special_rows(x):
    x[1], x[2, -1], x[3, 0], x[4, :-1] = -np.inf, np.nan, np.inf, -np.inf
    return x


@unittest.skipUnless(AVX2 in processors(), "needs AVX2")
class WithAvx2(unittest.TestCase):
    cpu = f"--cpu={AVX2}"

    def check(self, cases, *options):
        return check(cases, self.cpu, *options)

    def call(self, source, inputs, *options):
        return run(source, inputs, self.cpu, *options)

    def schedule_of(self, shape, *options, **case):
        x = random(shape)
        x = with_special_rows(x) if shape[0] > 4 else x
        return self.check([Case(x, **case)], *options).schedule

    def test_short_rows_lie_side_by_side(self):
        for length, across in ((1, "0"), (31, "0"), (32, "0"), (33, "0"), (56, "0"), (57, "-1")):
            self.assertEqual(self.schedule_of([75, length])["across"], across, length)
        for rows, across in ((31, "-1"), (32, "0"), (33, "0")):
            self.assertEqual(self.schedule_of([rows, 10])["across"], across, rows)

    def test_short_rows_in_every_type_and_place(self):
        x = with_special_rows(random([45, 13]))
        cases = [Case(x, type=type) for type in ("f16", "bf16", "f64")]
        cases += [Case(x, op="log_softmax"), Case(x, op="logsumexp")]
        self.check(cases, "--place=args:offset=1,pad=3", "--place=result1:pad=2")
        self.check([Case(x)], "--place=result1:over=arg1")

    def test_tiles_across_rows_are_whole_where_they_can_be(self):
        for columns in (4, 5, 7, 192):
            for type in ("f32", "bf16"):
                schedule = self.schedule_of([300, columns], "--place=args:pad=1", axis=0, type=type)
                self.assertEqual((schedule["across"], schedule["alignment"]), ("1", "whole"))
        self.assertEqual(self.schedule_of([300, 97], axis=0)["alignment"], "none")

    def test_a_tile_across_a_few_dozen_rows_takes_all_of_them(self):
        for columns, type in ((19, "f32"), (24, "bf16"), (31, "f64"), (63, "f16")):
            schedule = self.schedule_of([300, columns], "--place=args:pad=1", axis=0, type=type)
            self.assertTrue(schedule["width"] == str(columns) or AVX512 in self.cpu, columns)

    def test_tiles_across_rows_are_narrow_where_one_of_a_few_is_masked(self):
        if AVX512 in self.cpu:
            self.skipTest("masks cost nothing there")
        for shape, width, block in (
            ([20, 100], "16", "64"),
            ([20, 128], "32", "32"),
            ([50, 128], "32", "64"),
            ([20, 1025], "32", "32"),
            ([20, 1024], "64", "32"),
        ):
            schedule = self.schedule_of(shape, axis=0)
            self.assertEqual((schedule["width"], schedule["block"]), (width, block), shape)

    def test_a_few_interleaved_rows_are_folded_into_one_tile(self):
        for rows in (2, 3, 7, 12):
            cases = []
            for length, op, type in (
                (4096, "softmax", "f32"),
                (1031, "zero_masked", "bf16"),
                (33, "log_softmax", "f32"),
                (130, "softmax", "f64"),
            ):
                x = with_special_rows(random([5 * rows, length])).reshape(5, rows, length)
                cases.append(Case(np.ascontiguousarray(x.swapaxes(1, 2)), op, type, axis=1))
            for form in ("auto", "safe", "online"):
                done = self.check(
                    cases, f"--form={form}", "--place=args:tight", "--place=results:tight"
                )
                self.assertGreater(int(done.schedule["width"]), rows)
                self.assertEqual(int(done.schedule["width"]) % rows, 0)
        self.schedule_of([41, 3], "--place=result1:over=arg1", axis=0)

    def test_a_folded_row_ends_where_it_does_in_a_strided_buffer(self):
        x = random([8, 129, 3])
        for places in (
            ["--place=result1:strides=1x24x8"],
            ["--place=arg1:strides=1x24x8"],
            ["--place=arg1:strides=400x-3x-1"],
        ):
            tight = ["--place=args:tight", "--place=results:tight"]
            schedule = self.check([Case(x, axis=1)], *places, *tight).schedule
            self.assertNotEqual(129 % int(schedule["fold"]), 0)

    def test_odd_tiles_across_short_rows(self):
        for width in (5, 6, 7, 12):
            self.schedule_of([2 * width, 9], f"--schedule=across=0,width={width}")
            self.schedule_of([2 * width + 1, 2], f"--schedule=across=0,width={width}")

    def test_one_block_and_several(self):
        block = int(self.schedule_of([5, 100])["block"])
        for length in (block - 1, block, block + 1, 3 * block + 7):
            self.assertEqual(self.schedule_of([5, length])["residency"], "scratch")

    def test_a_row_beyond_the_cache_streams(self):
        lengths = [1 << power for power in range(14, 25)]
        source = build_function([Case(np.zeros([1, 1]))])

        def residency(length):
            return self.call(source, [f"1x{length}xf32=0"], ONE_THREAD).schedule["residency"]

        longest = max(length for length in lengths if residency(length) == "scratch")
        self.assertLess(longest, lengths[-1])
        self.assertEqual(self.schedule_of([1, longest], ONE_THREAD)["residency"], "scratch")
        self.assertEqual(self.schedule_of([1, 2 * longest], ONE_THREAD)["residency"], "streaming")

    def test_one_long_row_is_split_over_threads(self):
        for length, splits in ((24575, "1"), (24576, "2"), (36865, "3"), (200_001, "4")):
            self.assertEqual(self.schedule_of([1, length], "--threads=4")["splits"], splits)
        for rows, splits in ((3, "4"), (4, "1"), (6, "2"), (7, "1")):
            self.assertEqual(self.schedule_of([rows, 65536], "--threads=4")["splits"], splits)

    def test_a_few_long_rows_on_another_axis_are_split(self):
        for rows, length, is_folded in ((3, 70001, True), (8, 9001, False), (37, 3001, False)):
            x = random([max(rows, 5), length])
            x = np.ascontiguousarray(with_special_rows(x)[-rows:].T)
            cases = [Case(x, op, axis=0) for op in ("softmax", "log_softmax", "logsumexp")]
            done = self.check([*cases, Case(x, type="bf16", axis=0)], "--threads=4")
            self.assertEqual(done.schedule["across"], "1")
            self.assertGreater(int(done.schedule["splits"]), 1)
            self.assertTrue("fold" in done.schedule or not is_folded)
            self.check(cases[:1], "--threads=3", "--place=result1:over=arg1")
        self.assertEqual(self.schedule_of([3001, 512], "--threads=4", axis=0)["splits"], "1")

    def test_a_split_row_keeps_its_exponentials(self):
        for type, options in (
            ("f32", []),
            ("f32", ["--place=result1:over=arg1"]),
            ("f32", ["--form=safe", "--schedule=splits=3,residency=scratch"]),
            ("f32", ["--schedule=splits=7,nontemporal=true"]),
            ("bf16", []),
        ):
            schedule = self.schedule_of([5, 70001], "--threads=10", *options, type=type)
            self.assertEqual(schedule["residency"], "scratch")
            self.assertGreater(int(schedule["splits"]), 1)

    def test_streaming_stores_at_any_alignment(self):
        pinned = "--schedule=nontemporal=true,overlap=true"
        for length, offset, alignment in (
            (2048, 0, "whole"),
            (2051, 0, "peeled"),
            (96, 3, "peeled"),
        ):
            for type in ("f32", "bf16"):
                placed = f"--place=results:offset={offset}"
                schedule = self.schedule_of([9, length], pinned, placed, type=type)
                self.assertEqual(
                    (schedule["nontemporal"], schedule["alignment"]), ("true", alignment)
                )

    def test_a_row_in_registers_is_not_peeled(self):
        schedule = self.schedule_of([5, 101], "--schedule=residency=registers,nontemporal=true")
        self.assertEqual(schedule["alignment"], "none")

    def test_misaligned_rows_are_collected_into_lines_where_memory_is_the_limit(self):
        source = build_function([Case(np.zeros([1, 1]))])
        for length, threads, streams, alignment in (
            (1024, 1, True, "whole"),
            (8193, 1, True, "peeled"),
            (8191, 1, AVX512 in self.cpu, "none"),
            (197, 2, True, "none"),
            (77, 1, False, "none"),
            (77, 4, True, "none"),
        ):
            inputs, options = [f"{(1 << 30) // length}x{length}xf32"], f"--threads={threads}"
            plan = parse_plans(emit("schedule", source, inputs, self.cpu, options))[0]
            self.assertEqual(plan.get("alignment", "none"), alignment, length)
            assembly = emit("asm", source, inputs, self.cpu, options)
            self.assertEqual("vmovnt" in assembly, streams, length)

    def test_lines_are_not_collected_from_blocks_that_do_not_suit(self):
        source = build_function([Case(np.zeros([1, 1]))])
        for options in (["--form=online"], ["--form=blocked", "--block-size=100"]):
            schedule = emit(
                "schedule", source, ["60000x197xf32"], self.cpu, "--threads=8", *options
            )
            self.assertNotIn("nontemporal", schedule)

    def test_whole_lines_whatever_the_length_and_place(self):
        def check(shape, fields, *options):
            x = with_special_rows(random(shape).reshape(-1, shape[-1])).reshape(shape)
            cases = [Case(x), Case(x, "log_softmax", "bf16"), Case(x, type="f64")]
            pinned = f"--schedule=nontemporal=true,alignment=none,across=-1{fields}"
            self.assertEqual(self.check(cases, pinned, *options).schedule["nontemporal"], "true")

        for length in (3, 15, 16, 17, 33, 197, 4099):
            check([7, length], "", "--place=results:offset=3")
        check([211, 197], "", "--threads=3", "--place=results:tight")
        check([9, 197], ",trailing=false", "--place=result1:over=arg1")
        check([9, 4099], ",residency=streaming", "--place=results:pad=5")
        check([3, 5, 197], "", "--place=results:strides=1000x197x1")

    def test_rows_written_during_the_next_row(self):
        pinned = "--schedule=trailing=true"
        for shape, options in (([7, 2500], []), ([1, 4096], []), ([23, 9000], ["--threads=3"])):
            self.assertEqual(self.schedule_of(shape, pinned, *options)["trailing"], "true")
        self.schedule_of([7, 2500], pinned, "--block-size=255")
        self.schedule_of([7, 2500], pinned, "--place=result1:over=arg1", type="bf16")
        for length in (1025, 2047, 2057, 3075, 4103, 4105):
            schedule = self.schedule_of([9, length], f"{pinned},nontemporal=true")
            self.assertEqual(schedule["alignment"], "peeled")

    def test_a_few_rows_or_very_long_ones_wait_in_the_output(self):
        for shape, trailing in (([3, 9000], "false"), ([5, 9000], "true"), ([5, 270001], "false")):
            self.assertEqual(self.schedule_of(shape, ONE_THREAD)["trailing"], trailing, shape)

    def test_probabilities_are_rounded_to_the_nearest_bf16(self):
        """The contract's whole unit in the last place would let a truncation pass."""
        for shape in ([9, 1001], [75, 13]):
            case = Case(random(shape), type="bf16")
            expected, _ = expect("softmax", case.x)
            bound = last_place(expected, "bf16") / 2 + expected * 2.0**-12
            # The host's own code may have an instruction for it.
            for done in (self.check([case]), check([case])):
                assert_within(done.outputs[0], expected, bound)

    def test_a_nan_of_any_bits_stays_one_in_bf16(self):
        source = softmax_of("%s = arith.mulf %x, %x : f32").replace(
            "-> tensor<?x?xf32>", "-> tensor<?x?xbf16>"
        )
        source = source.replace(
            "return %y : tensor<?x?xf32>",
            "%h = arith.truncf %y : tensor<?x?xf32> to tensor<?x?xbf16>\n"
            "return %h : tensor<?x?xbf16>",
        )
        x = np.zeros([4, 100], np.uint32)
        x[:, 7] = 0x7FFFFFFF, 0xFFFFFFFF, 0x7F800001, 0x7FFF8000
        for call in (self.call, run):
            done = call(source, [x.view(np.float32)])
            self.assertEqual(len(done.stats["kernels"]), 1)
            self.assertTrue(np.isnan(done.outputs[0]).all())

    def test_rows_of_one_block_find_their_max_early(self):
        for shape in ([2, 81], [3, 128], [9, 1000], [700, 385]):
            self.assertEqual(self.schedule_of(shape, "--threads=3")["trailing"], "true")
        self.schedule_of([9, 131], "--place=result1:over=arg1")

    def test_masks_on_the_indices(self):
        x = random([6, 5000]).astype(np.float32)
        i, j = np.indices(x.shape)
        edge = 900 * i + 3
        masks = {
            "ule, %j, %edge": j <= edge,
            "ugt, %minus_one, %j": j >= 0,
            "sgt, %j, %edge": j > edge,
            "sle, %zero, %age": edge - j >= 0,
            "slt, %age, %largest": j >= 0,
            "ult, %age, %edge": (edge - j >= 0) & (j > 0),
            "eq, %age, %zero": j == edge,
        }
        for comparison, is_kept in masks.items():
            source = softmax_of(f"""
                %zero = arith.constant 0 : index
                %minus_one = arith.constant -1 : index
                %largest = arith.constant 0x7fffffffffffffff : index
                %step = arith.constant 900 : index
                %three = arith.constant 3 : index
                %start = arith.muli %i, %step : index
                %edge = arith.addi %start, %three : index
                %age = arith.subi %edge, %j : index
                %is_kept = arith.cmpi {comparison} : index
                %hidden = arith.constant 0xFF800000 : f32
                %s = arith.select %is_kept, %x, %hidden : f32""")
            expected = expect("softmax", np.where(is_kept, x, -np.inf))
            for fields in ("residency=streaming", "trailing=true", "nontemporal=true"):
                (y,) = self.call(
                    source, [np.where(is_kept, x, np.nan)], f"--schedule={fields}"
                ).outputs
                assert_within(y, *expected, f"{comparison} with {fields}")

    def test_pinned_schedules(self):
        for fields in (
            "residency=registers",
            "residency=streaming,block=7",
            "width=1",
            "width=64,unroll=2",
            "splits=5",
            "splits=3,nontemporal=true",
            "across=0",
            "across=0,width=2,block=5",
            "across=0,width=6",
            "across=0,width=13",
        ):
            schedule = self.schedule_of([21, 203], f"--schedule={fields}")
            for name, value in (field.split("=") for field in fields.split(",")):
                self.assertEqual(schedule[name], value, fields)


@unittest.skipUnless(AVX512 in processors(), "needs AVX-512")
class WithAvx512(WithAvx2):
    cpu = f"--cpu={AVX512}"


if __name__ == "__main__":
    unittest.main()
