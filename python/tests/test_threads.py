"""Whose threads a call runs on, and how many; forks; the interpreter's exit."""

import re
import textwrap

import pytest
import softmax_mlir as sm
import torch
from support import check, example, normal, run_python

# Thread pools last as long as their process, so most tests need a new one.
PRELUDE = """
import os, threading, time
import numpy as np
from support import check, example, normal

def count_threads():
    return len(os.listdir("/proc/self/task"))

def in_child(function):
    if (child := os.fork()) == 0:
        import signal
        signal.alarm(120)
        function()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""


def run_script(script, **variables):
    return run_python("-c", PRELUDE + textwrap.dedent(script), **variables)


def test_the_default_follows_omp_num_threads_and_affinity():
    run_script("""
        import softmax_mlir as sm

        def expect(count, variable, cores=os.sched_getaffinity(0)):
            def compare():
                os.environ["OMP_NUM_THREADS"] = variable
                os.sched_setaffinity(0, cores)
                assert sm.get_num_threads() == count, variable

            in_child(compare)

        os.environ.pop("OMP_NUM_THREADS", None)
        default = sm.get_num_threads()
        for variable in ("1", "1,4"):
            expect(1, variable)
        for variable in ("100000000000000000000", "", "0", "-1", "many"):
            expect(default, variable)
        expect(1, "8", {min(os.sched_getaffinity(0))})
    """)


@pytest.mark.parametrize(("theirs", "limit", "expected"), [(1, 4, 1), (3, 0, 3), (4, 2, 2)])
def test_a_tensor_is_scheduled_for_the_threads_that_it_gets(theirs, limit, expected):
    kernel, x = sm.compile(example("softmax")), normal(1, 1, 200000)
    tensor, before = torch.from_numpy(x), torch.get_num_threads()

    def splits(array):
        schedule = kernel.stats(array)["kernels"][0]["schedule"]
        return int(re.search(r"splits = (\d+)|$", schedule)[1] or 1)

    try:
        torch.set_num_threads(theirs)
        sm.set_num_threads(limit)
        assert splits(tensor) == expected
        check("softmax", kernel(tensor), x)
        sm.set_num_threads(4)
        assert splits(x) == 4
    finally:
        torch.set_num_threads(before)
        sm.set_num_threads(0)


def test_tensors_run_on_pytorchs_threads_and_arrays_on_ours():
    run_script("""
        import torch, softmax_mlir as sm, softmax_mlir.torch as smt
        from concurrent.futures import ThreadPoolExecutor

        torch.set_num_threads(3)
        x = normal(1, 64, 5000)
        tensor, leaf = torch.from_numpy(x), torch.from_numpy(x).requires_grad_()
        ones, kernel = torch.from_numpy(np.ones_like(x)), sm.compile(example("softmax"))
        calls = [
            lambda: sm.softmax(tensor),
            lambda: sm.attention(*[tensor.view(1, 5, 1000, 64)[:, :, :200]] * 3),
            lambda: kernel(tensor),
            lambda: smt.log_softmax(tensor),
            lambda: torch.ops.softmax_mlir.gradient(tensor, 2, ones, "softmax"),
            lambda: sm.softmax(leaf).backward(ones),
        ]

        def list_threads():
            return set(os.listdir("/proc/self/task"))

        def count_started(call):
            before = list_threads()
            call()
            return len(list_threads() - before)

        def share_with_pytorch(call):
            # Each host thread has a team of its own, which its first parallel work starts.
            assert count_started(call) == 2
            assert count_started(tensor.exp) == 0
            subnormal = torch.full([1 << 20], 2.0**-126) / 2
            assert subnormal.view(torch.int32).all(), "a thread still flushes to zero"

        # The first backward pass starts a thread for each GPU.
        sm.softmax(torch.zeros(1, requires_grad=True)).backward()
        for call in calls:
            with ThreadPoolExecutor(1) as host:
                host.submit(share_with_pytorch, call).result()
        sm.set_num_threads(5)
        assert count_started(lambda: sm.softmax(x)) == 4
    """)


def test_a_child_works_after_pytorchs_threads_have_run():
    run_script("""
        import torch

        def use_both_counts():
            import softmax_mlir as sm
            for threads in (1, 3):
                torch.set_num_threads(threads)
                before = count_threads()
                check("softmax", sm.softmax(tensor).numpy(), x)
                assert count_threads() - before == threads - 1

        torch.set_num_threads(2)
        x = normal(64, 5000)
        tensor = torch.from_numpy(x)
        tensor.exp()
        in_child(use_both_counts)  # It is the first to import the package.
        import softmax_mlir as sm
        in_child(use_both_counts)
        sm.softmax(tensor)
        in_child(use_both_counts)
    """)


@pytest.mark.parametrize(
    "call",
    [
        "sm.softmax(x)",
        "sm.compile(example('softmax'))(x)",
        "sm.compile(example('softmax')).emit('asm')",
        "sm.softmax(Slow())",
    ],
)
def test_exit_while_daemon_threads_are_in_calls(call):
    script = f"""
        import softmax_mlir as sm

        class Slow:
            "Takes the call back into Python, where it gives up the GIL."
            def __dlpack__(self, **options):
                time.sleep(0.005)
                return x.__dlpack__(**options)

        class Lingering:
            "Keeps the interpreter finalizing until the threads have asked for the GIL."
            def __del__(self, sleep=time.sleep):
                sleep(0.3)

        def keep_calling():
            while True:
                {call}
                started.release()

        x, started = normal(1, 64, 5000), threading.Semaphore(0)
        sm.lingering = Lingering()
        for _ in range(3):
            threading.Thread(target=keep_calling, daemon=True).start()
        assert started.acquire(timeout=120)
    """
    run_script(script, SOFTMAX_CACHE_DIR="off")


def test_exit_handlers_can_call_and_can_join_a_thread_that_does():
    script = """
        import atexit

        def work():
            stop.wait()
            print(sm.softmax(np.zeros(2)))

        @atexit.register  # Before the package's own, so it runs after that.
        def finish():
            stop.set()
            worker.join(120)
            print(sm.softmax(np.zeros(4)))

        import softmax_mlir as sm
        stop, worker = threading.Event(), threading.Thread(target=work, daemon=True)
        worker.start()
    """
    assert run_script(script) == "[0.5 0.5]\n[0.25 0.25 0.25 0.25]\n"


def test_a_child_exits_though_its_parent_was_in_a_call():
    run_script("""
        import sys, softmax_mlir as sm

        class Blocked:
            def __dlpack__(self, **options):
                inside.set()
                go.wait()
                return np.zeros(2).__dlpack__(**options)

        inside, go = threading.Event(), threading.Event()
        threading.Thread(target=sm.softmax, args=[Blocked()]).start()
        inside.wait()
        try:
            in_child(sys.exit)
        finally:
            go.set()
    """)
