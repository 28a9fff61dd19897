# RUN: %python %s
# REQUIRES: large
"""More than 2^31 elements. It needs 9 GiB of memory, and 5 GiB of temporary files."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import COMMAND, Case, on_every_target, random
from programs import build_function
from reference import assert_within, expect

ROWS, COLUMNS = 16744, 128256


class Large(unittest.TestCase):
    @on_every_target
    def test_last_rows(self, *options):
        # The last row straddles element 2^31, and the middle ones byte 2^31.
        rows = [0, 8371, 8372, ROWS - 2, ROWS - 1]
        case = Case(random([len(rows), COLUMNS]), type="f16")
        with tempfile.TemporaryDirectory() as folder:
            x_path, y_path = Path(folder, "x.npy"), Path(folder, "y.npy")
            x = np.lib.format.open_memmap(x_path, "w+", np.float16, (ROWS, COLUMNS))
            x[rows] = case.x
            x.flush()
            files = [f"--input={x_path}", f"--output={y_path}", "--place=result1:over=arg1"]
            program = build_function([case])
            subprocess.run([*COMMAND, "-", *options, *files], input=program, text=True, check=True)
            y = np.load(y_path, mmap_mode="r")
            assert_within(y[rows], *expect("softmax", case.x, element="f16"))
            assert_within(y[-3], *expect("softmax", np.zeros(COLUMNS), element="f16"))


if __name__ == "__main__":
    unittest.main()
