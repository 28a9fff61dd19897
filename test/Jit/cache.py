# RUN: %python %s %examples %t
"""The disk cache, through softmax-run."""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

examples, scratch = map(Path, sys.argv[1:])
SOURCE = (examples / "softmax.mlir").read_text()


class Cache(unittest.TestCase):
    def setUp(self):
        self.home = scratch / self._testMethodName
        shutil.rmtree(self.home, ignore_errors=True)
        self.folder = self.home / "100% cache"
        self.home.mkdir(parents=True)
        self.source = self.home / "program.mlir"
        self.source.write_text(SOURCE)
        self.environment = os.environ | {"SOFTMAX_CACHE_DIR": str(self.folder)}

    def start(self, *flags, values="1x2x64xf32=random", tool="softmax-run"):
        command = [tool, self.source, f"--input={values}", "--stats", *flags]
        return subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE)

    def finish(self, process):
        output, _ = process.communicate()
        self.assertEqual(process.returncode, 0)
        return json.loads(output)["cached"]

    def hits(self, *flags, **options):
        return self.finish(self.start(*flags, **options))

    def entries(self):
        return sorted(self.folder.glob("llvmcache-*"))

    def test_a_later_process_runs_the_cached_code(self):
        for target in ("--target=cpu", "--target=cuda-sim"):
            self.assertFalse(self.hits(target))
            self.assertTrue(self.hits(target, "--check", values="1x2x64xf32=3"))
        self.assertEqual(self.folder.stat().st_mode & 0o077, 0)

    def test_whatever_changes_the_code_misses(self):
        self.hits()
        for flag in ("--form=safe", "--block-size=16", "--schedule=unroll=8", "--batch-invariant"):
            self.assertFalse(self.hits(flag), flag)
        self.assertFalse(self.hits("--place=arg1:pad=3"))
        self.assertFalse(self.hits("--target=cuda-sim", "--chip=sm_80"))
        self.assertFalse(self.hits("--target=cuda-sim", "--chip=sm_86"))
        self.source.write_text("// A comment changes nothing.\n" + SOURCE)
        self.assertTrue(self.hits())
        self.source.write_text(SOURCE.replace("arith.divf", "arith.mulf"))
        self.assertFalse(self.hits())

    def test_another_build_of_the_compiler_misses(self):
        self.hits()
        tool = Path(shutil.which("softmax-run"))
        library = tool.parent.parent / "lib" / "libsoftmax.so"
        holder = library if b"libsoftmax.so\0" in tool.read_bytes() else tool
        contents = bytearray(holder.read_bytes())
        contents[contents.index(b"\x14\0\0\0\x03\0\0\0GNU\0") + 12] ^= 1  # The build ID.
        other = self.home / holder.name
        other.write_bytes(contents)
        other.chmod(0o755)
        self.environment["LD_LIBRARY_PATH"] = str(self.home)
        self.assertFalse(self.hits(tool=other if holder == tool else tool))
        other.unlink()

    def test_a_damaged_entry_is_rebuilt(self):
        self.hits()
        [entry] = self.entries()
        good = entry.read_bytes()
        self.hits("--form=safe")
        [other] = set(self.entries()) - {entry}
        flipped = good[:300] + bytes([good[300] ^ 1]) + good[301:]
        for damaged in (b"", good[:-1], flipped, other.read_bytes()):
            entry.write_bytes(damaged)
            self.assertFalse(self.hits())
            self.assertEqual(entry.read_bytes(), good)

    def test_processes_share_it(self):
        for process in [self.start() for _ in range(4)]:
            self.finish(process)
        self.assertEqual(len(self.entries()), 1)
        self.assertTrue(self.hits())

    def test_an_unwritable_one_is_no_error(self):
        self.folder.write_text("a file")
        self.assertFalse(self.hits())
        self.assertEqual(self.folder.read_text(), "a file")

    def test_the_oldest_entries_make_room(self):
        self.folder.mkdir()
        for name in ("llvmcache-old", "llvmcache-recent", "notes"):
            with open(self.folder / name, "wb") as file:
                file.truncate(100 << 20)
        yesterday = self.folder.stat().st_mtime - 86400
        os.utime(self.folder / "llvmcache-old", (yesterday, yesterday))
        self.hits()
        self.assertFalse((self.folder / "llvmcache-old").exists())
        self.assertTrue((self.folder / "llvmcache-recent").exists())
        self.assertTrue((self.folder / "notes").exists())
        self.assertTrue(self.hits())

    def test_where_it_lies(self):
        self.hits("--cache-dir=off")
        self.assertFalse(self.folder.exists())
        del self.environment["SOFTMAX_CACHE_DIR"]
        self.environment["XDG_CACHE_HOME"] = str(self.home)
        self.hits()
        self.assertTrue(self.hits(f"--cache-dir={self.home}/softmax-mlir/kernels"))


unittest.main(argv=sys.argv[:1])
