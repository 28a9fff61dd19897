# RUN: rm -rf %t && mkdir %t && %python %s %examples/softmax.mlir %t
"""What the driver says of a card decides its schedules, whatever the cache or a tuning holds."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

source, scratch = map(Path, sys.argv[1:])


def start(*flags, length=40000, **limits):
    """One row, for which a whole H100 takes clusters of 16."""
    command = ["softmax-run", source, "--target=cuda-sim", f"--input=1x1x{length}xf32=random"]
    environment = os.environ | {f"CUDA_SIM_{name}": str(value) for name, value in limits.items()}
    return subprocess.run(
        [*command, "--check", "--stats", *flags],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


class Limits(unittest.TestCase):
    def stats(self, *flags, **limits):
        done = start(*flags, **limits)
        self.assertEqual(done.returncode, 0, done.stderr)
        stats = json.loads(done.stdout)
        return stats | stats["kernels"][0]

    def test_the_largest_cluster_decides_the_schedule_and_the_cache_entry(self):
        for limit, cluster, cached in (
            (16, 16, False),
            (14, 8, False),
            (8, 8, True),
            (7, 4, False),
        ):
            stats = self.stats(f"--cache-dir={scratch / 'cache'}", LARGEST_CLUSTER=limit)
            self.assertIn(f"cluster = {cluster},", stats["schedule"])
            self.assertEqual(stats["cached"], cached)

    def test_a_pinned_cluster_that_does_not_fit_is_named(self):
        done = start("--schedule=cluster = 16", LARGEST_CLUSTER=8)
        self.assertIn("clusters of 16 blocks, but Simulated H100 allows at most 8", done.stderr)

    def test_a_limit_that_is_no_number_is_named(self):
        for name in ("LARGEST_CLUSTER", "MEMORY_POOLS"):
            self.assertIn(f"CUDA_SIM_{name} must be a number, not 'x'", start(**{name: "x"}).stderr)

    def test_a_tuned_cluster_that_does_not_fit_is_passed_over(self):
        file = scratch / "tuning.json"
        # With one element there are few schedules to time.
        self.stats(f"--tuning-file={file}", "--tune", length=1)
        contents = json.loads(file.read_text())
        contents["entries"][0] |= {"sizes": "up to 1x65536, contiguous", "schedule": "cluster = 16"}
        file.write_text(json.dumps(contents))
        for limit in (16, 8):
            stats = self.stats(f"--tuning-file={file}", LARGEST_CLUSTER=limit)
            self.assertEqual(stats["tuned"], limit == 16)

    def test_a_workspace_needs_no_pool(self):
        self.assertIn("splits = 4", self.stats("--schedule=splits = 4", MEMORY_POOLS=0)["schedule"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
