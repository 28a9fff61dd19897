"""The losses and activations of `torch.nn.functional` and `torch.special`."""

from __future__ import annotations

import math
from typing import Any

import torch

from .._builder import Value, exp, where
from . import elementwise, indexing, products, reductions, scalar_functions, views
from .attention import default_scale
from .numbers import derive, example
from .proxy import Operation
from .scalar_functions import Scalars, sigmoid, softplus, xlogy
from .score import apply_score
from .torch_operations import matmul, pointwise, repeat_interleave
from .torch_types import is_autocast, product_type, result_of
from .trace import Traced, current, wide


def _loss_input(x: Traced) -> Traced:
    """Under autocast a loss is at least float32."""
    return elementwise.cast(x, "f32") if x.dtype in ("f16", "bf16") and is_autocast() else x


def _total(x: Traced) -> Traced:
    return reductions.total(x, None, False, x.dtype)


def _reduce(losses: Traced, reduction: str, count: Any = None) -> Traced:
    """A mean is over `count`: a number, or a tensor to be summed. By default it is over all."""
    if reduction not in ("none", "sum", "mean"):
        raise ValueError(f"{reduction!r} is not a reduction")
    if reduction != "mean":
        return losses if reduction == "none" else _total(losses)
    if count is None:
        return reductions.mean(losses, None, False, losses.dtype)
    divisor = _total(count) if isinstance(count, Traced) else count
    return elementwise.call("div", [_total(losses), divisor], losses.dtype)


def _refuse_legacy(size_average: Any, reduce: Any) -> None:
    if size_average is not None or reduce is not None:
        raise ValueError("sm.jit does not support size_average and reduce; use reduction")


def _class_weights(log_p: Traced, weight: Traced | None) -> Traced:
    """log p times each class's weight."""
    if weight is None:
        return log_p
    aligned = views.unsqueeze(weight, range(1, max(log_p.rank - 1, 1)))
    return elementwise.call("mul", [log_p, aligned], log_p.dtype)


def _label_loss(
    log_p: Traced, target: Traced, weight: Any, ignore_index: Any, reduction: str, smoothing: Any
) -> Traced:
    classes, dtype = min(log_p.rank - 1, 1), log_p.dtype
    rows = log_p.shape[:classes] + log_p.shape[classes + 1 :]
    if len(rows) != target.rank or not all(map(current().unify, rows, target.shape)):
        shapes = example(target.shape), example(log_p.shape)
        raise ValueError("the target's shape {} does not fit the input's {}".format(*shapes))
    weighted = _class_weights(log_p, weight)
    picked = indexing.gather(weighted, classes, views.unsqueeze(target, classes), wraps=False)
    gain = views.squeeze(picked, classes)
    if smoothing != 0:
        operands = [gain, reductions.mean(weighted, classes, False, dtype), smoothing]
        gain = elementwise.apply(lambda own, all, e: (1 - e) * own + e * all, operands, dtype)
    counts = pointwise("ne", target, ignore_index)
    losses = elementwise.apply(
        lambda c, g: where(c, 0 - g, 0), [counts, gain], dtype, ["i1", dtype]
    )
    share = 1 if weight is None else indexing.take(weight, 0, target)
    return _reduce(losses, reduction, elementwise.where(counts, share, 0, dtype))


def _nll_loss(
    input: Traced,
    target: Traced,
    weight: Traced | None = None,
    size_average: Any = None,
    ignore_index: Any = -100,
    reduce: Any = None,
    reduction: str = "mean",
) -> Traced:
    _refuse_legacy(size_average, reduce)
    return _label_loss(_loss_input(input), target, weight, ignore_index, reduction, 0)


def _cross_entropy(
    input: Traced,
    target: Traced,
    weight: Traced | None = None,
    size_average: Any = None,
    ignore_index: Any = -100,
    reduce: Any = None,
    reduction: str = "mean",
    label_smoothing: Any = 0.0,
) -> Traced:
    _refuse_legacy(size_average, reduce)
    classes = min(input.rank - 1, 1)
    log_p = reductions.log_softmax(_loss_input(input), classes)
    if target.dtype.startswith("i"):
        return _label_loss(log_p, target, weight, ignore_index, reduction, label_smoothing)
    if label_smoothing != 0:
        operands = [target, label_smoothing, input.shape[classes]]
        target = elementwise.apply(lambda t, e, n: t * (1 - e) + e / n, operands, target.dtype)
    terms = pointwise("mul", _class_weights(log_p, weight), views.broadcast(target, input.shape))
    return _reduce(
        pointwise("neg", reductions.total(terms, classes, False, terms.dtype)), reduction
    )


