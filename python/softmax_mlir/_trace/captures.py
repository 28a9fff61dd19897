"""Stand-ins for all that a function can reach: arguments, closures, globals and attributes.

The function runs as a copy that sees only stand-ins. Each knows its source on the tape, so every
later call looks the real thing up again, and no result goes stale.
"""

from __future__ import annotations

import enum
import functools
import math
import os
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from . import introspection, numpy_proxy, own_functions
from .numbers import NUMBER_TYPES, Number, derive, example, force
from .proxy import Memory, Proxy
from .source import error, is_library
from .trace import Trace
from .trees import map_leaves, tuple_like
from .watched import Namespace, Watched

_VALUE_TYPES = (bool, np.bool_, str, bytes, range, slice, frozenset, complex, np.dtype, enum.Enum)
_MATH = (math.sqrt, math.log, math.log2, math.log10, math.log1p, math.exp, math.pow, math.tanh)


class Inlined:
    """A compiled function. Inside another, its `traced_function` is traced in its place."""


class _Globals(dict[str, Any]):
    """Captures each global when it is first read."""

    def __init__(self, captures: Captures, real: dict[str, Any], source: str) -> None:
        super().__init__({name: real[name] for name in real if name.startswith("__")})
        self.captures, self.real, self.source, self.given = captures, real, source, dict(self)

    def __missing__(self, name: str) -> Any:
        if name not in self.real:
            return {**introspection.BUILTINS, "super": self.captures.super}[name]
        tape = self.captures.tape
        source = tape.step("{}[{}]", self.source, tape.constant(name))
        self[name] = self.given[name] = self.captures.capture(self.real[name], source)
        return self[name]

    def write_back(self) -> None:
        for name, value in self.items():
            if name not in self.given or self.given[name] is not value:
                self.real[name] = self.captures.release(value)


