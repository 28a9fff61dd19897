"""Stand-ins for modules and for objects that may change: each read is repeated at every call."""

from __future__ import annotations

import dis
import operator
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .numbers import force
from .proxy import StandIn
from .source import error, is_library

if TYPE_CHECKING:
    from .captures import Captures

_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


class Namespace:
    """A library's module, with those functions replaced that no protocol lets us trace."""

    def __init__(self, captures: Captures, module: types.ModuleType) -> None:
        self._captures, self._real = captures, module

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._real, name)
        if isinstance(value, (Mapping, list)):  # Such as `os.environ` and `sys.argv`.
            return self._captures.ask(getattr, self._real, name)
        return self._captures.of_library(value)


def _listed(mapping: Any, view: str) -> tuple[Any, ...]:
    return tuple(getattr(mapping, view)())


def _has_hooks(module: Any) -> bool:
    return any(getattr(module, name) for name in _HOOKS)


def _names_class(frame: types.FrameType) -> bool:
    """Whether the user's code is at `.__class__`. Others, as `isinstance`, need the real one."""
    if is_library(frame.f_globals.get("__name__")):
        return False
    begun = [i for i in dis.get_instructions(frame.f_code) if i.offset <= frame.f_lasti]
    return bool(begun[-1].argval == "__class__")


class Watched(StandIn):
    """A list, a dict, a `torch.nn.Module` or any other object. Writes happen only while tracing."""

    # With no `__dict__` of its own, `vars` gives the real object's.
    __slots__ = ("_captures", "_real", "_source", "_written")
    _captures: Captures
    _real: Any
    _source: str
    # What was written, so that reading it back does not lose its source.
    _written: dict[tuple[str, Any], Any]

    def __init__(self, captures: Captures, real: object, source: str) -> None:
        fields = {"_captures": captures, "_real": real, "_source": source, "_written": {}}
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _read(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(self, *arguments)`, now and at every call."""
        captures, tape = self._captures, self._captures.tape
        arguments = captures.release(force(arguments))
        with captures.trace.busy():
            value = function(self._real, *arguments)
        operands = tape.constant(function), self._source, tape.constant(arguments)
        return captures.capture(value, tape.step("{}({}, *{})", *operands))

    def _run(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        """Calls code that cannot be traced, for its side effect."""
        if function(*self._captures.release(args), **self._captures.release(kwargs)) is not None:
            raise error(name, "sm.jit cannot trace this call, and its result would go stale")

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._read(type) if _names_class(sys._getframe(1)) else type(self._real)

    def __reduce_ex__(self, protocol: object) -> Any:
        raise error("copy", "sm.jit cannot copy or pickle an object that the function was given")

    def __getattr__(self, name: str) -> Any:
        if ("attribute", name) in self._written:
            return self._written["attribute", name]
        if isinstance(self._real, Mapping) and name in ("keys", "values", "items"):
            return lambda: self._read(_listed, name)
        if isinstance(self._real, Mapping) and name == "get":
            return lambda key, default=None: self[key] if key in self else default  # noqa: SIM401
        with self._captures.trace.busy():
            value = getattr(self._real, name, self)
        if value is self:
            self._read(hasattr, name)
            raise AttributeError(f"{type(self._real).__name__!r} object has no attribute {name!r}")
        if _is_opaque_method(value):
            return lambda *args, **kwargs: self._run(name, value, *args, **kwargs)
        return self._captures.attribute(self._real, self._source, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._run(name, setattr, self, name, value)
        self._written["attribute", name] = value

    def __getitem__(self, key: Any) -> Any:
        if type(key) is not slice and ("item", key) in self._written:
            return self._written["item", key]
        return self._read(operator.getitem, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._run("setitem", operator.setitem, self, key, value)
        self._written["item", key] = value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        real = self._real
        if isinstance(real, type):
            self._captures.tape.guard_same(self._source, real)
            return real(*args, **kwargs)
        if hasattr(real, _HOOKS[0]):
            if self._read(_has_hooks):
                raise error(type(real).__name__, "sm.jit does not run a module's hooks")
            return self.forward(*args, **kwargs)
        if isinstance(type(real).__call__, types.FunctionType):
            return self.__getattr__("__call__")(*args, **kwargs)
        return self._run(getattr(real, "__name__", type(real).__name__), real, *args, **kwargs)

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self._real, Iterator):
            raise error("iteration", "sm.jit cannot read an iterator again at each call")
        return iter(self._read(tuple))

    def __len__(self) -> int:
        return int(self._read(len))

    def __bool__(self) -> bool:
        return bool(self._read(bool))

    def __contains__(self, item: object) -> bool:
        return bool(self._read(operator.contains, item))

    def __eq__(self, other: object) -> bool:
        return bool(self._read(operator.eq, other))

    def __hash__(self) -> int:
        self._captures.tape.guard_same(self._source, self._real)
        return hash(self._real)

    def __instancecheck__(self, instance: object) -> bool:
        self._captures.tape.guard_same(self._source, self._real)
        return isinstance(instance, self._real)

    def __repr__(self) -> str:
        return str(self._read(repr))

    @classmethod
    def __torch_function__(cls, *_: object) -> Any:
        """With it, PyTorch lets a list of axes through to the mode that is tracing."""
        return NotImplemented


def _is_opaque_method(value: Any) -> bool:
    """Whether it is a method in C, or a library's. A module's methods can be traced."""
    owner = getattr(value, "__self__", None) if callable(value) else None
    if owner is None or isinstance(owner, (types.ModuleType, type)):
        return False
    module = getattr(getattr(value, "__func__", None), "__module__", "builtins")
    return is_library(module) and not module.startswith("torch.nn")
