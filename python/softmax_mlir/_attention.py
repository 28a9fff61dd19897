"""Scaled dot-product attention."""

from __future__ import annotations

import operator
import sys
from collections.abc import Sequence
from typing import Any

from . import _native, _programs
from ._arguments import (
    EAGER,
    AnyArray,
    Call,
    Checks,
    check_float,
    check_positive,
    kernel_for,
    score_of,
    type_of,
)
from ._compile import Kernel
from ._libraries import DTYPE_NAMES

# Far beyond any length, and small enough that sums of positions do not wrap.
_MAX_POSITION = 2**60

_Shape = tuple[Any, ...]

# Each layer of a model repeats a call, whose checks take as long as a short cache does.
# It has the kernel, the heads of q for each of k, and the default scale.
_RECENT: dict[object, tuple[Kernel, int, float]] = {}
_MOST_RECENT = 256


def check_operands(elements: Sequence[str], qs: _Shape, ks: _Shape, vs: _Shape) -> str:
    """Takes the element types and the shapes of q, k and v, and gives their one element type."""
    if len(set(elements)) > 1:
        names = ", ".join(DTYPE_NAMES[element] for element in elements)
        raise TypeError(f"q, k and v must have one dtype, but have {names}")
    if not len(qs) == len(ks) == len(vs) == 4:
        fault = "each must be (batch, heads, length, depth)"
    elif qs[0] != ks[0] or qs[3] != ks[3]:
        fault = "q and k must agree in batch and depth"
    elif ks[:3] != vs[:3]:
        fault = "k and v must agree in batch, heads and length"
    elif qs[1] != ks[1] and not (0 < ks[1] < qs[1] and qs[1] % ks[1] == 0):
        fault = "the heads of q must be a multiple of those of k"
    else:
        return check_float(elements[0], "q")
    raise ValueError(f"q, k and v have shapes {qs}, {ks} and {vs}, but {fault}")


def check_sinks(element: str, shape: _Shape, heads: Any) -> str:
    """Gives their element type."""
    check_float(element, "sinks")
    if shape != (heads,):
        raise ValueError(f"sinks has shape {shape}, but q has {heads} heads")
    return element


def _is_symbolic(number: object) -> bool:
    return isinstance(number, getattr(sys.modules.get("torch"), "SymInt", ()))


def check_positions(offset: Any, window: Any) -> int:
    """Gives the window as a kernel takes it."""
    if window is not None and operator.index(window) < 1:
        raise ValueError(f"window must be at least 1, not {window}")
    # `index` would make a traced offset a constant, and each step of decoding a new graph.
    if type(offset) is not int and not _is_symbolic(offset):
        offset = operator.index(offset)
    if abs(offset) > _MAX_POSITION:
        raise ValueError(f"offset is {offset}, over the limit of 2^60")
    return min(int(window or 0), 2 * _MAX_POSITION)


def attention_call(
    checks: Checks,
    q: AnyArray,
    k: AnyArray,
    v: AnyArray,
    scale: float | None,
    offset: int,
    window: int | None,
    softcap: float | None,
    mask: AnyArray | None,
    sinks: AnyArray | None,
    causal: bool,
    return_lse: bool,
    rounds: bool,
) -> Call:
    reach = check_positions(offset, window)
    elements = type_of(q)[0], type_of(k)[0], type_of(v)[0]
    element = check_operands(elements, tuple(q.shape), tuple(k.shape), tuple(v.shape))
    batch, heads, queries, depth = q.shape
    score, extras = score_of((batch, heads, queries, k.shape[2]), 3, None, softcap, mask, checks)
    sink = None
    if sinks is not None:
        sink = check_sinks(type_of(sinks)[0], tuple(sinks.shape), heads)
        extras = (*extras, sinks)
    grouped, windowed = bool(heads != k.shape[1]), window is not None
    options = _programs.Attention(
        grouped, bool(causal), windowed, sink, bool(return_lse), bool(rounds)
    )
    group = heads // k.shape[1] if grouped else 1
    scale = 1 / max(depth, 1) ** 0.5 if scale is None else scale
    arguments = q, k, v, group, scale, offset, reach, *extras
    return Call((_programs.attention, element, score, options), arguments)


def attention(
    q: AnyArray,
    k: AnyArray,
    v: AnyArray,
    causal: bool = False,
    scale: float | None = None,
    mask: AnyArray | None = None,
    *,
    offset: int = 0,
    window: int | None = None,
    softcap: float | None = None,
    sinks: AnyArray | None = None,
    return_lse: bool = False,
    round_probabilities: bool = False,
    out: Any = None,
) -> Any:
    """softmax(scale * q kᵀ) v on (batch, heads, length, depth), with no matrix of scores stored.

    k and v may have fewer heads than q, each shared by consecutive heads of q. `scale` is
    1/sqrt(depth) by default. `softcap` and `mask` act on the scaled scores as in `softmax`.
    Query i stands at position i + offset. With `causal` it sees no later key, and with `window`
    only keys less than that far away. A query that sees no key gives zeros.

    `sinks` has a score for each head of q, which joins the denominator. With `return_lse` the
    result is a pair, whose second is the log of each query's denominator. q, k, v, `sinks` and a
    float mask get gradients. `round_probabilities` lets a 16-bit kernel round them to its type,
    as PyTorch does, where that is faster.
    """
    reach, native_type = check_positions(offset, window), _native.type_of
    extras: tuple[Any, ...] = ()
    if softcap is not None:
        check_positive(softcap, "softcap")
        extras = (softcap,)
    arrays: tuple[Any, ...] = ()
    if mask is not None:
        arrays = (native_type(mask), tuple(mask.shape))
        extras = (*extras, mask)
    if sinks is not None:
        arrays = (*arrays, None, native_type(sinks), tuple(sinks.shape))
        extras = (*extras, sinks)
    flags = bool(causal), bool(return_lse), bool(round_probabilities)
    shapes = tuple(q.shape), tuple(k.shape), tuple(v.shape)
    types = native_type(q), native_type(k), native_type(v)
    key = types, shapes, arrays, flags, window is None, softcap is None
    if (found := _RECENT.get(key)) is None:
        if len(_RECENT) >= _MOST_RECENT:
            _RECENT.clear()
        call = attention_call(EAGER, q, k, v, None, offset, window, softcap, mask, sinks, *flags)
        found = _RECENT[key] = kernel_for(*call.program), call.arguments[3], call.arguments[4]
    kernel, group, usual_scale = found
    scale = usual_scale if scale is None else scale
    return kernel(q, k, v, group, scale, offset, reach, *extras, out=out)
