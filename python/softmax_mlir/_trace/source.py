"""Finds the user's line."""

from __future__ import annotations

import itertools
import sys
from types import FrameType

from .._builder import Location
from .._native import Error

_LIBRARIES = {*sys.stdlib_module_names, "ml_dtypes", "numpy", "softmax_mlir", "torch"}


def is_library(module: object) -> bool:
    """Whether this names a module that holds none of the user's code or settings."""
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def user_location() -> Location:
    frame: FrameType = sys._getframe()
    while frame.f_back and is_library(frame.f_globals.get("__name__")):
        frame = frame.f_back
    column = 0
    if sys.version_info >= (3, 11):
        positions = itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
        column = next(positions)[2] or 0
    return Location(frame.f_code.co_filename, frame.f_lineno, column + 1)


def error(operation: str, problem: object, location: Location | None = None) -> Error:
    file, line, _ = location or user_location()
    return Error(f"{file}:{line}: {operation}: {problem}")
