"""Cross entropy over logits whose classes are split among the ranks of a process group."""

from __future__ import annotations

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from .._arguments import kernel_for, loss_dtype, result_element, rows_of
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


class _ShardedCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        logits: Tensor,
        labels: Tensor,
        first_class: int,
        ignore_index: int,
        group: Any,
        dtype: torch.dtype | None,
        overwrite: bool,
    ) -> Tensor:
        rows = rows_of(type_of(logits), -1, "logits")
        label_type = label_element(labels, tuple(logits.shape[:-1]))
        element = result_element(dtype, rows.element)

        real = torch.promote_types(logits.dtype, torch.float32)
        own = logits.new_empty((4, *labels.shape), dtype=real)
        reduce = kernel_for(_programs.reduce_shard, rows, label_type)
        reduce.run((logits, labels, first_class), own.unbind())

        gathered = own.new_empty((dist.get_world_size(group), *own.shape))
        dist.all_gather(list(gathered.unbind()), own, group)

        shards = gathered.unbind(1)
        merge = kernel_for(
            _programs.merge_shards, rows_of(type_of(shards[0]), 0), element, label_type
        )
        loss: Tensor
        loss, peak, total, owners = merge.run((*shards, labels, ignore_index), None)
        if logits.is_cpu:
            _check_owners(owners, labels, ignore_index)
        ctx.save_for_backward(logits, labels, peak, total, owners)
        ctx.indices, ctx.overwrite = (first_class, ignore_index), overwrite
        return loss

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        logits, labels, *totals = ctx.saved_tensors
        rows = rows_of(type_of(logits), -1)
        kernel = kernel_for(_programs.shard_backward, rows, type_of(labels)[0], type_of(grad)[0])
        out = logits.detach() if ctx.overwrite else None
        return kernel.run((logits, labels, grad, *totals, *ctx.indices), out), *[None] * 6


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
    loss: Tensor = _ShardedCrossEntropy.apply(
        logits,
        labels,
        first_class,
        ignore_index,
        group,
        loss_dtype(dtype, logits),
        overwrite_logits,
    )
    return loss
