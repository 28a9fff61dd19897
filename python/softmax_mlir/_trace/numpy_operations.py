"""NumPy's functions on traced tensors, with its signatures and dtypes."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from .._builder import FLOATS
from .._libraries import DTYPE_NAMES
from . import elementwise, indexing, joining, products, reductions, views
from .numbers import example
from .proxy import Operation, element_named, listed_numbers
from .scalar_functions import PREDICATES
from .trace import Traced, current
from .trees import map_leaves

# The element-wise operations that NumPy has under another name.
UFUNC_NAMES = {
    "sub": "subtract",
    "mul": "multiply",
    "div": "divide",
    "pow": "power",
    "neg": "negative",
    "abs": "absolute",
    "round": "rint",
    "bitwise_not": "invert",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
}


def dtype_of(x: Traced) -> np.dtype[Any]:
    return np.dtype(DTYPE_NAMES[x.dtype])


def _element(dtype: Any, default: Any = None) -> str:
    return element_named(np.dtype(default if dtype is None else dtype).name)


def _sample(x: Any) -> Any:
    return np.ones((1,) * min(x.rank, 1), dtype_of(x)) if isinstance(x, Traced) else example(x)


def _result(function: Operation, *operands: Any) -> str:
    """NumPy's own answer for the dtype, from a call on one element."""
    with np.errstate(all="ignore"):
        return _element(np.asarray(function(*map(_sample, operands))).dtype)


def _array(x: Any) -> Any:
    """Makes an array of a list of numbers."""
    if not isinstance(x, (list, tuple)):
        return x
    constant = np.array(listed_numbers(x))
    return current().input(constant, current().tape.constant(constant))


def _ufunc(name: str) -> Operation:
    ufunc = getattr(np, UFUNC_NAMES.get(name, name))

    def trace(*operands: Any) -> Traced:
        operands = tuple(map(_array, operands))
        dtype = _result(ufunc, *operands)
        if name in PREDICATES:
            dtype = _element(np.result_type(*map(_sample, operands)))
        return elementwise.call(name, operands, dtype)

    return trace


def _only(a: Traced, where: Any, other: Any) -> Traced:
    """`a` with `other` in the places that a reduction's `where` leaves out."""
    if where is True:
        return a
    return elementwise.where(views.broadcast(_asarray(where), a.shape), a, other, a.dtype)


