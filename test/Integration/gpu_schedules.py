# RUN: %python %s
"""Every kind of GPU schedule meets the numerical contract. The simulator fails any race."""

import unittest

import numpy as np
from gpu import DEVICES, KINDS, SM_80, add_tests, parse_fields
from harness import Case, check, random
from test_accuracy import difficult_rows
from test_layouts import in_place
from test_values import known_rows, rows_with_one_nan


class Schedules(unittest.TestCase):
    def check(self, kind, device, rows, *options):
        """`rows` holds an array, an op and a type for each case."""
        if kind.needs_clusters and not device.allows_cluster(kind.pins["cluster"]):
            self.skipTest("the card has no clusters of this size")
        if "across" in kind.pins:
            cases = [Case(np.ascontiguousarray(x.T), op, type, axis=0) for x, op, type in rows]
        else:
            cases = [Case(*each) for each in rows]
        done = check(cases, *device.options, f"--schedule={kind.fields}", *options)
        ran = [parse_fields(kernel["schedule"]) for kernel in done.stats["kernels"]]
        for fields in ran:
            self.assertLessEqual(kind.pins.items(), fields.items())
        return ran

    def values(self, kind, device):
        n = kind.length
        special = rows_with_one_nan(n, [0, n // 2, n - 1])
        x = np.vstack([known_rows(n), special, difficult_rows(n), random([2, n])])
        ops = [("softmax", "f32"), ("zero_masked", "bf16"), ("logsumexp", "f32")]
        ran = self.check(kind, device, [(x, op, type) for op, type in ops])
        self.assertEqual(ran[0]["alignment"], "whole" if "across" in kind.pins else "peeled")

    def whole_tiles(self, kind, device):
        x = random([4, kind.length // 8 * 8])
        ran = self.check(kind, device, [(x, "log_softmax", "f16"), (x, "softmax", "f64")])
        self.assertEqual(ran[0]["alignment"], "whole")

    def in_place(self, kind, device):
        x = random([5, kind.length])
        rows = [(x, "softmax", "f16"), (x[:, :3], "log_softmax", "f32")]
        self.check(kind, device, rows, "--place=args:offset=3,pad=2", *in_place(len(rows)))

    def misaligned_safe_form(self, kind, device):
        rows = [(difficult_rows(kind.length), "softmax", "f32")]
        places = ["--place=args:offset=1", "--place=results:offset=2"]
        self.check(kind, device, rows, "--form=safe", *places)

    def every_shift(self, kind, device):
        """With a padding of 1, each row of the input misses the output's boundaries anew."""
        x = random([8, kind.length])
        x[3, 5:-9] = -np.inf
        rows = [(x, "softmax", "bf16"), (x[:4, : kind.length // 8 * 8], "log_softmax", "f32")]
        rows += [(x[:2], "softmax", "f64"), (x[:, :17], "softmax", "f16")]
        self.check(kind, device, rows, "--place=args:offset=1,pad=1")


for kind in KINDS:
    for device in DEVICES:
        tests = [Schedules.values, Schedules.in_place]
        if device != SM_80:
            tests += [Schedules.whole_tiles, Schedules.misaligned_safe_form, Schedules.every_shift]
        elif kind.needs_clusters:
            continue
        for test in tests:
            add_tests(Schedules, test, kind, device)

if __name__ == "__main__":
    unittest.main()
