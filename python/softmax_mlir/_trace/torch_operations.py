"""PyTorch's functions and methods on traced tensors, with its signatures and dtypes."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from typing import Any

import torch

from .._builder import FLOATS
from .._libraries import DTYPE_NAMES
from . import elementwise, indexing, products, reductions, views
from .numbers import example, force, is_number
from .proxy import Operation, element_named
from .trace import Traced, current

ALIASES = {
    "subtract": "sub", "multiply": "mul", "divide": "div", "true_divide": "div",
    "negative": "neg", "absolute": "abs", "clip": "clamp", "expit": "sigmoid",
    "less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge", "not_equal": "ne",
    "swapaxes": "transpose", "swapdims": "transpose", "moveaxis": "movedim", "view": "reshape",
    "view_as": "reshape_as", "broadcast_to": "expand", "as_tensor": "tensor",
    "mm": "matmul", "bmm": "matmul", "mv": "matmul", "dot": "matmul", "ndimension": "dim",
}
CASTS = {"float": "f32", "double": "f64", "half": "f16", "bfloat16": "bf16", "bool": "i1"}
CASTS |= {"long": "i64", "int": "i32", "short": "i16", "char": "i8"}


def dtype_of(x: Traced) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, DTYPE_NAMES[x.dtype])
    return dtype


def element_of(dtype: Any, default: Any = None) -> str:
    dtype = {float: torch.float64, int: torch.int64, bool: torch.bool}.get(dtype, dtype)
    return element_named(str(default if dtype is None else dtype).removeprefix("torch."))


def cast(x: Traced, dtype: Any) -> Traced:
    return elementwise.cast(x, element_of(dtype, dtype_of(x)))


def traced_device() -> torch.device:
    """That of the call's first array, where the whole program runs."""
    trace = current()
    if not isinstance(trace.first_example, torch.Tensor):
        return torch.device("cpu")
    device = trace.first_example.device
    trace.tape.guard_equal(trace.tape.step("{}.device", str(trace.first_array)), device)
    return device


def _check_device(device: Any) -> None:
    if device is not None:
        wanted, own = torch.device(device), traced_device()
        if wanted.type != own.type or wanted.index not in (None, own.index or 0):
            raise ValueError(f"the function runs on {own}, and cannot use {wanted}")


def _sample(x: Any) -> Any:
    if not isinstance(x, Traced):
        return example(x)
    return torch.ones((1,) * min(x.rank, 1), dtype=dtype_of(x), device="cpu")


def result_of(function: Operation, *operands: Any) -> str:
    """PyTorch's own answer for the dtype, from a call on one element."""
    with torch.autocast("cpu", enabled=False):
        return element_of(function(*map(_sample, operands)).dtype)


def pointwise(name: str, *operands: Any) -> Traced:
    dtype = result_of(getattr(torch, name), *operands)
    if name in elementwise.PREDICATES:
        dtype = element_of(torch.result_type(_sample(operands[0]), _sample(operands[-1])))
    return elementwise.call(name, operands, dtype)


def _pointwise(name: str) -> Operation:
    def trace(input: Any, other: Any = None) -> Traced:
        return pointwise(name, *([input] if other is None else [input, other]))

    return trace


def _with_alpha(name: str) -> Operation:
    def trace(input: Any, other: Any, *, alpha: Any = None) -> Traced:
        dtype = result_of(getattr(torch, name), input, other)
        if alpha is not None:
            other = elementwise.call("mul", [other, alpha], dtype)
        return elementwise.call(name, [input, other], dtype)

    return trace


def _div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Traced:
    if rounding_mode not in (None, "floor"):
        raise ValueError(f"sm.jit does not support rounding_mode={rounding_mode!r}")
    return pointwise("floor_divide" if rounding_mode else "div", input, other)


def _where(condition: Any, input: Any, other: Any) -> Traced:
    dtype = result_of(torch.where, condition, input, other)
    return elementwise.where(condition, input, other, dtype)


def _masked_fill(input: Traced, mask: Traced, value: Any) -> Traced:
    dtype = result_of(torch.masked_fill, input, mask, value)
    return elementwise.where(mask, value, input, dtype)


def _clamp(input: Traced, min: Any = None, max: Any = None) -> Traced:
    return elementwise.clamp(input, min, max, result_of(torch.clamp, input, min, max))


