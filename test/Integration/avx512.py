# REQUIRES: bochs
# RUN: %python %s %bare_cc -I%root/runtime/include
"""AVX-512 code gives right values on the Skylake-X of Bochs, which emulates a whole PC."""

import os
import subprocess
import sys
import unittest

import numpy as np
from emulated import INPUTS, Emulated, link
from harness import AVX512, Case
from test_accuracy import corners_of_the_exp, difficult_rows

# As in start_pc.S.
PROGRAM, IMAGE = 0x8000, 0x100000
# A ROM that does nothing but jump from the reset vector to the program.
ROM = (b"\xea" + PROGRAM.to_bytes(4, "little")).ljust(16, b"\0").rjust(1 << 16, b"\0")
SETTINGS = f"""
    cpu: model=corei7_skylake_x, reset_on_triple_fault=0
    megs: 64
    romimage: file=rom
    optramimage1: file=program, address={PROGRAM:#x}
    optramimage2: file=image, address={IMAGE:#x}
    display_library: term
    sound: driver=dummy
    speaker: enabled=0
    magic_break: enabled=1
    panic: action=fatal
    info: action=ignore
"""


class Avx512(Emulated, unittest.TestCase):
    cpu = AVX512

    def emulate(self, assembly, image, folder):
        flat = f"-Wl,--oformat=binary,--omagic,--image-base=0,-Ttext={PROGRAM:#x},--build-id=none"
        start = INPUTS / "start_pc.S"
        link(assembly, folder / "program", "--target=x86_64-linux-gnu", flat, start)
        self.assertLess(PROGRAM + (folder / "program").stat().st_size, 128 << 10)
        (folder / "rom").write_bytes(ROM)
        (folder / "image").write_bytes(image)
        (folder / "settings").write_text(SETTINGS)
        # The debugger runs the program to its breakpoint.
        script = f'continue\nwritemem "image" {IMAGE} {len(image)}\nquit\n'
        command = ["bochs-bin", "-q", "-f", "settings"]
        environment = os.environ | {"TERM": "dumb"}
        subprocess.check_output(command, input=script, text=True, cwd=folder, env=environment)
        return (folder / "image").read_bytes()

    def test_every_distance_from_the_max(self):
        fan = -np.linspace(0, 110, 64 * 512).reshape(512, 64).T
        for element in ("f32", "f16", "bf16"):
            self.check(Case(fan + 0.3, type=element))

    def test_corners_of_the_exp(self):
        for case in corners_of_the_exp():
            self.check(case)

    def test_long_rows(self):
        self.check(Case(difficult_rows(128256)))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