def _sum(
    a: Traced,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Traced:
    if dtype is not None:
        a = elementwise.cast(a, _element(dtype))
    element = _result(lambda x: x.sum(dtype=dtype), a)
    total = reductions.total(_only(a, where, 0), axis, keepdims, element)
    return total if initial is None else elementwise.call("add", [total, initial], element)


def _extreme(kind: str) -> Operation:
    def trace(
        a: Traced,
        axis: Any = None,
        *,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Traced:
        if initial is None and where is not True:
            raise ValueError("`where` needs `initial`")
        found = reductions.extreme(
            _only(a, where, initial), kind, axis, keepdims, initial is not None
        )
        return (
            found if initial is None else elementwise.call(f"{kind}imum", [found, initial], a.dtype)
        )

    return trace


def _mean(
    a: Traced, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True
) -> Traced:
    element = _result(lambda x: x.mean(dtype=dtype), a)
    if where is True:
        return reductions.mean(a, axis, keepdims, element)
    terms = (_only(x, where, 0) for x in (a, _full_like(a, 1)))
    return elementwise.call(
        "div", [reductions.total(x, axis, keepdims, element) for x in terms], element
    )


def _norm(x: Traced, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Traced:
    return reductions.linalg_norm(elementwise.cast(x, _result(np.mean, x)), ord, axis, keepdims)


def _vector_norm(x: Traced, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Traced:
    return reductions.norm(elementwise.cast(x, _result(np.mean, x)), ord, axis, keepdims)


def _var(a: Traced, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Traced:
    return reductions.variance(a, axis, keepdims, ddof, _result(np.mean, a))


@functools.wraps(_var)
def _std(*args: Any, **kwargs: Any) -> Traced:
    return elementwise.root(_var(*args, **kwargs))


def _along(function: Operation, kind: str) -> Operation:
    return lambda a, axis=None, *, keepdims=False: function(a, kind, axis, keepdims)


def _where(condition: Any, x: Any, y: Any) -> Traced:
    condition, x, y = map(_array, (condition, x, y))
    return elementwise.where(condition, x, y, _result(np.where, True, x, y))


def _clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Traced:
    low, high = _array(min if a_min is None else a_min), _array(max if a_max is None else a_max)
    return elementwise.clamp(a, low, high, _result(np.clip, a, low, high))


def _nan_to_num(x: Traced, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Traced:
    largest = float(np.nan_to_num(np.array(np.inf, dtype_of(x)))) if x.dtype in FLOATS else 0
    if math.isinf(largest) and (posinf is None or neginf is None):
        raise ValueError(f"{dtype_of(x)} needs posinf and neginf")
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return elementwise.replace_non_finite(x, nan, high, low)


def _squeeze(a: Traced, axis: Any = None) -> Traced:
    result = views.squeeze(a, axis)
    if axis is not None and result.rank != a.rank - len(views.as_tuple(axis)):
        raise ValueError(f"axis {example(axis)} of the shape {example(a.shape)} is not of size 1")
    return result


def _take(a: Any, indices: Any, axis: Any = None) -> Traced:
    if axis is None:
        a, axis = views.flatten(a), 0
    return indexing.take(a, axis, _array(indices))


def _getitem(a: Traced, key: Any) -> Traced:
    items = key if isinstance(key, tuple) else (key,)
    items = tuple(range(0) if type(item) is list and not item else _array(item) for item in items)
    return indexing.subscript(a, items, numbers_are_tensors=True)


def _matmul(a: Any, b: Any) -> Traced:
    return products.matmul(a, b, _result(np.matmul, a, b))


def _dot(a: Traced, b: Traced) -> Traced:
    if not (isinstance(a, Traced) and isinstance(b, Traced) and a.rank and 0 < b.rank <= 2):
        raise ValueError("it needs an array, and a vector or a matrix; use `@` or `einsum`")
    return products.matmul(a, b, _result(np.dot, a, b))


def _promoted_type(*operands: Traced) -> str:
    return _element(np.result_type(*map(dtype_of, operands)))


def _einsum(subscripts: str, *operands: Traced, optimize: object = False) -> Traced:
    return products.einsum(subscripts, operands, _promoted_type(*operands))


def _joined(join: Operation) -> Operation:
    return lambda arrays, axis=0: join(arrays, axis, _promoted_type)


def _outer(a: Traced, b: Traced) -> Traced:
    return _einsum("i,j", views.flatten(a), views.flatten(b))


def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Traced:
    start, stop = (0, start) if stop is None else (start, stop)
    default = np.result_type(np.intp, *(type(example(x)) for x in (start, stop, step)))
    return elementwise.arange(start, stop, step, _element(dtype, default))


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Traced:
    default = np.asarray(_sample(fill_value)).dtype
    return elementwise.full(shape, fill_value, _element(dtype, default))


def _full_like(a: Traced, fill_value: Any, dtype: Any = None) -> Traced:
    return elementwise.full(a.shape, fill_value, _element(dtype, dtype_of(a)))


def _diagonals(comparison: str) -> Operation:
    def make(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Traced:
        diagonals = elementwise.diagonals(N, N if M is None else M)
        kept = elementwise.call(comparison, [diagonals, k], "i64")
        return elementwise.cast(kept, _element(dtype))

    return make


def _asarray(a: Any, dtype: Any = None) -> Traced:
    if not isinstance(a, (Traced, list, tuple)):
        return _full((), a, dtype)
    return elementwise.cast(_array(a), None if dtype is None else _element(dtype))


def _types_only(function: Operation) -> Operation:
    return lambda *args: function(*map_leaves(_sample, args))


_SHARED = [name for name in elementwise.NAMES if hasattr(np, UFUNC_NAMES.get(name, name))]

OPERATIONS: dict[str, Operation] = {
    **{UFUNC_NAMES.get(name, name): _ufunc(name) for name in _SHARED},
    **{name: _extreme(name[-3:]) for name in ("max", "min", "amax", "amin")},
    **{name: _along(reductions.position, name[-3:]) for name in ("argmax", "argmin")},
    "all": _along(reductions.logical, "and"),
    "any": _along(reductions.logical, "or"),
    **{f.__name__[1:]: f for f in (_sum, _mean, _var, _where, _clip, _nan_to_num, _squeeze, _take)},
    **{f.__name__[1:]: f for f in (_getitem, _matmul, _dot, _einsum, _outer)},
    **{f.__name__[1:]: f for f in (_arange, _full, _full_like, _asarray)},
    "concatenate": _joined(joining.concatenate),
    "stack": _joined(joining.stack),
    "std": _std,
    "linalg.norm": _norm,
    "linalg.vector_norm": _vector_norm,
    **dict.fromkeys(("round", "around"), lambda a, decimals=0: elementwise.round_to(a, decimals)),
    "array": lambda object, dtype=None: _asarray(object, dtype),
    "astype": lambda x, dtype, *, copy=True: elementwise.cast(x, _element(dtype)),
    "copy": lambda a: dataclasses.replace(a),
    "reshape": lambda a, shape: views.reshape(a, shape),
    "ravel": lambda a: views.flatten(a),
    "flatten": lambda a: views.flatten(a),
    "expand_dims": lambda a, axis: views.unsqueeze(a, axis),
    "transpose": lambda a, axes=None: views.reverse(a) if axes is None else views.permute(a, axes),
    "swapaxes": lambda a, axis1, axis2: views.swap(a, axis1, axis2),
    "moveaxis": lambda a, source, destination: views.move(a, source, destination),
    "broadcast_to": lambda array, shape: views.broadcast(array, views.check_sizes(shape)),
    "take_along_axis": lambda arr, indices, axis=-1: indexing.gather(arr, axis, indices, True),
    "zeros": lambda shape, dtype=float: _full(shape, 0.0, dtype),
    "ones": lambda shape, dtype=float: _full(shape, 1.0, dtype),
    "zeros_like": lambda a, dtype=None: _full_like(a, 0, dtype),
    "ones_like": lambda a, dtype=None: _full_like(a, 1, dtype),
    "eye": _diagonals("eq"),
    "tri": _diagonals("le"),
    "tril": lambda m, k=0: elementwise.triangle(m, "le", k),
    "triu": lambda m, k=0: elementwise.triangle(m, "ge", k),
    "shape": lambda a: a.shape,
    "ndim": lambda a: a.rank,
    "size": lambda a, axis=None: math.prod(a.shape) if axis is None else a.shape[axis],
    "result_type": _types_only(np.result_type),
}
