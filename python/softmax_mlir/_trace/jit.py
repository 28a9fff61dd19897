"""`sm.jit`: traces a function for each kind of call, and keeps the kernels."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _native
from .._builder import FLOATS, Location
from .._compile import Kernel
from . import flow
from .captures import Captures, Inlined
from .numbers import force, is_number
from .proxy import StandIn, unwrap
from .source import error, user_location
from .tape import Replay
from .trace import ACTIVE, Trace, Traced
from .trees import leaves, map_leaves

# The most traces that a function keeps. A call tries them in turn, from the newest.
_MAX_TRACES = 64


class _Entry(NamedTuple):
    replay: Replay
    kernel: Kernel
    # From the kernel's results to the function's, if they differ.
    arrange: Callable[[Any], Any] | None
    # For each result that a gradient leaves for only some of the arguments, their positions.
    targets: dict[int, list[int]]


class JitFunction(Inlined):
    """A function under `sm.jit`. Many threads may call it at once."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"sm.jit takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self.traced_function = function
        self._entries: tuple[_Entry, ...] = ()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if ACTIVE.get() is not None:
            return self.traced_function(*args, **kwargs)
        entry, arguments = self._find(args, kwargs)
        results = entry.kernel(*arguments)
        if entry.targets:
            results = _detach_constants(results, arguments, entry.targets)
        return entry.arrange(results) if entry.arrange else results

    def __reduce__(self) -> Any:
        """Like a function, it goes by its name if that leads to it. A copy has no traces."""
        name = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (JitFunction, (self.traced_function,))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _JitMethod(self, instance)

    def stats(self, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Compiles for this call, runs nothing, and gives each kernel's form and schedule."""
        entry, arguments = self._find(args, kwargs)
        return entry.kernel.stats(*_detached(arguments))

    def emit(self, stage: str, /, *args: Any, **kwargs: Any) -> str:
        """This call's text after a stage of the pipeline, or "llvm", "asm" or "ptx"."""
        entry, arguments = self._find(args, kwargs)
        return entry.kernel.emit(stage, *_detached(arguments))

    def remarks(self, /, *args: Any, **kwargs: Any) -> list[str]:
        """What the rules say of this call's program, each as "file:line:col: remark: text"."""
        return self._find(args, kwargs)[0].kernel.remarks()

    def _find(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Entry, Any]:
        for entry in self._entries:
            arguments = entry.replay(args, kwargs)
            if arguments is not None:
                return entry, arguments
        entry = _trace(self.traced_function, args, kwargs)
        arguments = entry.replay(args, kwargs)
        if arguments is None:
            raise error(_name(self), "something that it depends on changed while it was traced")
        self._entries = (entry, *self._entries[: _MAX_TRACES - 1])
        return entry, arguments


class _JitMethod(Inlined):
    def __init__(self, function: JitFunction, instance: object) -> None:
        self._function, self._instance = function, instance

    @property
    def traced_function(self) -> Callable[..., Any]:
        return types.MethodType(self._function.traced_function, self._instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function(self._instance, *args, **kwargs)

    def stats(self, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return self._function.stats(self._instance, *args, **kwargs)

    def emit(self, stage: str, /, *args: Any, **kwargs: Any) -> str:
        return self._function.emit(stage, self._instance, *args, **kwargs)

    def remarks(self, /, *args: Any, **kwargs: Any) -> list[str]:
        return self._function.remarks(self._instance, *args, **kwargs)


def jit(function: Callable[..., Any]) -> JitFunction:
    """Compiles a plain function of NumPy arrays or PyTorch tensors, at its first call.

    >>> @jit
    ... def entropy(x):
    ...     log_p = x - x.logsumexp(-1, keepdim=True)
    ...     return -(log_p.exp() * log_p).sum(-1)

    New sizes, numbers and values compile nothing. What cannot be compiled raises `Error`, with
    the operation and its line.
    """
    return JitFunction(function)


def _detached(arguments: Any) -> list[Any]:
    return [x.detach() if getattr(x, "requires_grad", False) else x for x in arguments]


def _name(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _definition(function: Callable[..., Any]) -> Location:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Location(code.co_filename, code.co_firstlineno, 1) if code else user_location()


@functools.lru_cache(maxsize=1024)
def _compile(text: str) -> Kernel:
    """Traces that differ only in their guards share a kernel."""
    return Kernel(_native.Kernel(text.encode()))


def _library_hooks() -> contextlib.AbstractContextManager[None]:
    if sys.modules.get("torch") is None:
        return contextlib.nullcontext()
    from . import torch_proxy

    return torch_proxy.tracing()


def _trace(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Entry:
    name, location = _name(function), _definition(function)
    trace = Trace(name, location)
    captures, tape = Captures(trace), trace.tape
    with trace.activate(), _library_hooks():
        positional = captures.capture(args, "args")
        tape.guard_equal(tape.step("[*kwargs]"), list(kwargs))
        keywords = {key: captures.item(value, "kwargs", key) for key, value in kwargs.items()}
        returned = captures.capture(function, tape.constant(function))(*positional, **keywords)
        captures.write_back()
        try:
            with trace.busy():
                structure = _check_results(returned, trace)
        except ValueError as problem:
            raise error(name, problem, location) from None
        results = [leaf for leaf in leaves(structure) if isinstance(leaf, Traced)]
        text = trace.finish(results)
    replay, arrange = tape.build([*trace.sources.values()]), _arrangement(structure, len(results))
    return _Entry(replay, _compile(text), arrange, _partial_targets(trace, results))


def _partial_targets(trace: Trace, results: list[Traced]) -> dict[int, list[int]]:
    positions = {x: position for position, x in enumerate(trace.sources)}
    tensors = {x for x, array in trace.arrays.items() if hasattr(array, "requires_grad")}
    floats = {x for x in tensors.intersection(positions) if x.element in FLOATS}
    reached = (flow.gradient_targets(trace.function, x.buffer) for x in results)
    return {n: [positions[x] for x in xs] for n, xs in enumerate(reached) if floats.difference(xs)}


def _detach_constants(results: Any, arguments: Any, targets: dict[int, list[int]]) -> Any:
    """Autograd takes each result of a call to depend on all of its arguments."""
    found = list(results) if type(results) is tuple else [results]
    for n, positions in targets.items():
        if getattr(found[n], "requires_grad", False) and not any(
            getattr(arguments[position], "requires_grad", False) for position in positions
        ):
            found[n] = found[n].detach()
    return tuple(found) if type(results) is tuple else found[0]


def _check_results(returned: Any, trace: Trace) -> Any:
    """Gives the structure of the results, with a Traced for each array."""
    structure = force(map_leaves(unwrap, returned))
    for leaf in leaves(structure):
        is_plain = leaf is None or isinstance(leaf, (Traced, str)) or is_number(leaf)
        if not is_plain or isinstance(leaf, StandIn):
            raise ValueError(f"it returns a {leaf.__class__.__name__}, in place of arrays")
    if not trace.arrays or not any(isinstance(x, Traced) for x in leaves(structure)):
        raise ValueError("it must take or capture an array, and return one")
    return structure


def _arrangement(structure: Any, count: int) -> Callable[[Any], Any] | None:
    is_flat = type(structure) is tuple and all(isinstance(x, Traced) for x in structure)
    if isinstance(structure, Traced) or (is_flat and count > 1):
        return None
    skeleton = map_leaves(lambda x: Traced if isinstance(x, Traced) else x, structure)

    def arrange(results: Any) -> Any:
        arrays = iter(results if count > 1 else [results])
        return map_leaves(lambda leaf: next(arrays) if leaf is Traced else leaf, skeleton)

    return arrange
