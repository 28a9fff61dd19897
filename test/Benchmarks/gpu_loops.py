# RUN: env PYTHONPATH=%root/benchmarks/gpu %python %s
"""The count of a matrix loop's instructions, on listings that can be counted by hand."""

import re
import unittest

from machine_code import parse
from matrix_loops import find_loops


def count(text):
    """Takes instructions between semicolons, where `name:` is a label and `$name` its address.

    Gives each loop's HMMAs, the length of its path, and that of its whole.
    """
    lines = [line.strip().rpartition(": ") for line in text.split(";")]
    labels = {label: hex(16 * n) for n, (label, _, _) in enumerate(lines)}
    listing = "".join(
        f"  /*{16 * n:04x}*/   {line} ;   /* 0x000fe40000000f00 */\n"
        for n, (_, _, line) in enumerate(lines)
    )
    loops = find_loops(parse(re.sub(r"\$(\w+)", lambda name: labels[name[1]], listing)))
    return [(each.path["HMMA"], each.path.total(), each.whole.total()) for each in loops]


class Loops(unittest.TestCase):
    def test_a_straight_loop(self):
        text = "HMMA; top: HMMA.16816.F32 R0, R4, R8, R0; @P1 FMUL; HMMA; @!P0 BRA $top; EXIT"
        self.assertEqual(count(text), [(2, 4, 4)])

    def test_only_loops_with_an_hmma_count(self):
        self.assertEqual(count("HMMA; top: FADD; @P0 BRA $top; HMMA; EXIT; end: BRA $end"), [])

    def test_the_path_skips_a_mask_but_no_hmma(self):
        text = """top: @P2 BRA $next; HMMA; @P1 BRA $clear; FSEL; FSEL; clear: HMMA;
            next: @P0 BRA $top; EXIT"""
        self.assertEqual(count(text), [(2, 5, 7)])

    def test_the_path_fetches_a_later_block(self):
        text = """top: @P2 BRA $work; @P1 BRA $ragged; LDGSTS; BRA $work;
            ragged: SEL; SEL; LDGSTS; work: HMMA; @P0 BRA $top; EXIT"""
        self.assertEqual(count(text), [(1, 6, 9)])

    def test_a_slow_second_try_is_off_the_path(self):
        text = """top: HMMA; HMMA; @P1 BRA $next; FSEL; FSEL; FSEL; HMMA;
            next: @P0 BRA $top; EXIT"""
        self.assertEqual(count(text), [(2, 4, 8)])

    def test_the_cheaper_of_two_versions(self):
        text = """top: BRA P1, $plain; HMMA; FSEL; BRA $next; plain: HMMA;
            next: @P0 BRA $top; EXIT"""
        self.assertEqual(count(text), [(1, 3, 6)])

    def test_a_block_that_lies_after_the_exit_is_no_loop(self):
        text = """top: HMMA; BRA.DIV ~URZ, $slow; SHFL; back: HMMA; @P0 BRA $top; EXIT;
            slow: WARPSYNC; SHFL; BRA $back"""
        self.assertEqual(count(text), [(2, 5, 8)])

    def test_innermost_loops_and_the_cheapest_first(self):
        text = """outer: HMMA; masked: HMMA; FSEL; @P0 BRA $masked;
            plain: HMMA; HMMA; copy: LDGSTS; @P1 BRA $copy; @P0 BRA $plain; @P2 BRA $outer; EXIT"""
        self.assertEqual(count(text), [(2, 5, 5), (1, 3, 3)])

    def test_a_loop_that_is_entered_in_the_middle_and_left_by_a_call(self):
        text = "BRA $test; top: HMMA; FADD; test: @P0 CALL.REL.NOINC $end; BRA $top; end: EXIT"
        self.assertEqual(count(text), [(1, 4, 4)])


if __name__ == "__main__":
    unittest.main()
