"""What each element-wise operation does to one element. The names are PyTorch's."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from math import inf

from .._builder import Value, exp, log, math, maximum, minimum, tanh, where

Scalars = Callable[..., Value]


def _one_like(x: Value) -> Value:
    return x.function.constant(1, x.type)


def _rounding(name: str) -> Scalars:
    return lambda x: math(name, x) if x.is_float else x


def _safe_divisor(b: Value) -> Value:
    """An integer division by 0, or of the lowest integer by -1, would trap."""
    return b if b.is_float else where((b == 0) | (b == -1), 1, b)


def fmod(a: Value, b: Value) -> Value:
    return a % _safe_divisor(b)


def _has_other_sign(rest: Value, b: Value) -> Value:
    return (rest != 0) & ((rest < 0) ^ (b < 0))


def remainder(a: Value, b: Value) -> Value:
    rest = fmod(a, b)
    return where(_has_other_sign(rest, b), rest + b, rest)


def floor_divide(a: Value, b: Value) -> Value:
    rest = fmod(a, b)
    if a.is_float:
        quotient = where(b == 0, a / b, math("roundeven", (a - rest) / b))
    else:
        quotient = where(b == 0, 0, where(b == -1, -a, a // _safe_divisor(b)))
    return where(_has_other_sign(rest, b), quotient - 1, quotient)


def sign(x: Value) -> Value:
    return where(x > 0, 1, where(x < 0, -1, x))


def softplus(x: Value) -> Value:
    # Unlike `maximum` and `abs`, this has the right slope at 0.
    is_positive = x > 0
    return where(is_positive, x, 0) + math("log1p", exp(where(is_positive, -x, x)))


def sigmoid(x: Value) -> Value:
    is_positive = x > 0
    e = exp(where(is_positive, -x, x))
    return where(is_positive, 1, e) / (1 + e)


def logaddexp(a: Value, b: Value) -> Value:
    high, low = where(a > b, a, b), where(a > b, b, a)
    return where((a == b) & (abs(a) == inf), a, high + math("log1p", exp(low - high)))


def xlogy(x: Value, y: Value) -> Value:
    if x is y:  # In this form the rules know it for a term of an entropy.
        return where(x == 0, 0, x * log(x))
    return x * log(where((x == 0) & (y == y), 1, y))


def gelu(x: Value) -> Value:
    return x * 0.5 * (1 + math("erf", x * 0.5**0.5))


def gelu_by_tanh(x: Value) -> Value:
    return x * 0.5 * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)))


# These compute in the type of their result.
ARITHMETIC: dict[str, Scalars] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs")},
    **{
        name: functools.partial(math, name)
        for name in ("exp", "exp2", "expm1", "log", "log2", "log1p", "sqrt", "rsqrt")
    },
    **{name: functools.partial(math, name) for name in ("tanh", "erf", "sin", "cos")},
    **{name: _rounding(name) for name in ("floor", "ceil", "trunc")},
    **{f.__name__: f for f in (fmod, remainder, floor_divide, sign, sigmoid, logaddexp, xlogy)},
    "log10": lambda x: log(x) * 0.4342944819032518,
    "round": _rounding("roundeven"),
    "div": operator.truediv,
    "positive": lambda x: x,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x if x.is_float else where(abs(x) == 1, x, 0),
    "maximum": maximum,
    "minimum": minimum,
    "relu": lambda x: where(x <= 0, 0, x),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_not": operator.invert,
}

# These compute in the common type of their operands, and give a boolean.
PREDICATES: dict[str, Scalars] = {
    **{name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == inf if x.is_float else x != x,
    "isfinite": lambda x: abs(x) < inf if x.is_float else x == x,
    "isneginf": lambda x: x == -inf if x.is_float else x != x,
    "isposinf": lambda x: x == inf if x.is_float else x != x,
}

# These take their operands as booleans.
LOGIC: dict[str, Scalars] = {
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_xor": operator.xor,
    "logical_not": operator.invert,
}

# What an operation means on booleans, where that is not what it does to one bit.
ON_BOOLEANS: dict[str, Scalars] = {
    "add": operator.or_,
    "maximum": operator.or_,
    "minimum": operator.and_,
    "abs": lambda x: x,
    "sign": lambda x: x,
}

# Powers by these exponents need no `powf`, which is slow.
POWERS: dict[float, Scalars] = {
    0: _one_like,
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    4: lambda x: (x * x) * (x * x),
    0.5: ARITHMETIC["sqrt"],
    -0.5: ARITHMETIC["rsqrt"],
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
}
