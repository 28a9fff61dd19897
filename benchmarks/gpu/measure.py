"""Times the problems that run.py names, and tells it of each step in a line of JSON.

This is a process of its own because a kernel's fault ruins its CUDA context. run.py then knows
whose turn it was, and starts again without that contestant.
"""

from __future__ import annotations

import argparse
import json
import statistics
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import contestants
import torch
import torch._inductor.config
from attention_checks import Reference
from attention_suite import Attention
from checks import check, check_copy
from devices import Card, Device, Rehearsal, Solver, Tensors
from suite import AnyProblem, list_problems
from targets import COPIES, OURS

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
# A contest whose rounds have taken this long ends early, though not before the third.
ENOUGH_SECONDS = 3


def tell(**event: object) -> None:
    print(f"\nevent {json.dumps(event)}", flush=True)


def make_solver(name: str, problem: AnyProblem, device: Device) -> Solver:
    if name in COPIES:
        return contestants.make_copier(name, problem.bytes)
    if isinstance(problem, Attention):
        import attention_contestants  # Here, so that only its stage fails if it cannot load.

        return attention_contestants.MAKERS[name](problem, device)
    return contestants.MAKERS[name](problem, device)


def make_inputs(problem: AnyProblem, device: Device) -> Tensors:
    torch.manual_seed(0)
    dtype = DTYPES[problem.element]
    x, *others = (torch.randn(s, dtype=dtype, device=device.name) for s in problem.operand_shapes)
    if isinstance(problem, Attention) or problem.op == "attention":
        return [x, *others]
    x.mul_(3)
    if not problem.takes_labels:
        return [x, *others]
    return [x, torch.randint(problem.shape[1], problem.shape[:1], device=device.name)]


class Contest:
    """All contestants on one problem, with the same inputs and the same number of launches."""

    def __init__(self, problem: AnyProblem, device: Device) -> None:
        self.problem, self.device = problem, device
        first = make_inputs(problem, device)
        # By the time that an input comes round again, the others have pushed it out of L2.
        copies = -(-3 * device.cache_bytes // sum(t.nbytes for t in first))
        self.inputs = [first, *([t.clone() for t in first] for _ in range(copies - 1))]
        # A problem that memory does not limit takes long enough as it is.
        wanted = min(device.bytes_in_a_graph // problem.bytes, 64) if problem.bytes else 1
        self.launches = copies * max(wanted // copies, 1)
        self.reference: Reference | None = None
        self.replays: dict[str, Callable[[], float]] = {}
        # A graph keeps nothing alive, not even a solver's block mask.
        self.solvers: list[Solver] = []
        self.results: dict[str, dict[int, Tensors]] = {}

    @contextmanager
    def turn(self, name: str) -> Iterator[None]:
        tell(turn=name)
        try:
            yield
            self.device.synchronize()
        except Exception as error:
            traceback.print_exc()
            self.replays.pop(name, None)
            tell(failed=name, cause=f"{type(error).__name__}: {error}"[:300])
            # This ends the process if the context is ruined.
            self.device.synchronize()

    def check(self, name: str, inputs: Tensors, results: Tensors) -> None:
        if name in COPIES:
            check_copy(inputs, results)
        elif isinstance(self.problem, Attention):
            self.reference = self.reference or Reference(self.problem, inputs)
            self.reference.check(name, results)
        else:
            check(self.problem, name, inputs, results)

    def enter(self, name: str, solve: Solver) -> None:
        self.solvers.append(solve)
        # Keeping the results makes the outputs rotate too.
        results = self.results[name] = {}

        def work() -> None:
            for launch in range(self.launches):
                slot = launch % len(self.inputs)
                results[slot] = solve(*self.inputs[slot])

        solve(*self.inputs[0])  # This compiles and tunes, which a capture would forbid.
        replay = self.replays[name] = self.device.record(work)
        replay()
        last = len(self.inputs) - 1
        self.check(name, self.inputs[last], results[last])

    def run(self, names: Sequence[str]) -> None:
        for name in names:
            with self.turn(name):
                solve = make_solver(name, self.problem, self.device)
                self.enter(name, solve)
                if name == OURS and hasattr(solve, "get_schedule"):
                    tell(schedule=solve.get_schedule(self.inputs[0]))
        samples: dict[str, list[float]] = {name: [] for name in self.replays}
        enough = time.monotonic() + ENOUGH_SECONDS
        for done in range(self.device.rounds):
            if done >= 3 and time.monotonic() > enough:
                break
            for name, replay in list(self.replays.items()):
                with self.turn(name):
                    samples[name].append(replay() / self.launches)
        tell(seconds={name: statistics.median(samples[name]) for name in self.replays})


def precompile(problem: AnyProblem, names: Sequence[str], device: Device) -> None:
    # Other processes share the card now, so the tuning must be done again when it is quiet.
    torch._inductor.config.autotune_local_cache = False
    for name in names:
        try:
            make_solver(name, problem, device)(*make_inputs(problem, device))
        except Exception:
            traceback.print_exc()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=json.loads, help="pairs of a problem's index and contestants")
    parser.add_argument("--memory", type=int, required=True, help="the card's, in bytes")
    parser.add_argument("--stage", required=True, help="whose problems they are")
    parser.add_argument("--rehearse", action="store_true")
    parser.add_argument("--precompile", action="store_true", help="only fill the peers' caches")
    options = parser.parse_args()
    device = Rehearsal() if options.rehearse else Card()
    tell(machine=f"{device.description}; PyTorch {torch.__version__}")
    for index, names in options.plan:
        problem = list_problems(options.memory, options.rehearse, options.stage)[index]
        tell(problem=index)
        if options.precompile:
            precompile(problem, names, device)
        else:
            Contest(problem, device).run(names)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
