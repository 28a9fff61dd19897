"""What ptxas makes of attention on tensor cores. `attention_sass.py` covers many more cases."""

import shutil

import matrix_loops
import pytest
from attention_code import Case, emit_ptx
from attention_sass import find_main_loop
from triton_attention import Tiles, compile_attention

pytestmark = pytest.mark.skipif(not shutil.which("ptxas"), reason="needs the CUDA Toolkit")


@pytest.mark.parametrize(
    ("case", "chip"),
    [
        (Case(128, "bf16", queries=1, keys=8192, group=4, rounds=False), "sm_80"),
        (Case(128, "f16", queries=16, keys=8192, group=4, rounds=False), "sm_90"),
        (Case(64, "bf16", causal=True, rounds=False), "sm_100"),
        (Case(128, "f16", causal=True, rounds=False), "sm_80"),
        (Case(128, "bf16", causal=True), "sm_100"),
        (Case(128, "bf16", causal=True, backward=True), "sm_90"),
    ],
    ids=str,
)
def test_nothing_spills(case, chip):
    counted = matrix_loops.count(emit_ptx(case, chip), chip)
    assert sum(bool(loops) for _, loops in counted) == (3 if case.backward else 1)
    assert not any(kernel.spilled_bytes for kernel, _ in counted)


@pytest.mark.parametrize("depth", [64, 128])
def test_the_main_loop_is_no_longer_than_that_of_triton(depth):
    """These are the tiles with which it does best."""
    theirs = compile_attention("bf16", depth, False, Tiles(128, 128, 8, 2))[0]
    kernel, loop = find_main_loop(emit_ptx(Case(depth, "bf16"), "sm_80"), "sm_80")
    assert loop.cost <= find_main_loop(theirs, "sm_80")[1].cost
    assert kernel.spilled_bytes == 0
