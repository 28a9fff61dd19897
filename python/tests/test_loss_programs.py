"""The losses' programs and their derived gradients: their sweeps, the GPU, and guarded buffers."""

import zlib

import harness
import numpy as np
import pytest
import reference
import softmax_mlir as sm
import softmax_mlir.torch as smt
import torch
import torch.distributed as dist
from loss_cases import CASES, bind, compare, draw, evaluate
from softmax_mlir import _native
from softmax_mlir._autograd import as_tuple
from softmax_mlir._compile import Kernel
from support import to_f64

SHARDED = {
    "sharded_token_logprobs": lambda t: smt.sharded_token_logprobs(t["x"], t["labels"], 0, 0.7),
    "sharded_kl_div": lambda t: smt.sharded_kl_div(t["x"], t["y"], t["heats"], mask=t["keep"]),
}
FUNCTIONS = {case: bind(case, sm) for case in CASES} | SHARDED


@pytest.fixture
def record_runs(monkeypatch):
    """Gives a function that lists each run of a native kernel in a case and its gradient."""
    runs, run = [], _native.Kernel.run

    def spy(kernel, arguments, out):
        results = run(kernel, arguments, out)
        plain = [x.detach() if isinstance(x, torch.Tensor) else x for x in arguments]
        runs.append((Kernel(kernel), plain, [y.clone() for y in as_tuple(results)]))
        return results

    def record(case, tensors):
        with monkeypatch.context() as patch:
            patch.setattr(_native.Kernel, "run", spy)
            # Two ranks, of which the second has an empty shard.
            patch.setattr(dist, "get_world_size", lambda group: 2)
            patch.setattr(dist, "get_rank", lambda group: 0)
            patch.setattr(dist, "all_gather", gather_empty_shard)
            patch.setattr(dist, "all_reduce", lambda tensor, group: None)
            evaluate(FUNCTIONS[case], tensors)
        return runs

    def gather_empty_shard(every, own, group):
        every[1].zero_()[0] = -torch.inf

    return record


@pytest.mark.parametrize("case", FUNCTIONS)
def test_one_sweep_that_stores_nothing_as_long_as_a_row(case, record_runs):
    kernel, arguments, results = record_runs(case, draw((2, 3), 5000))[0]
    first, *others = kernel.stats(*arguments)["kernels"]
    assert first["sweeps"] == 1 and "residency = streaming" in first["schedule"]
    assert [each["sweeps"] for each in others] in ([], [1], [2])
    assert max(each.numel() for each in results) == 6
    assert "tensor.empty" in (text := kernel.emit("online"))
    assert not any("?x?x?" in line for line in text.splitlines() if "tensor.empty" in line)


def as_input(argument):
    if isinstance(argument, torch.Tensor):
        return argument.numpy()
    return f"{'f32' if isinstance(argument, float) else 'i64'}={argument}"


SIMULATED = ["--target=cuda-sim", "--place=args:pad=5,offset=1"]
# Each program gets one of these.
GUARDED = [
    ["--target=cpu", "--place=args:tight", "--place=results:tight"],
    ["--target=cpu", "--place=args:front", "--place=results:pad=3,front", "--place=scratch:front"],
    ["--target=cpu", "--place=args:transposed,pad=1", "--place=results:offset=1"],
]


@pytest.mark.parametrize("case", FUNCTIONS)
def test_on_the_simulator_and_on_guarded_buffers(case, record_runs):
    """Each run, forward and backward, gives what the plain call did, which other tests check."""
    for kernel, arguments, expected in record_runs(case, draw((2, 3), 1031)):
        text, inputs = kernel.emit("import"), list(map(as_input, arguments))
        for options in (SIMULATED, GUARDED[zlib.crc32(text.encode()) % len(GUARDED)]):
            done = harness.run(text, inputs, *options, results=len(expected))
            # What follows a forward function's first results depends on the schedule.
            count = 1 if "_forward" in text else len(expected)
            for actual, wanted in zip(done.outputs[:count], expected):
                reference.assert_near(np.float64(actual), to_f64(wanted), " ".join(options))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("case", ["everything", "soft", "token_logprobs_masked", "kl_div"])
@pytest.mark.parametrize("loss_target", ["cuda-sim"], indirect=True)
def test_a_gradient_from_what_the_simulator_saved(case, dtype, loss_target):
    element = "bf16" if dtype == torch.bfloat16 else "f32"
    compare(bind(case, sm), bind(case), draw((3,), 9001, dtype), element)
