"""Plain softmax: ours in each form, the peers and a copy."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import torch
from report import MICROSECONDS, PER_ELEMENT, Report, Result

from . import accuracy, machine, ours, peers
from .bench import COPY, Bench, Contestant, copies, ratio, threads_label, times
from .shapes import BETWEEN, Shape

_CONTESTANTS = (ours.NAME, *ours.FORCED_FORMS, *peers.SOFTMAX, COPY)
# So little work that a call's fixed cost is all that is timed.
_TINY = Shape.parse("1x8")
_MANY_ROWS = 64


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


def _judge(bench: Bench, report: Report, threads: str, call_costs: Mapping[str, float]) -> None:
    results = {shape: report.results[threads, str(shape)] for shape in bench.shapes}
    topic = f"Softmax, {threads}:"
    speedups = {result.name: speedup(result) for result in results.values()}
    bench.require_mean(f"{topic} 1.7 times the fastest peer, as a geometric mean", speedups, 1.7)
    bench.require_at_least(f"{topic} 1.2 times the fastest peer at every shape", speedups, 1.2)

    net = {result.name: speedup(result, call_costs) for result in results.values()}
    bench.require_mean(f"{topic} that mean, with each one's cost of a call taken off", net, 1.7)

    large = [result for shape, result in results.items() if _streams_many_rows(shape)]
    over_copy = {result.name: ratio(result, ours.NAME, COPY) for result in large}
    goal = f"{topic} many f32 rows out of cache within 1.5 times a copy's time"
    bench.require_at_most(goal, over_copy, 1.5)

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


def run_between(bench: Bench) -> None:
    contestants = (ours.NAME, *peers.SOFTMAX, COPY)
    report = bench.open_report("between", "Shapes between the suite's", contestants, [PER_ELEMENT])
    for shape in BETWEEN:
        for result in _measure(bench, shape, forms=()):
            report.add(result)
    for threads in map(threads_label, bench.thread_counts):
        speedups = {str(shape): speedup(report.results[threads, str(shape)]) for shape in BETWEEN}
        goal = f"Softmax, {threads}: 1.2 times the fastest peer between the suite's shapes"
        bench.require_at_least(goal, speedups, 1.2)
