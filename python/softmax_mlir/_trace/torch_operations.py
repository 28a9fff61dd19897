"""PyTorch's functions and methods on traced tensors, with its signatures and dtypes."""

from __future__ import annotations

import dataclasses
import itertools
import math
import operator
from typing import Any

import torch

from .._builder import FLOATS
from . import elementwise, indexing, joining, products, reductions, views
from .numbers import example
from .proxy import Operation
from .scalar_functions import PREDICATES
from .torch_factories import tensor
from .torch_types import (
    cast,
    check_device,
    dtype_of,
    element_of,
    product_type,
    promoted_type,
    result_of,
    sample,
)
from .trace import Traced, current
from .trees import Shape

ALIASES = {
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "true_divide": "div",
    "negative": "neg",
    "absolute": "abs",
    "clip": "clamp",
    "expit": "sigmoid",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "not_equal": "ne",
    "swapaxes": "transpose",
    "swapdims": "transpose",
    "moveaxis": "movedim",
    "view": "reshape",
    "view_as": "reshape_as",
    "broadcast_to": "expand",
    "as_tensor": "tensor",
    "concat": "cat",
    "concatenate": "cat",
    "mm": "matmul",
    "bmm": "matmul",
    "mv": "matmul",
    "dot": "matmul",
    "ndimension": "dim",
    "numpy_T": "t",
}
CASTS = {"float": "f32", "double": "f64", "half": "f16", "bfloat16": "bf16", "bool": "i1"}
CASTS |= {"long": "i64", "int": "i32", "short": "i16", "char": "i8"}


def pointwise(name: str, *operands: Any) -> Traced:
    dtype = result_of(getattr(torch, name), *operands)
    if name in PREDICATES:
        dtype = element_of(torch.result_type(sample(operands[0]), sample(operands[-1])))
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
    check_device(device)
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


def _norm(
    input: Traced, p: Any = "fro", dim: Any = None, keepdim: bool = False, dtype: Any = None
) -> Traced:
    return reductions.norm(cast(input, dtype), 2 if p in (None, "fro") else p, _dims(dim), keepdim)


