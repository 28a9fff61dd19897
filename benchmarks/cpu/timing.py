"""Times calls in turns, so that a change in the machine's speed touches all alike."""

from __future__ import annotations

import multiprocessing
import os
import random
import statistics
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any

Call = Callable[[], object]

MIN_ROUNDS = 5
_MAX_ROUNDS = 31
# Very slow calls get fewer than the least number of rounds.
_PATIENCE_SECONDS = 10
_WARM_UP_SECONDS = 0.002
_TURN_SECONDS = 0.004
_LONGEST_SPIN_SECONDS = 5
# Long enough for the scheduler to settle, as it would in a program.
_STRETCH_SECONDS = 0.05
_LEAST_STRETCHES = 3


def _other_threads() -> set[int]:
    return set(map(int, os.listdir("/proc/self/task"))) - {threading.get_native_id()}


def _is_another_thread_running() -> bool:
    for thread in _other_threads():
        with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            status = Path(f"/proc/self/task/{thread}/stat").read_text()
            if status.rpartition(")")[2].split()[0] == "R":
                return True
    return False


def _confine(caller: set[int], others: set[int]) -> None:
    os.sched_setaffinity(0, caller)
    for thread in _other_threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread, others)


@contextmanager
def _own_core() -> Iterator[None]:
    """Linux may wake a worker on the caller's core, where each spins away the other's time."""
    cores = os.sched_getaffinity(0)
    own = {min(cores)}
    _confine(own, cores - own or own)
    try:
        yield
    finally:
        _confine(cores, cores)


def _wait_for_idle_threads() -> None:
    """Every pool spins after a call, which speeds its own next call and slows anyone else's."""
    deadline = perf_counter() + _LONGEST_SPIN_SECONDS
    while _is_another_thread_running():
        if perf_counter() > deadline:
            raise SystemExit("bench: a pool's threads never sleep; is OMP_WAIT_POLICY set?")


def _repeat(call: Call, seconds: float, other_work: Call | None = None) -> list[float]:
    times: list[float] = []
    deadline = perf_counter() + seconds
    while True:
        if other_work:
            other_work()
        start = perf_counter()
        call()
        end = perf_counter()
        times.append(end - start)
        if end > deadline:
            return times


def _take_turn(call: Call) -> float:
    _wait_for_idle_threads()
    # Starts or wakes this contestant's threads, and leaves the caches as it would leave them.
    _repeat(call, _WARM_UP_SECONDS)
    with _own_core():
        return statistics.median(_repeat(call, _TURN_SECONDS))


def race(calls: Mapping[str, Call], seconds: float) -> dict[str, float]:
    """Each call's median time, over rounds in shuffled order that last about `seconds` in all."""
    turns: dict[str, list[float]] = {name: [] for name in calls}
    shuffler = random.Random(0)
    start = perf_counter()
    for finished in range(_MAX_ROUNDS):
        allowed = seconds if finished >= MIN_ROUNDS else max(seconds, _PATIENCE_SECONDS)
        if perf_counter() - start > allowed:
            break
        for name in shuffler.sample(list(calls), len(calls)):
            turns[name].append(_take_turn(calls[name]))
    return {name: statistics.median(times) for name, times in turns.items()}


def mean_times(
    calls: Mapping[str, Call], seconds: float, least_rounds: int = MIN_ROUNDS, is_warm: bool = False
) -> dict[str, float]:
    """Each call's mean time in a loop that never pauses. The order turns round in each round."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    order = list(calls)
    for name in () if is_warm else order:
        calls[name]()  # Compiles.
        _repeat(calls[name], _STRETCH_SECONDS)
    start, rounds = perf_counter(), 0
    while rounds < least_rounds or rounds % 2 or perf_counter() - start < seconds:
        for name in order:
            times[name] += _repeat(calls[name], _STRETCH_SECONDS)
        order.reverse()
        rounds += 1
    return {name: statistics.fmean(each) for name, each in times.items()}


def mean_times_between(
    calls: Mapping[str, Call], other_work: Call, seconds: float
) -> dict[str, float]:
    """Each call's own mean time, in a loop with `other_work` that never pauses.

    A program has just one of the contestants, so the others' threads sleep before its turn.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}
    start, rounds = perf_counter(), 0
    while rounds < _LEAST_STRETCHES or perf_counter() - start < seconds:
        for name, call in calls.items():
            _wait_for_idle_threads()
            _repeat(call, _WARM_UP_SECONDS, other_work)
            times[name] += _repeat(call, _STRETCH_SECONDS, other_work)
        rounds += 1
    return {name: statistics.fmean(each) for name, each in times.items()}


@contextmanager
def in_fresh_process() -> Iterator[Callable[..., Any]]:
    """Gives a way to call functions where the threads and the allocator have their defaults."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield lambda function, *arguments: process.submit(function, *arguments).result()
