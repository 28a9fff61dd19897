"""A model's last product and its loss together, so that the logits are never whole."""

from __future__ import annotations

import operator
from typing import Any

import torch
from torch import Tensor

from .. import _loss_calls as calls
from .._arguments import EAGER, check_float, loss_dtype, result_element, type_of
from .._autograd import is_eager
from .._libraries import DTYPE_NAMES
from ._head_op import run_head
from ._tracing import TRACED, as_tensor, in_graph, text_of

_CHUNK_BYTES = 40 << 20
# With fewer rows a product waits for the weights to come from memory, and it is slower with a
# count that does not fill its tiles.
_LEAST_ROWS, _TILE_ROWS = 128, 64


def _as_autocast_would(x: Tensor) -> Tensor:
    if torch.is_autocast_enabled(x.device.type) and x.dtype != torch.float64:
        return x.to(torch.get_autocast_dtype(x.device.type))
    return x


def _check_product(hidden: Tensor, weight: Tensor, bias: Tensor | None) -> list[Tensor]:
    """Gives the operands of the product."""
    named = {"hidden": hidden, "weight": weight} | ({} if bias is None else {"bias": bias})
    for name, x in named.items():
        if not isinstance(x, Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(x).__name__}")
        check_float(type_of(x)[0], name)
    if hidden.ndim < 1 or weight.ndim != 2 or hidden.shape[-1] != weight.shape[1]:
        raise ValueError(
            f"hidden and weight have shapes {tuple(hidden.shape)} and {tuple(weight.shape)}, "
            "but must be (..., depth) and (classes, depth)"
        )
    if bias is not None and bias.shape != weight.shape[:1]:
        raise ValueError(f"bias has shape {tuple(bias.shape)}, but there are {len(weight)} classes")
    operands = [x if x.is_meta else _as_autocast_would(x) for x in named.values()]
    if len({x.dtype for x in operands}) > 1:
        dtypes = ", ".join(f"{name} is {x.dtype}" for name, x in named.items())
        raise TypeError(f"the operands of the product must have one dtype, but {dtypes}")
    return operands


def choose_chunk(rows: int | None, classes: int, element_bytes: int) -> Any:
    if rows is None:
        tiles = _CHUNK_BYTES // (_TILE_ROWS * torch.sym_max(classes, 1) * element_bytes)
        return torch.sym_max(tiles * _TILE_ROWS, _LEAST_ROWS)
    if operator.index(rows) < 1:
        raise ValueError(f"chunk_rows must be at least 1, not {rows}")
    return rows


def mean_over_labels(
    total: Tensor, labels: Tensor, ignore_index: int, weight: Tensor | None
) -> Tensor:
    """The mean loss, from the sum. Each label that is not ignored counts by its class's weight."""
    shares = labels.long() != ignore_index
    if weight is not None:
        # A label out of range has made the loss NaN, and must not fault here.
        own = weight[labels.long().clamp(0, weight.shape[0] - 1)].to(total.dtype)
        shares = torch.where(shares, own, 0)
    divisor = shares.sum()
    # If all rows are ignored the mean is NaN, and yet its gradient is 0.
    return torch.where(divisor == 0, torch.nan, total / torch.where(divisor == 0, 1, divisor))


@in_graph
def linear_cross_entropy(
    hidden: Tensor,
    weight: Tensor,
    labels: Tensor,
    bias: Tensor | None = None,
    *,
    ignore_index: int = -100,
    dtype: torch.dtype | None = None,
    class_weight: Tensor | None = None,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    temperature: float | Tensor | None = None,
    softcap: float | None = None,
    mask: Tensor | None = None,
    reduction: str = "none",
    chunk_rows: int | None = None,
    recompute: bool = False,
) -> Tensor:
    """`cross_entropy(hidden @ weight.T + bias, labels)`, with `chunk_rows` of logits at a time.

    `class_weight` is the loss's `weight`. Where that can serve, the gradients are found along with
    the loss. With `recompute` they never are, which is faster if rows are weighted afterwards.
    """
    operands = _check_product(hidden, weight, bias)
    rows, classes = hidden.shape[:-1], weight.shape[0]
    chunk = choose_chunk(chunk_rows, classes, operands[0].element_size())
    element = result_element(loss_dtype(dtype, operands[0]), type_of(operands[0])[0])
    result = getattr(torch, DTYPE_NAMES[element])
    real = torch.promote_types(torch.promote_types(result, operands[0].dtype), torch.float32)

    # It has the logits' type, and takes no memory.
    logits = operands[0].new_empty(()).expand(*rows, classes)
    labels, class_weight, temperature, mask = map(
        as_tensor, (labels, class_weight, temperature, mask)
    )
    # The chunks are cut from the leading dimensions, so each of these must have them all.
    if isinstance(mask, Tensor):
        mask = mask[(None,) * (logits.ndim - mask.ndim)]
    # A view, to tell it from a mask or a temperature that is the same tensor.
    shared = class_weight[...] if isinstance(class_weight, Tensor) else class_weight
    options = shared, label_smoothing, z_loss, temperature, softcap, mask, "none"
    checks = EAGER if is_eager(*operands, labels, *options) else TRACED
    call = calls.cross_entropy(checks, logits, labels, ignore_index, -1, real, *options)

    sums = calls.check_reduction(reduction) != "none"
    program = text_of(*call.program)
    # Gradients fit the range of float16 only with their real cotangents, which a scaler has set.
    recompute = recompute or operands[0].dtype == torch.float16
    loss = run_head(program, operands, call.arguments[1:], shared, chunk, sums, recompute)
    if reduction == "mean" and labels.is_floating_point():
        loss = loss / rows.numel()
    elif reduction == "mean":
        loss = mean_over_labels(loss, labels, ignore_index, class_weight)
    return loss.to(result)
