"""What the user's code holds in place of an array, whichever library it belongs to."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from .._libraries import DTYPE_NAMES
from . import elementwise, views
from .numbers import Size, example, force
from .source import error
from .trace import ACTIVE, Traced, current
from .trees import leaves, map_leaves

Operation = Callable[..., Any]

# Python's operators, by the names of the operations.
_BINARY = {
    **{name: name for name in ("add", "sub", "mul", "pow", "matmul")},
    **{name: f"bitwise_{name}" for name in ("and", "or", "xor")},
    "truediv": "div",
    "floordiv": "floor_divide",
    "mod": "remainder",
}
_OTHER_OPERATORS = {
    **{name: name for name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "abs", "getitem")},
    "pos": "positive",
    "invert": "bitwise_not",
}
OPERATORS = _BINARY | _OTHER_OPERATORS


def element_named(name: str) -> str:
    for element, known in DTYPE_NAMES.items():
        if known == name:
            return element
    raise TypeError(f"the dtype {name} is not supported")


@dataclasses.dataclass
class Memory:
    """What an array and its views would share, were they real."""

    is_callers: bool = False
    is_overwritten: bool = False


class StandIn:
    """A stand-in for any other object. One for a list is unpacked for an operation."""

    __slots__ = ()


class Proxy:
    """A subclass supplies `wrap`, `call` and the two sets of names."""

    # The operations whose result may share memory with their first operand.
    VIEWS: frozenset[str]
    # Those that give that operand itself if they have nothing to do.
    IDENTITIES: frozenset[str]
    _traced: Traced
    _memory: Memory

    @classmethod
    def wrap(cls, traced: Traced, memory: Memory) -> Proxy:
        raise NotImplementedError

    @classmethod
    def call(cls, name: str, *args: Any, **kwargs: Any) -> Any:
        """Traces the library's operation of this name."""
        raise NotImplementedError

    @classmethod
    def run(
        cls, name: str, operation: Operation | None, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        with current().operation(name):
            if operation is None:
                raise ValueError("sm.jit does not support this operation")
            operands, options = map_leaves(unwrap, (tuple(args), dict(kwargs)))
            try:
                inspect.signature(operation).bind(*operands, **options)
            except TypeError as problem:
                raise TypeError(f"sm.jit does not support this call: {problem}") from None
            result = operation(*operands, **options)
            has_proxy = bool(args) and isinstance(args[0], Proxy)
            if has_proxy and name in cls.IDENTITIES and result is operands[0]:
                return args[0]
            is_view = has_proxy and name in cls.VIEWS

            def wrap(x: object) -> object:
                if not isinstance(x, Traced):
                    return x
                return cls.wrap(x, args[0]._memory if is_view else Memory())

            return map_leaves(wrap, result)

    def overwrite(self, name: str, result: Proxy) -> Proxy:
        """An in-place operation rebinds this object, and makes its views unusable."""
        with current().operation(name):
            if self._memory.is_callers:
                raise ValueError("it would change an argument or a captured array in place")
            old, new = self._traced, result._traced
            if _kind(new.dtype) > _kind(old.dtype):
                names = DTYPE_NAMES[new.dtype], DTYPE_NAMES[old.dtype]
                raise TypeError("a result of {} cannot be written in place to {}".format(*names))
            self._traced = elementwise.cast(views.broadcast(new, old.shape), old.dtype)
            self._memory.is_overwritten, self._memory = True, Memory()
        return self

    @property
    def shape(self) -> tuple[Size, ...]:
        return self._traced.shape

    @property
    def ndim(self) -> int:
        return self._traced.rank

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of an array with no dimensions")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return (self.call("getitem", self, row) for row in range(len(self)))

    def __setitem__(self, key: Any, value: Any) -> None:
        is_mask = isinstance(key, Proxy) and key._traced.dtype == "i1"
        if not is_mask or getattr(value, "shape", None):
            raise error("setitem", "sm.jit supports only `array[mask] = number`; use `where`")

        def fill(x: Traced, mask: Traced, value: Any) -> Traced:
            if mask.rank > x.rank or not all(map(current().unify, x.shape, mask.shape)):
                shapes = example(mask.shape), example(x.shape)
                raise ValueError("the mask's shape {} does not fit {}".format(*shapes))
            mask = views.unsqueeze(mask, range(mask.rank, x.rank))
            return elementwise.where(mask, value, x, x.dtype)

        self.overwrite("setitem", self.run("setitem", fill, (self, key, value), {}))

    def __repr__(self) -> str:
        return repr(self._traced)

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __hash__(self) -> int:
        return id(self)


def _kind(element: str) -> int:
    return 0 if element == "i1" else 1 if element.startswith("i") else 2


def unwrap(value: Any) -> Any:
    if isinstance(value, Proxy):
        trace, buffer = ACTIVE.get(), value._traced.buffer
        if trace is None or buffer.function is not trace.function or buffer in trace.expired:
            raise ValueError("an operand has outlived the call that traced it")
        if value._memory.is_overwritten:
            raise ValueError("an operand shares memory with an array that was changed in place")
        return value._traced
    if isinstance(value, StandIn):
        return map_leaves(unwrap, list(value)) if isinstance(value, list) else value
    if hasattr(type(value), "__dlpack__"):
        return current().input(value, current().tape.constant(value))
    return value


def listed_numbers(items: Any) -> Any:
    if any(isinstance(leaf, Traced) for leaf in leaves(items)):
        raise TypeError("sm.jit does not stack a list of arrays; use `stack`")
    return force(items)


def _refuse(name: str) -> Callable[..., NoReturn]:
    advice = "for control flow on values, use `where`"
    if name in ("array", "dlpack", "numpy"):
        advice = "it was given to a function or an array that is not traced"

    def refuse(*_: object, **__: object) -> NoReturn:
        raise error(
            name, f"it needs an array's values, which are not known while sm.jit traces; {advice}"
        )

    return refuse


def method(name: str) -> Operation:
    return lambda self, *args, **kwargs: self.call(name, self, *args, **kwargs)


def in_place_method(name: str, spelling: str) -> Operation:
    return lambda self, *args, **kwargs: self.overwrite(
        spelling, self.call(name, self, *args, **kwargs)
    )


def _reflected_method(name: str) -> Operation:
    return lambda self, other: self.call(name, other, self)


for _operator, _name in OPERATORS.items():
    setattr(Proxy, f"__{_operator}__", method(_name))
for _operator, _name in _BINARY.items():
    setattr(Proxy, f"__r{_operator}__", _reflected_method(_name))
    setattr(Proxy, f"__i{_operator}__", in_place_method(_name, f"in-place {_name}"))
for _name in ("bool", "int", "float", "complex", "index", "array", "dlpack", "contains"):
    setattr(Proxy, f"__{_name}__", _refuse(_name))
for _name in ("item", "tolist", "numpy"):
    setattr(Proxy, _name, _refuse(_name))
