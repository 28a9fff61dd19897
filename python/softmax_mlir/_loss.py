"""Cross entropy, a token's log-probability and entropy, and KL divergence."""

from __future__ import annotations

from typing import Any

from . import _loss_calls as calls
from ._arguments import (
    EAGER,
    AnyArray,
    Array,
    Call,
    broadcast,
    check_float,
    is_number,
    kernel_for,
    loss_dtype,
    row_shape,
)
from ._native import GradientError


def _run(call: Call, out: Any) -> Any:
    try:
        return kernel_for(*call.program)(*call.arguments, out=out)
    except GradientError:
        if out is not None:
            raise
    # It could not be recorded, as under `torch.func`.
    from .torch._tracing import run_traced

    return run_traced(call)


def cross_entropy(
    logits: Array,
    labels: AnyArray,
    ignore_index: int = -100,
    *,
    axis: int = -1,
    out: Array | None = None,
    dtype: Any = None,
    weight: AnyArray | None = None,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    temperature: float | AnyArray | None = None,
    softcap: float | None = None,
    mask: AnyArray | None = None,
    reduction: str = "none",
) -> Array:
    """-log softmax(logits)[label] for each row, or 0 where the label is `ignore_index`.

    Any other label out of range raises IndexError on the CPU, and gives NaN on a GPU. Float
    `labels` with the shape of the logits are the classes' probabilities.

    temperature, softcap, mask: turn the logits into scores, as in `softmax`.
    weight, label_smoothing, reduction: as in PyTorch's `cross_entropy`.
    z_loss: adds that many times the square of the scores' logsumexp to each row.

    Under PyTorch's autocast a new result is float32.
    """
    dtype = dtype if out is not None else loss_dtype(dtype, logits)
    options = weight, label_smoothing, z_loss, temperature, softcap, mask, reduction
    call = calls.cross_entropy(EAGER, logits, labels, ignore_index, axis, dtype, *options)
    result: Array = _run(call, out)
    return result


def cross_entropy_grad(
    logits: Array,
    labels: AnyArray,
    loss_grad: float | AnyArray = 1.0,
    ignore_index: int = -100,
    *,
    axis: int = -1,
    out: Array | None = None,
    weight: AnyArray | None = None,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    temperature: float | AnyArray | None = None,
    softcap: float | None = None,
    mask: AnyArray | None = None,
    reduction: str = "none",
) -> Array:
    """The gradient of Σ loss_grad * cross_entropy(logits, labels). `out` may be the logits."""
    options = weight, label_smoothing, z_loss, temperature, softcap, mask, reduction
    call = calls.cross_entropy(EAGER, logits, labels, ignore_index, axis, None, *options)
    program, rows, terms, reduced = call.program
    factor: Any = True
    if not is_number(loss_grad):
        shape = row_shape(logits.shape, rows.axis) if reduction == "none" else ()
        factor = broadcast(loss_grad, shape, "loss_grad")
        check_float(factor.element, "loss_grad")
    loss = kernel_for(program, rows, terms, reduced, factor)
    kernel = loss._derive("backward", (0,), recompute=True, of_sum=True)
    result: Array = kernel._native.run((*call.arguments, loss_grad), out)
    return result


def token_logprobs(
    logits: Array,
    labels: AnyArray,
    temperature: float | AnyArray | None = 1.0,
    *,
    ignore_index: int = -100,
    axis: int = -1,
    out: tuple[Array, Array] | None = None,
    dtype: Any = None,
    softcap: float | None = None,
    mask: AnyArray | None = None,
) -> tuple[Array, Array]:
    """For each row, the log-probability of its label and the entropy of its softmax.

    Both are 0 where the label is `ignore_index`. The options are those of `cross_entropy`.
    """
    dtype = dtype if out is not None else loss_dtype(dtype, logits)
    options = temperature, ignore_index, axis, dtype, softcap, mask
    result: tuple[Array, Array] = _run(calls.token_logprobs(EAGER, logits, labels, *options), out)
    return result


def kl_div(
    p_logits: Array,
    q_logits: AnyArray,
    temperature: float | AnyArray | None = 1.0,
    *,
    axis: int = -1,
    out: Array | None = None,
    dtype: Any = None,
    softcap: float | None = None,
    mask: AnyArray | None = None,
    reduction: str = "none",
) -> Array:
    """KL(softmax(p_logits) ‖ softmax(q_logits)) for each row. A class where p is 0 adds 0.

    The temperature, the soft-cap and the mask act on both, as in `softmax`. A "mean" is over
    the rows.
    """
    dtype = dtype if out is not None else loss_dtype(dtype, p_logits, q_logits)
    options = temperature, axis, dtype, softcap, mask, reduction
    result: Array = _run(calls.kl_div(EAGER, p_logits, q_logits, *options), out)
    return result