def _nan_to_num(input: Traced, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Traced:
    largest = torch.finfo(dtype_of(input)).max if input.dtype in FLOATS else 0
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return elementwise.replace_non_finite(input, nan, high, low)


def _to(input: Traced, *targets: Any, dtype: Any = None, device: Any = None) -> Traced:
    for target in targets:
        if isinstance(target, (Traced, torch.dtype)):
            dtype = dtype_of(target) if isinstance(target, Traced) else target
        else:
            device = target
    _check_device(device)
    return cast(input, dtype)


def _dims(dim: Any) -> Any:
    """To PyTorch, no dimensions are all of them."""
    return None if isinstance(dim, (tuple, list)) and not dim else dim


def _sum(input: Traced, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Traced:
    result = result_of(lambda x: x.sum(dtype=dtype), input)
    return reductions.total(cast(input, dtype), _dims(dim), keepdim, result)


def _mean(input: Traced, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Traced:
    input = cast(input, dtype)
    return reductions.mean(input, _dims(dim), keepdim, input.dtype)


def _var(
    input: Traced,
    dim: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: Any = None,
) -> Traced:
    if type(dim) is bool:
        dim, unbiased = None, dim
    correction = int(unbiased) if correction is None else correction
    return reductions.variance(input, _dims(dim), keepdim, correction, input.dtype)


def _logsumexp(input: Traced, dim: Any, keepdim: bool = False) -> Traced:
    return reductions.logsumexp(input, _dims(dim), keepdim, result_of(torch.exp, input))


def _along(function: Operation, kind: str) -> Operation:
    return lambda input, dim=None, keepdim=False: function(input, kind, _dims(dim), keepdim)


def _extreme(kind: str) -> Operation:
    def trace(input: Traced, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
        if isinstance(dim, Traced) or other is not None:
            return pointwise(f"{kind}imum", input, dim if other is None else other)
        values = reductions.extreme(input, kind, dim, keepdim)
        if dim is None:
            return values
        pair = values, reductions.position(input, kind, dim, keepdim)
        return getattr(torch.return_types, kind)(pair)

    return trace


def _topk(input: Traced, k: Any, dim: Any = -1, largest: bool = True, sorted: bool = True) -> Any:
    pair: Any = reductions.top_k(input, operator.index(k), dim, largest)
    return torch.return_types.topk(pair)


def _gather(input: Traced, dim: Any, index: Traced) -> Traced:
    """The index does not broadcast, but may be shorter than the input."""
    along = views.normalize(dim, input.rank)
    for other, (own, size) in enumerate(zip(input.shape, index.shape)):
        if other != along and not current().unify(own, size):
            if operator.lt(own, size):  # type: ignore[arg-type]
                shapes = example(index.shape), example(input.shape)
                raise ValueError("the index's shape {} exceeds {}".format(*shapes))
            input = indexing.take_slice(input, other, slice(size))
    return indexing.gather(input, along, index, wraps=False)


def _getitem(input: Traced, key: Any) -> Traced:
    items = key if isinstance(key, tuple) else (key,)
    items = tuple(_tensor(item) if isinstance(item, list) else item for item in items)
    return indexing.subscript(input, items, numbers_are_tensors=False)


def _expand(input: Traced, *size: Any) -> Traced:
    sizes = list(views.spread(size))
    for dim in range(-min(input.rank, len(sizes)), 0):
        if example(sizes[dim]) == -1 and sizes[dim] == -1:
            sizes[dim] = input.shape[dim]
    return views.broadcast(input, views.check_sizes(sizes))


def _unflatten(input: Traced, dim: Any, sizes: Any) -> Traced:
    at = views.normalize(dim, input.rank)
    return views.reshape(input, (*input.shape[:at], *sizes, *input.shape[at + 1 :]))


def is_autocast() -> bool:
    tape, kind = current().tape, traced_device().type
    state = tape.step("{}({})", tape.constant(torch.is_autocast_enabled), tape.constant(kind))
    tape.guard_same(state, torch.is_autocast_enabled(kind))
    return torch.is_autocast_enabled(kind)


def _product_type(*operands: Traced) -> str:
    """Autocast lets the dtypes differ. A product's is then the widest, since none is rounded."""
    if len({x.dtype for x in operands}) > 1 and not is_autocast():
        names = " and ".join(DTYPE_NAMES[x.dtype] for x in operands)
        raise TypeError(f"the operands must have one dtype, but have {names}")
    return element_of(functools.reduce(torch.promote_types, map(dtype_of, operands)))


def matmul(input: Traced, other: Traced) -> Traced:
    return products.matmul(input, other, _product_type(input, other))


def _einsum(equation: str, *operands: Any) -> Traced:
    operands = views.spread(operands)
    return products.einsum(equation, operands, _product_type(*operands))


def _arange(*bounds: Any, dtype: Any = None, device: Any = None, **named: Any) -> Traced:
    if len(bounds) == 1 and "end" not in named:
        bounds = (0, *bounds)
    given = {"start": 0, "step": 1, **dict(zip(("start", "end", "step"), bounds)), **named}
    if len(given) != 3:
        raise TypeError("sm.jit supports only start, end, step, dtype and device")
    _check_device(device)
    is_whole = all(isinstance(example(bound), int) for bound in given.values())
    element = element_of(dtype, torch.int64 if is_whole else torch.get_default_dtype())
    return elementwise.arange(given["start"], given["end"], given["step"], element)


def _full(size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Traced:
    _check_device(device)
    default = torch.as_tensor(_sample(fill_value)).dtype
    return elementwise.full(size, fill_value, element_of(dtype, default))


def _new_full(
    input: Traced, size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None
) -> Traced:
    return _full(size, fill_value, dtype=dtype or dtype_of(input), device=device)


def _filled(name: str, value: float) -> dict[str, Operation]:
    return {
        name: lambda *size, **options: _full(views.spread(size), value, **options),
        f"new_{name}": lambda x, *size, **kw: _new_full(x, views.spread(size), value, **kw),
        f"{name}_like": lambda input, **options: _new_full(input, input.shape, value, **options),
    }


def _eye(n: Any, m: Any = None, *, dtype: Any = None, device: Any = None) -> Traced:
    _check_device(device)
    diagonal = pointwise("eq", elementwise.diagonals(n, n if m is None else m), 0)
    return cast(diagonal, dtype or torch.get_default_dtype())


def _tensor(data: Any, dtype: Any = None, device: Any = None) -> Traced:
    if isinstance(data, Traced):
        return _to(data, dtype=dtype, device=device)
    if is_number(data):
        return _full((), data, dtype=dtype, device=device)
    _check_device(device)
    constant = torch.tensor(force(data), dtype=dtype, device=traced_device())
    return current().input(constant, current().tape.constant(constant))


def _cast_to(element: str) -> Operation:
    return lambda input: elementwise.cast(input, element)


OPERATIONS: dict[str, Operation] = {
    **{name: _pointwise(name) for name in elementwise.NAMES},
    **{name: _with_alpha(name) for name in ("add", "sub")},
    **{name: _cast_to(element) for name, element in CASTS.items()},
    **{name: _extreme(name) for name in ("max", "min")},
    **{name: _along(reductions.extreme, name[-3:]) for name in ("amax", "amin")},
    **{name: _along(reductions.position, name[-3:]) for name in ("argmax", "argmin")},
    "all": _along(reductions.logical, "and"),
    "any": _along(reductions.logical, "or"),
    **{f.__name__[1:]: f for f in (_div, _where, _masked_fill, _clamp, _nan_to_num, _to)},
    **{f.__name__[1:]: f for f in (_sum, _mean, _var, _logsumexp, _topk, _gather, _getitem)},
    **{f.__name__[1:]: f for f in (_expand, _unflatten, _einsum)},
    **{f.__name__[1:]: f for f in (_arange, _full, _new_full, _eye, _tensor)},
    **_filled("zeros", 0.0),
    **_filled("ones", 1.0),
    "full_like": lambda input, fill_value, **kw: _new_full(input, input.shape, fill_value, **kw),
    "pow": lambda input, exponent: pointwise("pow", input, exponent),
    "clamp_min": lambda input, min: _clamp(input, min=min),
    "clamp_max": lambda input, max: _clamp(input, max=max),
    "std": lambda *args, **kwargs: pointwise("sqrt", _var(*args, **kwargs)),
    "softmax": lambda input, dim, dtype=None: reductions.softmax(cast(input, dtype), dim),
    "log_softmax": lambda input, dim, dtype=None: reductions.log_softmax(cast(input, dtype), dim),
    "type": lambda input, dtype: cast(input, dtype),
    "type_as": lambda input, other: cast(input, dtype_of(other)),
    "detach": lambda input: elementwise.detach(input),
    "clone": lambda input: dataclasses.replace(input),
    "contiguous": lambda input: input,
    "reshape": lambda input, *sizes, shape=(): views.reshape(input, views.spread(sizes) or shape),
    "reshape_as": lambda input, other: views.reshape(input, other.shape),
    "flatten": lambda input, start_dim=0, end_dim=-1: views.flatten(input, start_dim, end_dim),
    "squeeze": lambda input, dim=None: views.squeeze(input, dim),
    "unsqueeze": lambda input, dim: views.unsqueeze(input, operator.index(dim)),
    "transpose": lambda input, dim0, dim1: views.swap(input, dim0, dim1),
    "t": lambda input: views.reverse(input),
    "permute": lambda input, *order, dims=(): views.permute(input, views.spread(order) or dims),
    "movedim": lambda input, source, destination: views.move(input, source, destination),
    "expand_as": lambda input, other: views.broadcast(input, other.shape),
    "take_along_dim": lambda input, indices, dim: indexing.gather(input, dim, indices, True),
    "index_select": lambda input, dim, index: indexing.take(input, dim, views.flatten(index)),
    "tril": lambda input, diagonal=0: elementwise.triangle(input, "le", diagonal),
    "triu": lambda input, diagonal=0: elementwise.triangle(input, "ge", diagonal),
    "matmul": matmul,
    "outer": lambda input, vec2: products.einsum(
        "i,j", [input, vec2], result_of(torch.mul, input, vec2)
    ),
    "size": lambda input, dim=None: input.shape if dim is None else input.shape[dim],
    "dim": lambda input: input.rank,
    "numel": lambda input: math.prod(input.shape),
    "is_floating_point": lambda input: input.dtype in FLOATS,
}
