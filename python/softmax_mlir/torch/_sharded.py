"""Cross entropy over logits whose classes are split among the ranks of a process group."""

from __future__ import annotations

import torch
import torch.distributed as dist
from torch import Tensor

from .._arguments import kernel_for, loss_dtype, result_element, rows_of
from .._autograd import record
from .._loss import label_element
from .._native import type_of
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


def _gather(own: Tensor, group: dist.ProcessGroup | None) -> Tensor:
    """Every rank's tensor along a new first axis. A gradient passes to this rank's alone."""
    every = [torch.empty_like(own) for _ in range(dist.get_world_size(group))]
    dist.all_gather(every, own.detach(), group)
    every[dist.get_rank(group)] = own
    return torch.stack(every)


def sharded_cross_entropy(
    logits: Tensor,
    labels: Tensor,
    first_class: int,
    ignore_index: int = -100,
    *,
    group: dist.ProcessGroup | None = None,
    dtype: torch.dtype | None = None,
    overwrite_logits: bool = False,
) -> Tensor:
    """Each row's loss, where this rank's last axis holds the classes from `first_class` on.

    All ranks pass the same labels, counted over all classes, and get the same loss. Shards may
    differ in width. One `all_gather` of four values a row is all that is exchanged; the backward
    pass exchanges nothing, and gives the gradient of this rank's logits.
    """
    rows = rows_of(type_of(logits), -1, "logits")
    label_type = label_element(labels, tuple(logits.shape[:-1]))
    element = result_element(loss_dtype(dtype, logits), rows.element)

    reduce = kernel_for(_programs.reduce_shard, rows, label_type)
    own = record(reduce, (logits, labels, first_class), overwrite_logits)
    m, d, logit, owns = _gather(torch.stack(own), group).unbind(1)
    merge = kernel_for(_programs.merge_shards, rows_of(type_of(m), 0), element, label_type)
    loss: Tensor
    loss, owners = merge(m.detach(), d, logit, owns.detach(), labels, ignore_index)
    if logits.is_cpu:
        _check_owners(owners.detach(), labels, ignore_index)
    return loss
