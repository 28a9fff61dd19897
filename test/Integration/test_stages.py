# RUN: %python %s
"""The IR of every stage runs, and gives what its source does."""

import re
import shlex
import subprocess
import unittest
from itertools import pairwise

from harness import COMMAND, EXAMPLES, OPT, TARGETS, on_every_target, random, refusal, run
from numpy.testing import assert_allclose, assert_array_equal
from reference import assert_within, expect

SOFTMAX = EXAMPLES / "softmax.mlir"
OPTIONAL = ["factor", "overlap", "pack"]
ROWS = random([1, 5, 3000]).astype("f")


def list_stages():
    names = refusal(SOFTMAX, [], "--emit=none").partition("the stages are ")[2]
    return names.partition(", llvm,")[0].split(", ")


STAGES = list_stages()
LOWERING = STAGES[STAGES.index("dispatch") : STAGES.index("loops")]


def emit(stage, path, *options):
    return subprocess.check_output([COMMAND[-1], path, f"--emit={stage}", *options], text=True)


def transform(text, *passes):
    return subprocess.check_output([OPT, *passes], input=text, text=True)


def read_example(path):
    """The options of the command in its header, and its number of results."""
    text = path.read_text().replace("\\\n//", "")
    results = re.search(r"->(.*?)\{", text[text.index("func.func") :], re.DOTALL)[1]
    options = shlex.split(re.search(r"\./dev run \S+(.*)", text)[1])
    return [each for each in options if each != "--check"], results.count("tensor")


def shape_options(*shapes):
    return [f"--input={shape}xf32=random" for shape in shapes]


class Stages(unittest.TestCase):
    @on_every_target
    def test_each_stage_of_each_example(self, *options):
        for path in sorted(EXAMPLES.glob("*.mlir")):
            if path.name == "one_line.mlir" and "--target=cuda-sim" in options:
                continue  # Its four million elements take the simulator long.
            own, results = read_example(path)
            expected = run(path, [], *options, *own, "--check", results=results).outputs
            texts = {emit(stage, path, *options, *own): stage for stage in STAGES}
            for text, stage in texts.items():
                with self.subTest(path.name, stage=stage):
                    actual = run(text, [], *options, *own, results=results).outputs
                    for each, wanted in zip(actual, expected):
                        assert_array_equal(each, wanted)

    @on_every_target
    def test_code_for_any_size(self, *options):
        for stage in ("dispatch", "strip", "llvm-dialect"):
            (actual,) = run(emit(stage, SOFTMAX, *options), [ROWS], *options, "--check").outputs
            assert_within(actual, *expect("softmax", ROWS))

    @on_every_target
    def test_optional_passes_can_be_left_out(self, *options):
        attention = shape_options("2x40x24", "2x200x24", "2x200x24")
        calls = [
            (SOFTMAX, shape_options("1x70x20")),
            (SOFTMAX, [*shape_options("1x9x5000"), "--schedule=residency=scratch, overlap=true"]),
            (EXAMPLES / "causal_attention.mlir", [*attention, "--input=index=30"]),
        ]
        mattered = set()
        for path, own in calls:
            text = emit("bufferize", path, *options, *own)
            whole = transform(text, "--softmax-lower-kernels")
            for omitted in [*([name] for name in OPTIONAL), OPTIONAL]:
                passes = [f"--softmax-{name}" for name in LOWERING if name not in omitted]
                if (lowered := transform(text, *passes)).count("\n") != whole.count("\n"):
                    mattered.add(" ".join(omitted))
                    run(lowered, [], *options, *own, "--check", results=0)
        self.assertLessEqual(set(OPTIONAL if "--target=cpu" in options else ["factor"]), mattered)

    def test_no_pass_multiplies_the_lines_by_ten(self):
        for target in ("cpu", "cuda"):
            for sizes in ([], shape_options("1x64x4096")):
                lines = [emit(stage, SOFTMAX, f"--target={target}", *sizes) for stage in STAGES]
                for stage, (before, after) in zip(STAGES[1:], pairwise(lines)):
                    self.assertLess(after.count("\n"), 10 * before.count("\n"), (target, stage))

    def test_an_edit_is_run_and_checked(self):
        text = emit("sweeps", SOFTMAX, *shape_options("1x5x3000"))
        doubled, edits = re.subn(
            r"(%\w+) = (arith.divf .*) : f32",
            r"%half = \2 : f32\n\1 = arith.addf %half, %half : f32",
            text,
        )
        self.assertEqual(edits, 1)
        assert_allclose(run(doubled, [ROWS]).outputs[0].sum(-1), 2, rtol=1e-5)
        self.assertIn("check failed", refusal(doubled, [ROWS], "--check"))
        self.assertGreater(run(text, [ROWS], "--bench").stats["median_us"], 0)

    def test_calls_that_the_ir_was_not_lowered_for(self):
        text = emit("strip", SOFTMAX, *shape_options("1x5x3000"))
        for option, message in (
            ("--place=arg1:pad=1", "argument 1 has the strides 15005x3001x1, but this IR was"),
            ("--place=result1:over=arg1", "result 1 lies over an argument"),
            ("--emit=online", "the program is past the stage 'online'"),
        ):
            self.assertIn(message, refusal(text, [ROWS], option))
        place = "--place=arg1:transposed"
        run(emit("strip", SOFTMAX, *shape_options("1x5x3000"), place), [ROWS], place, "--check")

    def test_damaged_ir(self):
        text = emit("loops", SOFTMAX)
        for damaged, message in (
            (text.partition("{-#")[0], "softmax.source is missing"),
            (text.replace("@softmax", "@other"), "there is no function 'softmax'"),
            (text.replace("f32>) {", "f32>, %more: f32) {", 1), "must keep the type"),
            (re.sub("module attributes .*", "module {", text), "is on buffers, but"),
        ):
            self.assertIn(message, refusal(damaged, [ROWS]))

    @unittest.skipUnless("cuda-sim" in TARGETS, "needs both targets")
    def test_ir_for_the_other_target(self):
        for made_for, given in (("cpu", "cuda-sim"), ("cuda", "cpu")):
            text = emit("llvm-dialect", SOFTMAX, f"--target={made_for}")
            message = refusal(text, [ROWS], f"--target={given}")
            self.assertIn(f"has been lowered for the target {made_for}", message)


if __name__ == "__main__":
    unittest.main()
