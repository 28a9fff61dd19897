"""Python's functions that would look at a stand-in itself, in place of what it stands for."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from .proxy import Proxy
from .watched import Watched


class _Type:
    def __call__(self, value: Any, *rest: Any) -> Any:
        if rest:
            return type(value, *rest)
        return value._read(type) if type(value) is Watched else value.__class__

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, type)


def _length(sized: Any) -> Any:
    return sized.shape[0] if isinstance(sized, Proxy) and sized.ndim else len(sized)


def _real(value: Any) -> Any:
    return value._real if type(value) is Watched else value


def _unpack(value: Any, pack: Callable[[list[tuple[str, Any]]], Any]) -> Any:
    if dataclasses.is_dataclass(value.__class__):
        names = [field.name for field in dataclasses.fields(value.__class__)]
        return pack([(name, _unpack(getattr(value, name), pack)) for name in names])
    if isinstance(value, dict):
        return {key: _unpack(item, pack) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return getattr(value.__class__, "_make", value.__class__)(_unpack(x, pack) for x in value)
    return value


def _replace(value: Any, /, **changes: Any) -> Any:
    names = [field.name for field in dataclasses.fields(value.__class__) if field.init]
    return value.__class__(**{name: getattr(value, name) for name in names} | changes)


BUILTINS = {"len": _length, "type": _Type()}
REPLACEMENTS: dict[Any, Any] = {
    dataclasses.asdict: lambda obj, *, dict_factory=dict: _unpack(obj, dict_factory),
    dataclasses.astuple: lambda obj: _unpack(obj, lambda pairs: tuple(x for _, x in pairs)),
    dataclasses.fields: lambda obj: dataclasses.fields(_real(obj)),
    dataclasses.is_dataclass: lambda obj: dataclasses.is_dataclass(_real(obj)),
    dataclasses.replace: _replace,
}