def _kl_div(
    input: Traced,
    target: Traced,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Traced:
    def term(log_q: Value, p: Value) -> Value:
        return exp(p) * (p - log_q) if log_target else xlogy(p, p) - p * log_q

    _refuse_legacy(size_average, reduce)
    operands = [_loss_input(input), _loss_input(target)]
    terms = elementwise.apply(term, operands, result_of(torch.mul, *operands))
    if reduction == "batchmean":
        return _reduce(terms, "mean", input.shape[0] if input.rank else 1)
    return _reduce(terms, reduction)


def _linear(input: Traced, weight: Traced, bias: Traced | None = None) -> Traced:
    product = matmul(input, views.reverse(weight))
    return product if bias is None else pointwise("add", product, bias)


def _scaled_dot_product_attention(
    query: Traced,
    key: Traced,
    value: Traced,
    attn_mask: Traced | None = None,
    dropout_p: Any = 0.0,
    is_causal: bool = False,
    *,
    scale: Any = None,
    enable_gqa: bool = False,
) -> Traced:
    _dropout(query, dropout_p)
    if enable_gqa:
        key, value = (_share_heads(x, query.shape[-3]) for x in (key, value))
    dtype = product_type(query, key, value)
    scale = derive(default_scale, query.shape[-1]) if scale is None else scale
    product = products.matmul(query, views.swap(key, -1, -2), wide(dtype))
    s = elementwise.call("mul", [product, scale], product.dtype)
    s = apply_score(s, -1, s.dtype, None, None, attn_mask)
    if is_causal:
        is_seen = elementwise.call("le", [elementwise.diagonals(*s.shape[-2:]), 0], "i64")
        s = elementwise.where(is_seen, s, -math.inf, s.dtype)
    p = reductions.softmax(s, -1, zero_masked_rows=True)
    return products.matmul(elementwise.cast(p, dtype), value, dtype)


def _share_heads(x: Traced, heads: Any) -> Traced:
    is_shared = not current().unify(heads, x.shape[-3])
    return repeat_interleave(x, heads // x.shape[-3], -3) if is_shared else x


def _embedding(
    input: Traced,
    weight: Traced,
    padding_idx: Any = None,
    max_norm: Any = None,
    norm_type: Any = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Traced:
    if padding_idx is not None or max_norm is not None or scale_grad_by_freq or sparse:
        raise ValueError("sm.jit supports it only with the default options")
    return indexing.take(weight, 0, input)


def _normalize(input: Traced, p: Any = 2.0, dim: Any = 1, eps: Any = 1e-12) -> Traced:
    length = reductions.norm(input, p, dim, True)
    return pointwise("div", input, elementwise.clamp(length, eps, None, length.dtype))


def _cosine_similarity(x1: Traced, x2: Traced, dim: Any = 1, eps: Any = 1e-8) -> Traced:
    products = pointwise("mul", x1, x2)
    result = reductions.total(products, dim, False, products.dtype)
    for x in (x1, x2):
        x = elementwise.cast(views.broadcast(x, products.shape), products.dtype)
        length = reductions.norm(x, 2, dim, False)
        # PyTorch raises a length to eps out of autograd's sight.
        lack = elementwise.apply(lambda n, e: where(n < e, e - n, 0), [length, eps], x.dtype)
        result = pointwise("div", result, pointwise("add", length, elementwise.detach(lack)))
    return result


def _one_hot(tensor: Traced, num_classes: Any = -1) -> Traced:
    if num_classes < 0:
        raise ValueError("without num_classes, a size would depend on values")
    classes = elementwise.arange(0, num_classes, 1, "i64")
    return elementwise.cast(pointwise("eq", views.unsqueeze(tensor, -1), classes), "i64")


def _activation(function: Scalars, x: Traced, *settings: Any, inplace: bool = False) -> Traced:
    if inplace:
        raise ValueError("sm.jit does not support inplace=True")
    return elementwise.apply(function, [x, *settings], result_of(torch.exp, x))


def _softplus(input: Traced, beta: Any = 1, threshold: Any = 20) -> Traced:
    def smooth(x: Value, beta: Value, threshold: Value) -> Value:
        return where(x * beta > threshold, x, softplus(x * beta) / beta)

    return _activation(smooth, input, beta, threshold)


def _gelu(input: Traced, approximate: str = "none") -> Traced:
    forms = {"none": scalar_functions.gelu, "tanh": scalar_functions.gelu_by_tanh}
    if approximate not in forms:
        raise ValueError(f"approximate is {approximate!r}, but must be 'none' or 'tanh'")
    return _activation(forms[approximate], input)


def _dropout(input: Traced, p: Any = 0.5, training: bool = True, inplace: bool = False) -> Traced:
    if training and p != 0:
        raise ValueError("sm.jit draws no random numbers; pass a mask in")
    return input


def _relu(input: Traced, inplace: bool = False) -> Traced:
    if inplace:
        raise ValueError("sm.jit does not support inplace=True")
    return pointwise("relu", input)


OPERATIONS: dict[str, Operation] = {
    **{f.__name__[1:]: f for f in (_nll_loss, _cross_entropy, _kl_div, _linear, _one_hot)},
    **{
        f.__name__[1:]: f
        for f in (_softplus, _gelu, _dropout, _relu, _normalize, _cosine_similarity)
    },
    "embedding": _embedding,
    "scaled_dot_product_attention": _scaled_dot_product_attention,
    "log_sigmoid": lambda input: _activation(lambda x: -softplus(-x), input),
    "silu": lambda input, inplace=False: _activation(
        lambda x: x * sigmoid(x), input, inplace=inplace
    ),
    "entr": lambda input: _activation(lambda x: where(x < 0, -math.inf, -xlogy(x, x)), input),
}
