# RUN: %python %s
"""Which schedule each shape gets, and that it is right on both sides of every threshold."""

import unittest

import numpy as np
from gpu import DEVICES, SIMULATED, SM_80, SM_90, add_tests, emit, parse_fields, parse_plans
from harness import EXAMPLES, Case, check, random, run
from numpy.testing import assert_array_equal
from programs import build_function
from reference import assert_within, expect

FIELDS = ("residency", "workers", "cluster", "splits")

# The longest bf16 row of each schedule, its FIELDS, and those of a row that is one longer.
MANY_ROWS = {
    SM_90: [
        (16, "registers 1 1 1", "registers 2 1 1"),
        (256, "registers 16 1 1", "registers 32 1 1"),
        (2048, "registers 32 1 1", "registers 64 1 1"),
        (8192, "registers 128 1 1", "registers 256 1 1"),
        (16384, "registers 256 1 1", "registers 256 2 1"),
        (131072, "registers 256 8 1", "registers 256 16 1"),
        (262144, "registers 256 16 1", "registers 512 16 1"),
        (524288, "registers 512 16 1", "scratch 512 16 1"),
        (786432, "scratch 512 16 1", "streaming 256 1 1"),
    ],
    SM_80: [
        (16384, "registers 256 1 1", "registers 512 1 1"),
        (32768, "registers 512 1 1", "streaming 256 1 1"),
    ],
}
TWO_ROWS = {
    SM_90: [
        (4095, "registers 256 1 1", "registers 128 2 1"),
        (32767, "registers 256 8 1", "registers 128 16 1"),
        (262144, "registers 256 16 1", "streaming 256 1 128"),
    ],
    SM_80: [(16384, "registers 256 1 1", "streaming 256 1 8")],
}


def summarise(fields):
    """The attribute leaves out fields that have their default."""
    defaults = {"residency": "streaming"}
    return " ".join(fields.get(name, defaults.get(name, "1")) for name in FIELDS)


def around(thresholds):
    for longest, within, beyond in thresholds:
        yield [(longest - 1, within), (longest, within), (longest + 1, beyond)]


class Choice(unittest.TestCase):
    def many_rows(self, device):
        # So many long rows would take minutes, so two of them run in the schedule of all.
        for lengths in around(MANY_ROWS[device]):
            cases = [Case(random([2, length]), type="bf16") for length, _ in lengths]
            inputs = [f"65536x{length}xbf16" for length, _ in lengths]
            text = emit("schedule", build_function(cases), inputs, *device.options)
            chosen = parse_plans(text)
            self.assertEqual([summarise(each) for each in chosen], [s for _, s in lengths])
            for group, (_, schedule) in ((cases[:2], lengths[1]), (cases[2:], lengths[2])):
                pins = ", ".join(map(" = ".join, zip(FIELDS, schedule.split())))
                done = check(group, *device.options, f"--schedule={pins}")
                self.assertEqual(summarise(done.schedule), schedule)

    def two_rows(self, device):
        for lengths in around(TWO_ROWS[device]):
            done = check([Case(random([2, n]), type="bf16") for n, _ in lengths], *device.options)
            ran = [summarise(parse_fields(each["schedule"])) for each in done.stats["kernels"]]
            self.assertEqual(ran, [schedule for _, schedule in lengths])

    def more_rows_than_a_grid_s_height(self, device):
        cases = [Case(random([65536, 6])), Case(random([2, 2, 70000]), axis=1)]
        done = check(cases, *device.options)
        short, across = (parse_fields(kernel["schedule"]) for kernel in done.stats["kernels"])
        self.assertEqual((short["workers"], short["across"], across["across"]), ("1", "-1", "2"))

    def a_few_long_rows_on_another_axis(self, device):
        for shape, least_blocks in (([300_001, 4], 256), ([2, 20_000, 19], 128)):
            x = random(shape)
            cases = [Case(x, axis=len(shape) - 2), Case(x, "logsumexp", "bf16", len(shape) - 2)]
            schedule = check(cases, *device.options).schedule
            tiles = x.size // shape[-2] / int(schedule["width"]) / int(schedule["rows"])
            self.assertGreaterEqual(tiles * int(schedule["splits"]), least_blocks)

    def top_k_of_a_few_long_rows(self, device):
        x = random([3, 600_001])
        # Ties between slices, a slice that has all of the best, and rows of nothing.
        x[0, 17::90_000], x[1, -9:], x[2, 3:] = 40, 40 + np.arange(9), -np.inf
        done = run(EXAMPLES / "softmax_topk.mlir", [x], *device.options, results=2)
        self.assertGreaterEqual(int(done.schedule["splits"]), 128)
        best = np.argsort(-x, kind="stable")[:, :5]
        assert_array_equal(done.outputs[1], best)
        expected = (np.take_along_axis(each, best, 1) for each in expect("softmax", x))
        assert_within(done.outputs[0], *expected)

    def batch_invariance(self, device):
        probes = [
            (Case(random([1, 77]), type="bf16"), 700),
            (Case(random([1, 4096]), "logsumexp"), 150),
            (Case(random([1, 50257])), 9),
            (Case(random([1, 131072]), "log_softmax"), 2),
        ]

        def get_bits(is_batched, *places):
            cases = []
            for probe, rows in probes:
                others = random([rows if is_batched else 0, probe.x.shape[1]], seed=1)
                cases.append(Case(np.vstack([others, probe.x]), probe.op, probe.type))
            options = [*device.options, "--batch-invariant", *places]
            done = run(build_function(cases), [c.x for c in cases], *options, results=len(cases))
            return [output[-1:] for output in done.outputs]

        alone = get_bits(False)
        for (probe, _), actual in zip(probes, alone):
            assert_within(actual, *expect(probe.op, probe.x, element=probe.type))
        for others in (
            get_bits(True),
            get_bits(True, "--place=args:offset=1,pad=2", "--place=results:offset=3"),
            get_bits(False, "--place=args:offset=2", "--place=results:offset=2"),
        ):
            for actual, expected in zip(others, alone):
                assert_array_equal(actual, expected)


for device in SIMULATED:
    add_tests(Choice, Choice.many_rows, device)
    add_tests(Choice, Choice.two_rows, device)
for device in DEVICES:
    add_tests(Choice, Choice.more_rows_than_a_grid_s_height, device)
    add_tests(Choice, Choice.a_few_long_rows_on_another_axis, device)
    add_tests(Choice, Choice.top_k_of_a_few_long_rows, device)
    add_tests(Choice, Choice.batch_invariance, device)

if __name__ == "__main__":
    unittest.main()
