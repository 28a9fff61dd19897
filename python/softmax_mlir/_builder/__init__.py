"""Builds programs in the dialect from typed values.

>>> f = Function("centre")
>>> x = f.tensor("f32", [None, None])
>>> with f.kernel() as kernel:
...     i, j = kernel.axis(), kernel.axis()
...     y = kernel.write(x[i, j] - x[i, j].max(j), [i, j])
>>> text = f.finish(y)
"""

from .function import Axis, Function, Index, Kernel, Tensor
from .inlining import Inliner
from .printing import Location
from .scalars import FLOATS, Value, exp, log, math, maximum, minimum, real_type, tanh, where

__all__ = [
    "FLOATS",
    "Axis",
    "Function",
    "Index",
    "Inliner",
    "Kernel",
    "Location",
    "Tensor",
    "Value",
    "exp",
    "log",
    "math",
    "maximum",
    "minimum",
    "real_type",
    "tanh",
    "where",
]