class Captures:
    def __init__(self, trace: Trace) -> None:
        self.trace, self.tape = trace, trace.tape
        self._objects: dict[int, tuple[object, str, Any]] = {}
        self._write_backs: list[Callable[[], None]] = []
        self._proxies: dict[type, type[Proxy]] = {np.ndarray: numpy_proxy.TracedArray}
        replacements: dict[Any, Any] = {f: functools.partial(derive, f) for f in _MATH}
        replacements |= numpy_proxy.REPLACEMENTS | own_functions.REPLACEMENTS
        replacements |= introspection.REPLACEMENTS
        queries: list[Callable[..., Any]] = [os.getenv]
        self._torch_values: tuple[type, ...] = ()
        if torch := sys.modules.get("torch"):
            from . import torch_proxy

            self._proxies[torch.Tensor] = torch_proxy.TracedTensor
            self._torch_values = (torch.dtype, torch.device)
            replacements |= torch_proxy.REPLACEMENTS
            queries += torch_proxy.QUERIES
        replacements |= {query: functools.partial(self.ask, query) for query in queries}
        self._replacements = {id(real): other for real, other in replacements.items()}

    def capture(self, value: Any, source: str) -> Any:
        """The stand-in for a value that each call finds at `source`."""
        tape, kind = self.tape, type(value)
        if isinstance(value, (Proxy, Number)):
            raise error("a traced value", "it has outlived the call that traced it")
        for array_type, proxy in self._proxies.items():
            if issubclass(kind, array_type):
                with self.trace.operation(kind.__name__):
                    return proxy.wrap(self.trace.input(value, source), Memory(is_callers=True))
        if hasattr(kind, "__dlpack__"):
            raise error(kind.__name__, "sm.jit traces only NumPy arrays and PyTorch tensors")
        if value is None or value is ... or _is_fixed(value):
            tape.guard_same(source, value)
            return self.of_library(value)

        tape.guard_type(source, value)
        # The rules must see an infinity, to know a mask.
        is_infinite = issubclass(kind, (float, np.floating)) and math.isinf(value)
        if is_infinite or issubclass(kind, _VALUE_TYPES + self._torch_values):
            tape.guard_equal(source, value)
            return value
        if issubclass(kind, NUMBER_TYPES):
            return Number(tape, source, value)
        if issubclass(kind, tuple):
            tape.guard("len({}) == {}", source, tape.constant(len(value)))
            items = (self.item(item, source, n) for n, item in enumerate(value))
            return tuple_like(value, items)
        if kind is types.MethodType:
            parts = (self.attribute(value, source, name) for name in ("__func__", "__self__"))
            return types.MethodType(*parts)
        if kind is functools.partial:
            function, args, keywords = (
                self.attribute(value, source, name) for name in ("func", "args", "keywords")
            )
            return functools.partial(function, *args, **keywords)
        if issubclass(kind, Inlined):
            return self.attribute(value, source, "traced_function")
        if id(value) in self._objects:
            _, first_source, stand_in = self._objects[id(value)]
            tape.guard("{} is {}", source, first_source)
            return stand_in
        if kind is types.FunctionType:
            return self._copy_function(value, source)
        self._objects[id(value)] = value, source, Watched(self, value, source)
        return self._objects[id(value)][2]

    def attribute(self, owner: object, source: str, name: str) -> Any:
        with self.trace.busy():
            value = getattr(owner, name)
        return self.capture(
            value, self.tape.step("getattr({}, {})", source, self.tape.constant(name))
        )

    def item(self, value: object, source: str, key: object) -> Any:
        return self.capture(value, self.tape.step("{}[{}]", source, self.tape.constant(key)))

    def ask(self, query: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """The stand-in for the answer to a question that each call asks again."""
        args, kwargs = self.release(force((args, kwargs)))
        question = functools.partial(query, *args, **kwargs)
        return self.capture(question(), self.tape.call(question))

    def of_library(self, value: Any) -> Any:
        """The stand-in for something of a library's, which is taken never to change."""
        if isinstance(value, types.ModuleType):
            return Namespace(self, value)
        if _draws_random_numbers(value):
            return functools.partial(_refuse_random, value.__name__)
        return self._replacements.get(id(value), value)

    def release(self, stand_in: Any) -> Any:
        """What a side effect stores in place of a stand-in."""

        def real(leaf: Any) -> Any:
            if isinstance(leaf, Proxy):
                raise error("assignment", "a traced array would escape; return it instead")
            return leaf._real if isinstance(leaf, (Watched, Namespace)) else example(leaf)

        return map_leaves(real, stand_in)

    def write_back(self) -> None:
        """Passes on what the copies assigned to `global` and `nonlocal` names."""
        for write in self._write_backs:
            write()

    def super(self, *arguments: Any) -> Any:
        if not arguments:
            frame = sys._getframe(1)
            arguments = frame.f_locals["__class__"], frame.f_locals[frame.f_code.co_varnames[0]]
        owner, instance = self.release(arguments[0]), arguments[1]
        if not isinstance(instance, Watched):
            return super(owner, instance)
        source = self.tape.step("super({}, {})", self.tape.constant(owner), instance._source)
        return Watched(self, super(owner, instance._real), source)

    def _copy_function(self, function: types.FunctionType, source: str) -> types.FunctionType:
        tape, code = self.tape, function.__code__
        # A lambda is a new object each time, so it is known by its code.
        tape.guard_same(tape.step("{}.__code__", source), code)
        names = _Globals(self, function.__globals__, tape.step("{}.__globals__", source))
        cells = tuple(types.CellType() for _ in code.co_freevars)
        copy = types.FunctionType(code, names, function.__name__, None, cells)
        self._objects[id(function)] = function, source, copy
        self._write_backs.append(names.write_back)
        for number, (own, real) in enumerate(zip(cells, function.__closure__ or ())):
            if code.co_freevars[number] == "__class__":
                own.cell_contents = real.cell_contents
            elif real != types.CellType():  # It may still be empty.
                held = tape.step("{}.__closure__[{}].cell_contents", source, tape.constant(number))
                own.cell_contents = given = self.capture(real.cell_contents, held)
                self._write_backs.append(functools.partial(self._write_cell, own, real, given))
        if function.__defaults__:
            copy.__defaults__ = self.attribute(function, source, "__defaults__")
        if function.__kwdefaults__:
            copy.__kwdefaults__ = dict(self.attribute(function, source, "__kwdefaults__").items())
        if vars(function):
            vars(copy).update(self.attribute(function, source, "__dict__").items())
        return copy

    def _write_cell(self, own: types.CellType, real: types.CellType, given: object) -> None:
        if own.cell_contents is not given:
            real.cell_contents = self.release(own.cell_contents)


def _is_fixed(value: Any) -> bool:
    """Whether it is a library's module, function or class, or a class that holds no settings."""
    if isinstance(value, types.ModuleType):
        return is_library(value.__name__)
    if isinstance(value, type):
        return is_library(value.__module__) or issubclass(value, (enum.Enum, tuple, BaseException))
    if isinstance(value, types.FunctionType):
        return is_library(value.__globals__.get("__name__")) and not _wraps_users_function(value)
    if isinstance(value, types.BuiltinFunctionType):
        return value.__self__ is None or isinstance(value.__self__, (types.ModuleType, type))
    return isinstance(value, (np.ufunc, types.MethodDescriptorType, type(np.sum)))


def _wraps_users_function(function: types.FunctionType) -> bool:
    """As that of a decorator does, such as `torch.no_grad()`, or a combination of masks."""
    if function.__qualname__.startswith(("and_masks.", "or_masks.")):
        return True
    return hasattr(function, "__wrapped__") and not is_library(function.__module__)


def _draws_random_numbers(value: Any) -> bool:
    owner = getattr(value, "__self__", None)
    modules = getattr(value, "__module__", None), type(owner).__module__
    return callable(value) and any(str(m).startswith(("numpy.random", "random")) for m in modules)


def _refuse_random(name: str, *_: object, **__: object) -> None:
    raise error(name, "sm.jit draws no random numbers; pass them in")
