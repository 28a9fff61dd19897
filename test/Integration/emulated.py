"""Tests of code for a processor that the host may lack. An emulator runs it, with no C library."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gpu import emit
from harness import EXAMPLES, Case, random
from programs import build_function
from reference import assert_near, assert_within, expect
from test_attention import attention, operands
from test_cpu_schedules import with_special_rows

INPUTS = Path(__file__).parent / "Inputs"
MAX_RANK = 8


def link(assembly, program, *options):
    """The test's own arguments are a command that runs clang."""
    bare = ["-fuse-ld=lld", "-nostdlib", "-static", "-ffreestanding", "-o", program]
    command = [*sys.argv[1:], *bare, *options, INPUTS / "bare_runtime.c", "-xassembler", "-"]
    subprocess.run(command, input=assembly, text=True, check=True)


def pack(arrays):
    """What bare_runtime.c reads, and where each array lies in it."""
    table = np.zeros((len(arrays), 1 + 2 * MAX_RANK), np.int64)
    image = bytearray(np.int64([len(arrays), *[0] * 7]).tobytes() + table.tobytes())
    for entry, array in zip(table, arrays):
        image += bytes(-len(image) % 64)
        entry[: 1 + array.ndim] = len(image), *array.shape
        image += array.tobytes()
    image[64 : 64 + table.nbytes] = table.tobytes()
    return image, table[:, 0]


def type_of(array, element):
    return "x".join([*map(str, array.shape), element])


def to_memory(x, element):
    if element == "bf16":
        return (np.float32(x).view(np.uint32) >> 16).astype(np.uint16)
    return x.astype(f"float{element[1:]}")


def from_memory(y):
    return (y.astype(np.uint32) << 16).view(np.float32) if y.dtype == np.uint16 else y


class Emulated:
    """A test case adds `cpu`, and `emulate(assembly, image, folder)` that gives the image back."""

    def call(self, source, inputs, results, *options):
        """Gives `results`, which are arrays of the right types, as the function leaves them."""
        source = re.sub(r"func.func @\w+", "func.func @entry", source)
        assembly = emit("asm", source, list(inputs), f"--cpu={self.cpu}", *options)
        image, offsets = pack([*inputs.values(), *results])
        with tempfile.TemporaryDirectory() as folder:
            image = self.emulate(assembly, image, Path(folder))
        self.assertEqual(np.frombuffer(image, np.int64, 1), 0, "the call failed")
        return [
            np.frombuffer(image, result.dtype, result.size, offset).reshape(result.shape)
            for result, offset in zip(results, offsets[len(inputs) :])
        ]

    def check(self, case, *options):
        expected, bound = expect(case.op, case.x, case.axis, case.type, "--form=online" in options)
        inputs = {type_of(case.x, case.type): to_memory(case.x, case.type)}
        result = np.zeros(expected.shape, to_memory(case.x, case.type).dtype)
        (actual,) = self.call(build_function([case]), inputs, [result], *options)
        assert_within(from_memory(actual), expected, bound, f"{case} {options}")

    def test_each_type_and_op(self):
        x = with_special_rows(random([7, 1101]))
        for element in ("f16", "bf16", "f32", "f64"):
            for op in ("softmax", "log_softmax", "logsumexp"):
                self.check(Case(x, op, element))

    def test_each_form_and_schedule(self):
        for shape, axis, option in (
            ([75, 13], 1, "--form=auto"),
            ([130, 37], 0, "--form=auto"),
            ([131, 3], 0, "--form=auto"),
            ([5, 30001], 1, "--threads=10"),
            ([9, 2051], 1, "--schedule=nontemporal=true,overlap=true"),
            ([9, 197], 1, "--schedule=nontemporal=true,alignment=none"),
            ([9, 101], 1, "--schedule=residency=registers"),
            ([9, 777], 1, "--form=safe"),
            ([9, 777], 1, "--form=online"),
        ):
            self.check(Case(with_special_rows(random(shape)), axis=axis), option)

    def test_attention(self):
        source = (EXAMPLES / "causal_attention.mlir").read_text()
        for queries in (2, 37):
            q, k, v = (np.float32(each) for each in operands(2, queries, 130, 24, 20))
            inputs = {type_of(each, "f32"): each for each in (q, k, v)} | {"index": np.int64(9)}
            expected = attention(q, k, v, window=9)
            (actual,) = self.call(source, inputs, [np.zeros_like(expected, np.float32)])
            assert_near(actual, expected)
