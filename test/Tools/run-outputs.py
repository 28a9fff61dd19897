# RUN: %python %s
"""softmax-run writes all of its outputs or none, and ends with a message when it cannot."""

import os
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import COMMAND
from numpy.testing import assert_array_equal

COPY = Path(__file__).parent / "Inputs" / "copy.mlir"
TWO = [*COMMAND, str(COPY), "--entry=two", "--input=2x3xf32=1", "--input=4xi64=2"]


class Outputs(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="100% ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.old = self.folder / "old.npy"
        self.old.write_text("precious")

    def assert_fails(self, cause, *options, **how):
        done = subprocess.run(
            [*TWO, *options], cwd=self.folder, stderr=subprocess.PIPE, text=True, **how
        )
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, f"^softmax-run: error: .*{cause}.*\n$")
        self.assertEqual(list(self.folder.iterdir()), [self.old])
        self.assertEqual(self.old.read_text(), "precious")

    def test_files_are_replaced_through_links_and_keep_their_mode(self):
        self.old.chmod(0o640)
        (self.folder / "link.npy").symlink_to("old.npy")
        command = [*TWO, "--output=link.npy", "--output=new.npy"]
        self.assertEqual(subprocess.check_output(command, cwd=self.folder), b"")
        assert_array_equal(np.load(self.old), np.ones((2, 3)))
        assert_array_equal(np.load(self.folder / "new.npy"), [2] * 4)
        self.assertEqual(self.old.stat().st_mode & 0o777, 0o640)
        self.assertEqual(sorted(os.listdir(self.folder)), ["link.npy", "new.npy", "old.npy"])

    def test_second_output_fails(self):
        for path, cause in [
            ("absent/y.npy", "No such file or directory"),
            (".", "Is a directory"),
            ("./old.npy", "the output of two results"),
            ("/dev/full", "No space left on device"),
        ]:
            self.assert_fails(cause, "--output=old.npy", f"--output={path}")

    def test_run_fails(self):
        overlap = "--place=result1:over=arg1,offset=1"
        self.assert_fails("overlaps", "--output=old.npy", "--output=new.npy", overlap)

    def test_file_size_limit(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (140, 140))

        self.assert_fails("too large", "--output=old.npy", "--output=new.npy", preexec_fn=limit)

    def test_standard_output_fails(self):
        options = ["--output=old.npy", "--output=new.npy", "--stats"]
        with open("/dev/full", "w") as full:
            self.assert_fails("standard output: No space", *options, stdout=full)
        reader, writer = os.pipe()
        os.close(reader)
        self.assert_fails("standard output: Broken pipe", stdout=writer)
        os.close(writer)


if __name__ == "__main__":
    unittest.main()
