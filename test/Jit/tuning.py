# RUN: %python %s %examples %t
"""--tune and its file. Which schedule wins is up to the machine, so no test depends on it."""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

examples, scratch = map(Path, sys.argv[1:])
shutil.rmtree(scratch, ignore_errors=True)
scratch.mkdir(parents=True)
CALL = ("--input=2x2x300xf32=random", "--threads=1")
# With one element there are few schedules to time.
SIMULATED = ("--input=1x1x1xf32=random", "--target=cuda-sim")


def start(file, *flags, source=examples / "softmax.mlir"):
    return subprocess.Popen(
        ["softmax-run", source, "--stats", *flags],
        env=os.environ | {"SOFTMAX_TUNING_FILE": str(file)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    output, messages = process.communicate()
    assert process.returncode == 0, messages
    stats = json.loads(output)
    return stats | stats["kernels"][0] | {"messages": messages}


def run(*arguments, **options):
    return finish(start(*arguments, **options))


def write(path, entries, **more):
    contents = {"format": "softmax-tuning", "version": 1, "entries": entries}
    path.write_text(json.dumps(contents | more))


class Tuning(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """Two processes tune at once, into a linked file that holds what they do not know."""
        cls.real, cls.link = scratch / "real.json", scratch / "link.json"
        cls.unknown = [{"kernel": "0", "machine": "?", "sizes": "?", "schedule": "new = 1"}, [7]]
        write(cls.real, cls.unknown, owner="café")
        cls.real.chmod(0o640)
        cls.link.symlink_to(cls.real)
        processes = [start(cls.link, *call, "--tune") for call in (CALL, SIMULATED)]
        cls.tuned = [finish(process) for process in processes]
        cls.contents = json.loads(cls.real.read_text())
        found = sorted(cls.contents["entries"][2:], key=lambda entry: "Sim" in entry["machine"])
        cls.cpu, cls.gpu = found

    def setUp(self):
        self.file = scratch / f"{self._testMethodName}.json"

    def refuse(self, text, *flags, **options):
        process = start(self.file, *flags, "--tune", **options)
        self.assertIn(text, process.communicate()[1])
        self.assertEqual(process.returncode, 1)

    def test_later_runs_use_the_checked_winner(self):
        for call, tuned in zip((CALL, SIMULATED), self.tuned):
            self.assertLessEqual(tuned["share_of_bound"], 1)
            self.assertGreater(int(tuned["messages"].split("timed ")[1].split()[0]), 3)
            later = run(self.link, *call)
            self.assertTrue(tuned["tuned"] and later["tuned"])
            self.assertEqual(later["schedule"], tuned["schedule"])

    def test_all_else_in_the_file_is_kept(self):
        self.assertEqual(self.contents["entries"][:2], self.unknown)
        self.assertEqual(self.contents["owner"], "café")
        self.assertTrue(self.link.is_symlink())
        self.assertEqual(self.real.stat().st_mode & 0o777, 0o640)

    def test_the_keys_are_as_documented(self):
        self.assertEqual(self.cpu["sizes"], "up to 4x512, contiguous")
        self.assertRegex(self.cpu["machine"], r"^\S+, 1 thread$")
        self.assertEqual(self.gpu["machine"], "Simulated H100, sm_90, 132 multiprocessors")
        self.assertEqual(self.cpu["call"], "softmax(2x2x300xf32)")

    def test_an_entry_serves_its_bucket_and_no_other_call(self):
        write(self.file, [self.cpu | {"schedule": "unroll = 8"}])
        stats = run(self.file, "--input=1x3x257xf32=random", "--threads=1", "--check")
        self.assertIn("unroll = 8", stats["schedule"])
        for flags in (
            ("--input=2x2x513xf32=0", "--threads=1"),
            ("--input=1x5x300xf32=0", "--threads=1"),
            (*CALL, "--threads=2"),
            (*CALL, "--form=safe"),
            (*CALL, "--form=online"),
            (*CALL, "--batch-invariant"),
            (*CALL, "--schedule=width=8"),
            (*CALL, "--tuning-file=off"),
        ):
            stats = run(self.file, *flags)
            self.assertFalse(stats["tuned"] or "unroll = 8" in stats["schedule"], flags)

    def test_the_same_kernel_in_another_program_is_tuned(self):
        source = scratch / "one-line.mlir"
        for element, expected in (("f32", True), ("f16", False)):
            tensor = f"tensor<4x?x{element}>"
            source.write_text(
                f"func.func @f(%x: {tensor}) -> {tensor} {{"
                f" %y = softmax.softmax %x axis(1) : {tensor} return %y : {tensor} }}"
            )
            stats = run(self.link, f"--input=4x300x{element}=0", "--threads=1", source=source)
            self.assertEqual(stats["tuned"], expected)

    def test_an_entry_that_cannot_serve_is_passed_over(self):
        for schedule in ("new = 1", "width = 3", "residency = registers, block = 8", "across = 2"):
            write(self.file, [self.cpu | {"schedule": schedule}])
            self.assertFalse(run(self.file, *CALL, "--check")["tuned"], schedule)
        too_long = {"sizes": "up to 1x65536, contiguous"}
        write(self.file, [self.gpu | too_long | {"schedule": "residency = scratch, cluster = 1"}])
        for length, expected in ((40000, True), (65536, False)):
            stats = run(self.file, f"--input=1x1x{length}xf32=0", "--target=cuda-sim")
            self.assertEqual(stats["tuned"], expected)

    def test_a_file_saved_on_windows(self):
        text = self.real.read_text().replace("\n", "\r\n")
        self.file.write_bytes(text.encode("utf-8-sig"))
        self.assertTrue(run(self.file, *CALL)["tuned"])

    def test_a_damaged_or_newer_file_is_left_alone(self):
        good = self.real.read_bytes()
        for contents, cause in (
            (good[:-20], "is damaged"),
            (b"[" * 100000, "nests deeper"),
            (b'{"name": "not ours"}', '"format"'),
            (good.decode().encode("utf-16"), "UTF-16"),
            (good.replace(b'"version": 1', b'"version": 2'), "has version 2"),
        ):
            self.file.write_bytes(contents)
            self.refuse(cause, *CALL)
            stats = run(self.file, *CALL)
            self.assertFalse(stats["tuned"])
            self.assertIn(cause, stats["messages"])
            self.assertIn(cause, stats["tuning_problem"])
            self.assertEqual(self.file.read_bytes(), contents)

    def test_a_winner_that_fails_the_check_is_not_kept(self):
        self.refuse("check failed", *CALL, "--rtol=1e-12")
        self.assertFalse(self.file.exists())

    def test_tiles_of_tensor_cores(self):
        source = scratch / "halves.mlir"
        source.write_text(
            """func.func @f(%a: tensor<16x16xf16>) -> tensor<16x16xf32> {
              %zeros = arith.constant dense<0.0> : tensor<16x16xf32>
              %c = linalg.matmul ins(%a, %a : tensor<16x16xf16>, tensor<16x16xf16>)
                  outs(%zeros : tensor<16x16xf32>) -> tensor<16x16xf32>
              return %c : tensor<16x16xf32> }"""
        )
        call = ("--input=16x16xf16=random", "--target=cuda-sim")
        tuned = run(self.file, *call, "--tune", source=source)
        # More than any one round has.
        self.assertGreater(int(tuned["messages"].split("timed ")[1].split()[0]), 12)
        self.assertIn("warps", tuned["schedule"])
        self.assertEqual(run(self.file, *call, source=source)["schedule"], tuned["schedule"])

    def test_what_cannot_be_tuned(self):
        self.refuse("does not go with", *CALL, "--batch-invariant")
        self.refuse("no file to keep", *CALL, "--tuning-file=off")
        self.refuse("not a regular file", *CALL, f"--tuning-file={scratch}")
        self.refuse("over an argument", *CALL, "--place=result1:over=arg1")


unittest.main(argv=sys.argv[:1])
