# REQUIRES: qemu-aarch64
# RUN: %python %s %bare_cc -I%root/runtime/include
"""NEON code gives right values under qemu-user."""

import subprocess
import sys
import unittest

from emulated import INPUTS, Emulated, link
from harness import NEON


class Neon(Emulated, unittest.TestCase):
    cpu = NEON

    def emulate(self, assembly, image, folder):
        target = "--target=aarch64-linux-gnu", f"-mcpu={NEON}"
        link(assembly, folder / "program", *target, "-Wl,-e,start", INPUTS / "start_aarch64.c")
        return subprocess.check_output(["qemu-aarch64", folder / "program"], input=image)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
