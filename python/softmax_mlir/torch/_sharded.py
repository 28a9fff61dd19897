"""Losses over logits whose classes are split among the ranks of a process group."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from .. import _loss_calls as calls
from .._arguments import EAGER, kernel_for, loss_dtype, result_element, rows_of, score_of, type_of
from .._autograd import record
from . import _programs


def _check_owners(owners: Tensor, labels: Tensor, ignore_index: int) -> None:
    """Every rank has the same counts, so all of them raise, and none is left waiting."""
    wrong = (owners != 1) & (labels.long() != ignore_index)
    if wrong.any():
        row = tuple(wrong.nonzero()[0].tolist())
        raise IndexError(
            f"label {int(labels[row])} at {row} lies in {int(owners[row])} shards, not in one; "
            "check the labels and each rank's first_class"
        )


def _gather(values: Sequence[Tensor], group: dist.ProcessGroup | None) -> tuple[Tensor, ...]:
    """Each value of every rank, along a new first axis. A gradient passes to this rank's alone."""
    own = torch.stack(tuple(values))
    every = [torch.empty_like(own) for _ in range(dist.get_world_size(group))]
    dist.all_gather(every, own.detach(), group)
    every[dist.get_rank(group)] = own
    return torch.stack(every).unbind(1)


class _Replicated(torch.autograd.Function):
    """Marks a tensor that all ranks hold, whose gradient is the sum of what each shard gives."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, group: dist.ProcessGroup | None) -> Tensor:
        ctx.group = group
        return x.view_as(x)

    @staticmethod
    def backward(ctx: Any, part: Tensor) -> tuple[Tensor, None]:
        total = part.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total, group=ctx.group)
        return total, None


def _replicated(x: Any, group: dist.ProcessGroup | None) -> Any:
    return _Replicated.apply(x, group) if getattr(x, "requires_grad", False) else x


def _with_labels(
    logits: Tensor,
    labels: Tensor,
    first_class: int,
    ignore_index: int,
    group: dist.ProcessGroup | None,
    dtype: torch.dtype | None,
    overwrite: bool,
    temperature: float | Tensor | None,
    softcap: float | None,
    mask: Tensor | None,
    with_entropy: bool,
) -> list[Tensor]:
    rows = rows_of(type_of(logits), -1, "logits")
    label_type = calls.label_element(labels, tuple(logits.shape[:-1]))
    element = result_element(loss_dtype(dtype, logits), rows.element)
    temperature = _replicated(temperature, group)
    score, extras = score_of(logits.shape, rows.axis, temperature, softcap, mask)

    reduce = kernel_for(_programs.reduce_shard, rows, label_type, score, with_entropy)
    arguments = logits, labels, first_class, ignore_index, *extras
    states = _gather(record(reduce, arguments, overwrite), group)
    shards = rows_of(type_of(states[0]), 0)
    merge = kernel_for(_programs.merge_shards, shards, element, label_type, with_entropy)
    results: list[Tensor]
    *results, owners = merge(*states, labels, ignore_index)
    if logits.is_cpu:
        _check_owners(owners.detach(), labels, ignore_index)
    return results


def sharded_cross_entropy(
    logits: Tensor,
    labels: Tensor,
    first_class: int,
    ignore_index: int = -100,
    *,
    group: dist.ProcessGroup | None = None,
    dtype: torch.dtype | None = None,
    overwrite_logits: bool = False,
    temperature: float | Tensor | None = None,
    softcap: float | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """Each row's loss, where this rank's last axis holds the classes from `first_class` on.

    All ranks pass the same labels, counted over all classes, and get the same loss. Shards may
    differ in width, and `mask` is this shard's part. One `all_gather` of four values a row is all
    that is exchanged. The backward pass gives the gradient of this rank's logits, and exchanges
    only that of a temperature, if it has one.
    """
    options = ignore_index, group, dtype, overwrite_logits, temperature, softcap, mask
    [loss] = _with_labels(logits, labels, first_class, *options, with_entropy=False)
    return loss


def sharded_token_logprobs(
    logits: Tensor,
    labels: Tensor,
    first_class: int,
    temperature: float | Tensor | None = 1.0,
    *,
    ignore_index: int = -100,
    group: dist.ProcessGroup | None = None,
    dtype: torch.dtype | None = None,
    overwrite_logits: bool = False,
    softcap: float | None = None,
    mask: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """`token_logprobs` on shards like those of `sharded_cross_entropy`."""
    options = ignore_index, group, dtype, overwrite_logits, temperature, softcap, mask
    log_p, entropy = _with_labels(logits, labels, first_class, *options, with_entropy=True)
    return log_p, entropy


def sharded_kl_div(
    p_logits: Tensor,
    q_logits: Tensor,
    temperature: float | Tensor | None = 1.0,
    *,
    group: dist.ProcessGroup | None = None,
    dtype: torch.dtype | None = None,
    softcap: float | None = None,
    mask: Tensor | None = None,
    reduction: str = "none",
) -> Tensor:
    """`kl_div` on shards like those of `sharded_cross_entropy`. Both hold the same classes."""
    dtype = loss_dtype(dtype, p_logits, q_logits)
    options = _replicated(temperature, group), -1, dtype, softcap, mask, reduction
    call = calls.kl_div(EAGER, p_logits, q_logits, *options)
    _, rows, q, score, reduced = call.program
    reduce = kernel_for(_programs.reduce_shard_pair, rows, q, score)
    states = _gather(reduce(*call.arguments), group)
    merge = kernel_for(_programs.merge_shard_pairs, rows_of(type_of(states[0]), 0), reduced)
    divergence: Tensor = merge(*states)
    return divergence
