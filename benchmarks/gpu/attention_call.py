"""What `sm.attention` would run, for the targets that it cannot be asked for."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple
from unittest import mock

import softmax_mlir as sm
from softmax_mlir import _arguments, _attention


class Call(NamedTuple):
    program: Callable[..., str]
    types: tuple[Hashable, ...]
    arguments: tuple[Any, ...]

    @property
    def source(self) -> str:
        return self.program(*self.types)

    @property
    def kernel(self) -> sm.Kernel:
        """The one that `sm.attention` itself uses."""
        return _arguments.kernel_for(self.program, *self.types)


def intercept(*arrays: Any, **options: Any) -> Call:
    """Takes the arguments of `sm.attention`, and runs nothing."""

    def kernel_for(program: Callable[..., str], *types: Hashable) -> Callable[..., Call]:
        return lambda *arguments, out: Call(program, types, arguments)

    with mock.patch.multiple(_attention, kernel_for=kernel_for, _RECENT={}):
        call: Call = sm.attention(*arrays, **options)
    return call