def _linalg_vector_norm(
    x: Traced, ord: Any = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Traced:
    return _norm(x, ord, dim, keepdim, dtype)


def _linalg_norm(
    input: Traced, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Traced:
    return reductions.linalg_norm(cast(input, dtype), ord, _dims(dim), keepdim)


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
        indices = reductions.position(input, kind, dim, keepdim)
        if current().requires_grad(values):
            at = indices if keepdim else views.unsqueeze(indices, operator.index(dim))
            picked = indexing.gather(input, dim, at, wraps=False)
            current().maxima[picked.buffer] = values.buffer
            values = dataclasses.replace(values, buffer=picked.buffer)
        return getattr(torch.return_types, kind)((values, indices))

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
    items = tuple(_listed_index(x) if isinstance(x, (list, tuple)) else x for x in items)
    return indexing.subscript(input, items, numbers_are_tensors=False)


def _listed_index(items: Any) -> Traced:
    return tensor(items, None if items else torch.int64)


def _split(input: Traced, split_size: Any, dim: Any = 0) -> tuple[Traced, ...]:
    at = views.normalize(dim, input.rank)
    length: Any = input.shape[at]
    sizes = split_size
    if not isinstance(sizes, (list, tuple)):
        sizes = [sizes] * (int(-(-length // sizes)) if length else 1)
    elif sum(sizes) != length:
        raise ValueError(f"the sizes {example(sizes)} do not add up to {example(length)}")
    if not sizes or any(size < 0 for size in sizes):
        raise ValueError(f"it cannot make parts of size {example(split_size)}")
    ends = list(itertools.accumulate(sizes))
    return tuple(indexing.take_slice(input, at, slice(*part)) for part in zip([0, *ends], ends))


def _chunk(input: Traced, chunks: Any, dim: Any = 0) -> tuple[Traced, ...]:
    length: Any = input.shape[views.normalize(dim, input.rank)]
    return _split(input, -(-length // chunks) if length else [0] * chunks, dim)


def _unbind(input: Traced, dim: Any = 0) -> tuple[Traced, ...]:
    length = input.shape[views.normalize(dim, input.rank)]
    return tuple(indexing.take(input, dim, n) for n in range(length))


def _expand(input: Traced, *size: Any) -> Traced:
    sizes = list(views.spread(size))
    for dim in range(-min(input.rank, len(sizes)), 0):
        if example(sizes[dim]) == -1 and sizes[dim] == -1:
            sizes[dim] = input.shape[dim]
    return views.broadcast(input, views.check_sizes(sizes))


def _unflatten(input: Traced, dim: Any, sizes: Any) -> Traced:
    at = views.normalize(dim, input.rank)
    return views.reshape(input, (*input.shape[:at], *sizes, *input.shape[at + 1 :]))


def matmul(input: Traced, other: Traced) -> Traced:
    return products.matmul(input, other, product_type(input, other))


def _baddbmm(
    input: Traced, batch1: Traced, batch2: Traced, *, beta: Any = 1, alpha: Any = 1
) -> Traced:
    product = matmul(batch1, batch2)
    if alpha != 1:
        product = pointwise("mul", product, alpha)
    if beta == 0:  # The input is then not read, and is often left uninitialised.
        return product
    return pointwise("add", product, input if beta == 1 else pointwise("mul", input, beta))


def repeat_interleave(
    input: Traced, repeats: Any, dim: Any = None, *, output_size: Any = None
) -> Traced:
    if isinstance(repeats, Traced):
        raise TypeError("repeats must be a number, since it decides a size")
    input = views.flatten(input) if dim is None else input
    at = views.normalize(dim or 0, input.rank) + 1
    shape = views.check_sizes((*input.shape[:at], repeats, *input.shape[at:]))
    return views.flatten(views.broadcast(views.unsqueeze(input, at), shape), at - 1, at)


def _with_implicit_dim(function: Operation) -> Operation:
    def trace(input: Traced, dim: Any = None, dtype: Any = None) -> Traced:
        implicit = 0 if input.rank in (0, 1, 3) else 1
        result: Traced = function(cast(input, dtype), implicit if dim is None else dim)
        return result

    return trace


def _einsum(equation: str, *operands: Any) -> Traced:
    operands = views.spread(operands)
    return products.einsum(equation, operands, product_type(*operands))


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
    **{f.__name__[1:]: f for f in (_expand, _unflatten, _einsum, _split, _chunk, _unbind)},
    **{f.__name__[1:]: f for f in (_norm, _linalg_vector_norm, _linalg_norm)},
    "round": lambda input, *, decimals=0: elementwise.round_to(input, decimals),
    "pow": lambda input, exponent: pointwise("pow", input, exponent),
    "clamp_min": lambda input, min: _clamp(input, min=min),
    "clamp_max": lambda input, max: _clamp(input, max=max),
    "std": lambda *args, **kwargs: elementwise.root(_var(*args, **kwargs)),
    "softmax": _with_implicit_dim(reductions.softmax),
    "softmin": _with_implicit_dim(lambda x, dim: reductions.softmax(pointwise("neg", x), dim)),
    "log_softmax": _with_implicit_dim(reductions.log_softmax),
    "rsub": lambda input, other: pointwise("sub", other, input),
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
    "mT": lambda input: views.swap(input, -1, -2),
    "t": lambda input: views.reverse(input),
    "permute": lambda input, *order, dims=(): views.permute(input, views.spread(order) or dims),
    "movedim": lambda input, source, destination: views.move(input, source, destination),
    "expand_as": lambda input, other: views.broadcast(input, other.shape),
    "take_along_dim": lambda input, indices, dim: indexing.gather(input, dim, indices, True),
    "index_select": lambda input, dim, index: indexing.take(input, dim, views.flatten(index)),
    "tril": lambda input, diagonal=0: elementwise.triangle(input, "le", diagonal),
    "triu": lambda input, diagonal=0: elementwise.triangle(input, "ge", diagonal),
    "cat": lambda tensors, dim=0: joining.concatenate(tensors, dim, promoted_type),
    "stack": lambda tensors, dim=0: joining.stack(tensors, dim, promoted_type),
    "matmul": matmul,
    "baddbmm": _baddbmm,
    "repeat_interleave": repeat_interleave,
    "outer": lambda input, vec2: products.einsum(
        "i,j", [input, vec2], result_of(torch.mul, input, vec2)
    ),
    "size": lambda input, dim=None: Shape(input.shape) if dim is None else input.shape[dim],
    "dim": lambda input: input.rank,
    "numel": lambda input: math.prod(input.shape),
    "is_floating_point": lambda input: input.dtype in FLOATS,
}
