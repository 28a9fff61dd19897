"""`sm.compile`, and the package among threads and processes."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import softmax_mlir as sm
import torch
from softmax_mlir import _loss_programs as losses
from softmax_mlir import _programs as programs
from softmax_mlir.torch import _programs as training
from support import check, example, normal


@pytest.mark.parametrize(("form", "sweeps"), [("safe", 3), ("online", 2), ("blocked", 2)])
def test_forms(form, sweeps):
    kernel, x = sm.compile(example("softmax"), form=form), normal(2, 3, 20)
    check("softmax", kernel(x), x)
    [stats] = kernel.stats(x)["kernels"]
    assert (stats["form"], stats["sweeps"]) == (form, sweeps)


def test_scalar_arguments():
    kernel, x = sm.compile(example("scaled_masked_softmax")), normal(5, 5)
    for scale in (0.3, 2, np.float32(0.5), torch.tensor(0.25)):
        scores = np.where(np.tri(5), x * np.float32(float(scale)), -np.inf)
        check("softmax", kernel(x, scale), scores)
    with pytest.raises(TypeError, match="str"):
        kernel(x, "1")
    with pytest.raises(TypeError, match="takes 2 arguments, but was given 1"):
        kernel(x)
    with pytest.raises(sm.GradientError):
        kernel(x, torch.tensor(1.0, requires_grad=True), out=np.empty_like(x))


def test_several_results():
    kernel, x = sm.compile(example("softmax_topk")), normal(2, 30)
    best, indices = kernel(x)
    np.testing.assert_array_equal(indices, np.argsort(-x)[:, :5])
    out = (np.zeros_like(best), np.zeros_like(indices))
    assert kernel(x, out=out)[1] is out[1]
    np.testing.assert_array_equal(out, (best, indices))
    with pytest.raises(TypeError, match="has 2 results, but out has 1"):
        kernel(x, out=best)


def test_more_arguments_than_fit_on_the_stack():
    parameters = ", ".join(f"%x{n}: tensor<?xf32>" for n in range(20))
    body = "%y = softmax.softmax %x19 axis(0) : tensor<?xf32>\n return %y : tensor<?xf32>"
    kernel = sm.compile(f"func.func @last({parameters}) -> tensor<?xf32> {{ {body} }}")
    arrays = list(normal(20, 7))
    check("softmax", kernel(*arrays), arrays[-1])


def test_entry():
    text, x = example("logsumexp") + example("log_softmax"), normal(2, 30)
    check("log_softmax", sm.compile(text, entry="log_softmax")(x), x)
    with pytest.raises((sm.Error, ValueError), match="log_softmax"):
        sm.compile(text)


def test_errors_carry_the_diagnostics():
    with pytest.raises(sm.Error, match=":18:21: use of undeclared"):
        sm.compile(example("softmax").replace("math.exp %shifted", "math.exp %missing"))
    with pytest.raises(ValueError, match="tpu"):
        sm.compile(example("softmax"), target="tpu")
    with pytest.raises(ValueError, match=r"\b3\b.*\b4\b|\b4\b.*\b3\b"):
        sm.compile(example("cross_entropy"))(normal(4, 9), np.zeros(3, np.int64))


def test_the_simulator_takes_host_arrays():
    kernel, x = sm.compile(example("log_softmax"), target="cuda-sim"), normal(4, 100)
    check("log_softmax", kernel(x[::-1, ::2]), x[::-1, ::2])
    assert kernel(torch.zeros(0, 3)).shape == (0, 3)
    assert "residency = registers" in kernel.stats(x)["kernels"][0]["schedule"]
    y = x.copy()
    kernel(y[:, :50], out=y[:, 50:])
    check("log_softmax", y[:, 50:], x[:, :50])
    np.testing.assert_array_equal(y[:, :50], x[:, :50])
    with pytest.raises(ValueError, match="overlaps"):
        kernel(y[1:], out=y[:-1])
    assert ".entry" in kernel.emit("ptx")


def test_emit():
    kernel = sm.compile(example("softmax"))
    assert "define" in kernel.emit("llvm") and "define" in kernel.emit("llvm", normal(1, 2, 3))


ROWS = programs.Rows("bf16", 2, 1)
OPTIONS = programs.Score(True, True, programs.Broadcast("i1", (True,)))
ATTENTION = programs.Attention(True, True, True, "f32", True, True)


@pytest.mark.parametrize(
    "text",
    [
        programs.softmax(ROWS, "f32", OPTIONS, True),
        programs.log_softmax(ROWS, "f32", OPTIONS),
        programs.logsumexp(ROWS, "bf16"),
        programs.softmax_topk(ROWS, "bf16", 4),
        losses.cross_entropy(ROWS, losses.CrossEntropy("i32"), losses.Reduction("none", "f32")),
        programs.attention("f16", OPTIONS._replace(temperature=False), ATTENTION),
        training.reduce_shard(ROWS, "i64", programs.Score(), False),
        training.merge_shards(programs.Rows("f32", 2, 0), "f32", "i64", False),
    ],
    ids=lambda text: text.split("@")[1].split("(")[0],
)
def test_the_online_form_is_derived(text):
    derived = sm.compile(text).emit("online")
    assert "softmax.online" not in text and derived.count("softmax.online") == 1
    assert "softmax.reduce max" not in derived


def test_num_threads():
    default, x = sm.get_num_threads(), normal(64, 5000)
    try:
        sm.set_num_threads(3)
        assert sm.get_num_threads() == 3
        check("softmax", sm.softmax(x), x)
        with pytest.raises(ValueError):
            sm.set_num_threads(-1)
    finally:
        sm.set_num_threads(0)
    assert sm.get_num_threads() == default


def test_many_threads_share_a_cold_kernel():
    kernel = sm.compile(example("log_softmax"))
    inputs = [normal(9, 3000 + n, seed=n) for n in range(32)]
    with ThreadPoolExecutor(8) as pool:
        for x, y in zip(inputs, pool.map(kernel, inputs)):
            check("log_softmax", y, x)


def test_the_gil_is_released():
    """With so long a switch interval, the other thread runs only if a call lets it."""
    x = normal(64, 50000)
    sm.softmax(x, out=x)
    go, seen = threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), seen.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        ran = any(sm.softmax(x, out=x) is x and seen for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert ran


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_runs_and_compiles():
    x = normal(64, 5000)

    def child():
        check("softmax", sm.softmax(x), x)
        check("softmax", sm.compile(example("naive_softmax"))(x), x)

    sm.softmax(x)
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0
