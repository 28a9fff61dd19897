"""Plain softmax: ours in each form, the peers and a copy."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import softmax_mlir as sm
import torch
from report import MICROSECONDS, PER_ELEMENT, Report, Result

from . import accuracy, machine, ours, peers
from .bench import COPY, Bench, Contestant, copies, ratio, threads_label, times
from .shapes import BETWEEN, Shape, draw_shapes
from .timing import Call, in_fresh_process, mean_times_between

_CONTESTANTS = (ours.NAME, *ours.FORCED_FORMS, *peers.SOFTMAX, COPY)
# So little work that a call's fixed cost is all that is timed.
_TINY = Shape.parse("1x8")
_MANY_ROWS = 64
# Against the fastest peer, and for rows out of cache against a copy.
_MEAN_GOAL, _LEAST_GOAL, _COPY_GOAL = 2.3, 1.4, 1.25


def speedup(result: Result, call_costs: Mapping[str, float] | None = None) -> float:
    """Over the fastest peer."""
    net = {name: time - (call_costs or {}).get(name, 0) for name, time in result.seconds.items()}
    fastest = min(time for name, time in net.items() if name in peers.SOFTMAX)
    own = net.get(ours.NAME, 0)
    return fastest / own if min(fastest, own) > 0 else math.nan


def _measure(bench: Bench, shape: Shape, forms: Sequence[str]) -> list[Result]:
    """Gives a result for each thread count. All contestants use the same two buffers."""
    x = shape.logits()
    y = torch.empty_like(x)
    expected = accuracy.softmax(x, shape.axis)
    results = []
    for threads in bench.each_thread_count():
        result = Result(threads, str(shape), shape.elements, 2 * shape.bytes)
        contestants = {ours.NAME: Contestant(ours.softmax(shape, x, y), [expected], [y])}
        for form in forms:
            allowed = expected.with_serial_sum(shape.length) if form == "online" else expected
            contestants[form] = Contestant(ours.softmax(shape, x, y, form), [allowed], [y])
        for name, set_up in peers.SOFTMAX.items():
            try:
                contestants[name] = Contestant(set_up(x, y, shape.axis), [expected], [y])
            except NotImplementedError as error:
                result.failures[name] = str(error)
        bench.measure(result, contestants | copies(x, y))
        if ours.NAME in result.seconds:
            form = ours.chosen_form(shape, x, y)
            result.note = f"{times(speedup(result))} the fastest peer; auto is {form}"
        results.append(result)
    return results


def _streams_many_rows(shape: Shape) -> bool:
    is_plain = shape.element == "f32" and shape.is_last_axis
    return is_plain and shape.rows >= _MANY_ROWS and 2 * shape.bytes > machine.largest_cache_bytes()


def _auto_over_best_form(result: Result) -> float:
    best = min(ours.FORCED_FORMS, key=lambda form: result.seconds.get(form, math.inf))
    return ratio(result, ours.NAME, best)


def _judge_speed(bench: Bench, topic: str, results: Mapping[Shape, Result]) -> None:
    speedups = {result.name: speedup(result) for result in results.values()}
    goal = f"{topic} {_MEAN_GOAL} times the fastest peer, as a geometric mean"
    bench.require_mean(goal, speedups, _MEAN_GOAL)
    bench.require_at_least(f"{topic} {_LEAST_GOAL} times it at every shape", speedups, _LEAST_GOAL)

    large = [result for shape, result in results.items() if _streams_many_rows(shape)]
    over_copy = {each.name: ratio(each, ours.NAME, COPY) for each in large if COPY in each.seconds}
    goal = f"{topic} many f32 rows out of cache within {_COPY_GOAL} times a copy's time"
    bench.require_at_most(goal, over_copy, _COPY_GOAL)


def _judge(bench: Bench, report: Report, threads: str, call_costs: Mapping[str, float]) -> None:
    results = {shape: report.results[threads, str(shape)] for shape in bench.shapes}
    topic = f"Softmax, {threads}:"
    _judge_speed(bench, topic, results)

    net = {result.name: speedup(result, call_costs) for result in results.values()}
    bench.require_mean(f"{topic} that mean, with each one's cost of a call off", net, _MEAN_GOAL)

    over_best = {result.name: _auto_over_best_form(result) for result in results.values()}
    bench.require_at_most(f"{topic} `auto` within 5% of the best forced form", over_best, 1.05)


def run_suite(bench: Bench) -> None:
    report = bench.open_report("softmax", "Softmax", _CONTESTANTS, [PER_ELEMENT, MICROSECONDS])
    tiny = _measure(bench, _TINY, forms=())
    costs = [
        f"- {result.group}: "
        + ", ".join(f"{name} {seconds * 1e6:.1f}" for name, seconds in result.seconds.items())
        for result in tiny
    ]
    introduction = f"Every time below includes a call from Python. On {_TINY} it takes, in µs:"
    report.set_section("The cost of a call", "\n".join([introduction, "", *costs]))
    for shape in bench.shapes:
        for result in _measure(bench, shape, ours.FORCED_FORMS):
            report.add(result)
    for result in tiny:
        _judge(bench, report, result.group, result.seconds)


def _run_shapes(bench: Bench, section: str, title: str, shapes: Sequence[Shape]) -> None:
    report = bench.open_report(section, title, (ours.NAME, *peers.SOFTMAX, COPY), [PER_ELEMENT])
    for shape in shapes:
        for result in _measure(bench, shape, forms=()):
            report.add(result)
    for threads in map(threads_label, bench.thread_counts):
        results = {shape: report.results[threads, str(shape)] for shape in shapes}
        _judge_speed(bench, f"{title}, {threads}:", results)


def run_between(bench: Bench) -> None:
    _run_shapes(bench, "between", "Shapes between the suite's", BETWEEN)


def run_drawn(bench: Bench) -> None:
    _run_shapes(bench, "drawn", "Drawn shapes", draw_shapes(bench.seed))


def _measure_in_program(
    shape: Shape, threads: int, seconds: float
) -> tuple[dict[str, float], float]:
    """Gives the times and our error. PyTorch writes the scores just before each call."""
    peers.set_threads(threads)
    logits = shape.logits()
    x, y = logits.clone(), torch.empty_like(logits)
    calls: dict[str, Call] = {ours.NAME: partial(sm.softmax, x, shape.axis, y)}
    calls[ours.NAME]()
    error = accuracy.softmax(x, shape.axis).share_of_bound(y)
    for name, set_up in peers.SOFTMAX.items():
        with suppress(NotImplementedError):
            calls[name] = set_up(x, y, shape.axis)
    return mean_times_between(calls, partial(torch.mul, logits, 1, out=x), seconds), error


def run_in_program(bench: Bench) -> None:
    title = "Softmax between PyTorch's operations, by mean time"
    report = bench.open_report("in-program", title, (ours.NAME, *peers.SOFTMAX), [PER_ELEMENT])
    groups = {"the suite": bench.shapes, "drawn shapes": draw_shapes(bench.seed)}
    for threads in bench.thread_counts:
        with in_fresh_process() as run_there:
            for group, shapes in groups.items():
                label, results = f"{group}, {threads_label(threads)}", {}
                for shape in shapes:
                    seconds, error = run_there(_measure_in_program, shape, threads, bench.seconds)
                    result = Result(label, str(shape), shape.elements, 2 * shape.bytes, seconds)
                    bench.record(result, error)
                    result.note = f"{times(speedup(result))} the fastest peer"
                    report.add(result)
                    results[shape] = result
                _judge_speed(bench, f"In a program, {label}:", results)
