"""The stand-in for a NumPy array."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import views
from .numbers import Number
from .numpy_operations import OPERATIONS, UFUNC_NAMES, dtype_of
from .proxy import Memory, Operation, Proxy, method
from .source import error
from .trace import Traced
from .trees import leaves

_REDUCTIONS = {"add": "sum", "maximum": "max", "minimum": "min"}


class TracedArray(Proxy):
    VIEWS = frozenset(
        {"getitem", "reshape", "ravel", "squeeze", "expand_dims", "broadcast_to"}
        | {"transpose", "swapaxes", "moveaxis"}
    )
    IDENTITIES = frozenset({"asarray"})

    @classmethod
    def wrap(cls, traced: Traced, memory: Memory) -> Proxy:
        array = cls()
        array._traced, array._memory = traced, memory
        return array

    @classmethod
    def call(cls, name: str, *args: Any, **kwargs: Any) -> Any:
        name = name if name in OPERATIONS else UFUNC_NAMES.get(name, name)
        return cls.run(name, OPERATIONS.get(name), args, kwargs)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that the user's `isinstance(x, np.ndarray)` holds."""
        return np.ndarray

    def __array_ufunc__(self, ufunc: Any, how: str, *operands: Any, **options: Any) -> Any:
        return call_ufunc(ufunc, how, operands, options)

    def __array_function__(self, function: Any, _: object, args: Any, kwargs: Any) -> Any:
        module = function.__module__.removeprefix("numpy").lstrip(".")
        return self.call(f"{module}.{function.__name__}".lstrip("."), *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'ndarray' object has no attribute {name!r}")
        if name not in OPERATIONS:
            raise error(name, "sm.jit does not support this operation")
        return method(name).__get__(self)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self._traced)

    @property
    def size(self) -> Any:
        return self.call("size", self)

    @property
    def T(self) -> Any:
        return self.call("transpose", self)

    @property
    def mT(self) -> Any:
        return self.call("swapaxes", self, -1, -2)

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return self.call("reshape", self, views.spread(shape), **options)

    def transpose(self, *axes: Any) -> Any:
        return self.call("transpose", self, views.spread(axes) or None)


def call_ufunc(ufunc: Any, how: str, operands: Sequence[Any], options: Mapping[str, Any]) -> Any:
    name, options = ufunc.__name__, dict(options)
    (out, *_) = options.pop("out", (None,))
    if how == "reduce" and name in _REDUCTIONS:
        name, options = _REDUCTIONS[name], {"axis": 0, **options}
    elif how != "__call__":
        name = f"{name}.{how}"
    result = TracedArray.call(name, *operands, **options)
    if out is not None and not isinstance(out, Proxy):
        raise error(name, "it would write to an array that is not traced")
    return result if out is None else out.overwrite(name, result)


class _Table(np.ndarray[Any, Any]):
    """A constant that a traced array can index, as in `np.eye(n)[labels]`."""

    def __getitem__(self, key: Any) -> Any:
        if any(isinstance(leaf, Proxy) for leaf in leaves(key)):
            return TracedArray.call("getitem", np.asarray(self), key)
        return super().__getitem__(key)

    def __array_wrap__(self, array: Any, *_: object) -> Any:
        return array.view(_Table) if array.ndim else np.asarray(array)[()]


def _factory(name: str) -> Operation:
    def make(*args: Any, **kwargs: Any) -> Any:
        if any(isinstance(leaf, (Number, Proxy)) for leaf in leaves((args, kwargs))):
            return TracedArray.call(name, *args, **kwargs)
        return getattr(np, name)(*args, **kwargs).view(_Table)

    return make


# No protocol reaches these, so a traced function gets them in place of NumPy's.
REPLACEMENTS = {
    getattr(np, name): _factory(name)
    for name in ("arange", "zeros", "ones", "full", "eye", "tri", "array", "asarray")
}
