"""Sharded losses on gloo ranks over loopback, against the unsharded ones in f64."""

import sys
from datetime import timedelta

import loss_cases
import numpy as np
import pytest
import reference
import torch
import torch.distributed as dist
from softmax_mlir.torch import sharded_cross_entropy, sharded_kl_div, sharded_token_logprobs
from support import normal, run_python, to_f64

CLASSES = 1000
LABELS = torch.tensor([[0, 999, -100], [500, 10, 700]])


def compare(group, bounds, element="f32", overwrite=False):
    first, end = bounds[dist.get_rank(group) :][:2]
    x = normal(2, 3, CLASSES)
    x[0, 1, :700] = -np.inf  # whole shards are masked
    x[0, 2] = -np.inf  # and all of an ignored row
    x[0, 2, :2] = np.nan, np.inf
    x[1, 0] += 2.0**20
    x = reference.round_to(x, element)
    weights = torch.tensor(reference.round_to(normal(2, 3, scale=1, seed=1), "bf16"))

    whole = torch.tensor(x, dtype=torch.float64, requires_grad=True)
    kept = LABELS != -100
    expected = torch.zeros(2, 3, dtype=torch.float64)
    expected[kept] = torch.nn.functional.cross_entropy(whole[kept], LABELS[kept], reduction="none")
    expected.backward(weights)

    dtype = torch.bfloat16 if element == "bf16" else torch.float32
    shard = torch.tensor(x[..., first:end]).to(dtype).requires_grad_()
    logits = shard.clone()
    loss = sharded_cross_entropy(
        logits, LABELS, first, group=group, dtype=torch.float32, overwrite_logits=overwrite
    )
    loss.backward(weights)
    expected, gradient = to_f64(expected), to_f64(whole.grad)[..., first:end]
    reference.assert_within(to_f64(loss), expected, (32 + 2 * expected) * 2.0**-23)
    reference.assert_near(to_f64(shard.grad), gradient, element=element)
    torch.testing.assert_close(
        logits, shard.grad if overwrite else shard, rtol=0, atol=0, equal_nan=True
    )


def compare_others(group, bounds, has_options):
    first, end = bounds[dist.get_rank(group) :][:2]
    t = loss_cases.draw((2, 3), CLASSES) | {"labels": LABELS}
    t["keep"][LABELS[LABELS >= 0]] = True
    if not has_options:
        t["x"][0, 1, :700] = t["y"][0, 1, :10] = -np.inf
        t["x"][1, 0] += 10000

    def whole(t):
        options = (
            {"temperature": t["heats"], "softcap": 5.0, "mask": t["keep"]} if has_options else {}
        )
        return (
            loss_cases.cross_entropy(t["x"], LABELS, **options),
            *loss_cases.token_logprobs(t["x"], LABELS, **options),
            loss_cases.kl_div(
                t["x"], t["y"], reduction="mean" if has_options else "none", **options
            ),
        )

    def sharded(t):
        x, y, keep = (t[name][..., first:end] for name in ("x", "y", "keep"))
        options = {"temperature": t["heats"], "softcap": 5.0, "mask": keep} if has_options else {}
        reduction = "mean" if has_options else "none"
        return (
            sharded_cross_entropy(x, LABELS, first, group=group, **options),
            *sharded_token_logprobs(x, LABELS, first, group=group, **options),
            sharded_kl_div(x, y, group=group, reduction=reduction, **options),
        )

    actual, expected = loss_cases.evaluate(sharded, t), loss_cases.evaluate(whole, t, is_wide=True)
    assert actual.keys() == expected.keys()
    for name, value in actual.items():
        if name in ("gradient of x", "gradient of y"):
            dist.all_reduce(value, group=group)
        reference.assert_near(to_f64(value), to_f64(expected[name]), name)


def run_rank(rank, store):
    dist.init_process_group(
        "gloo", f"file://{store}", timedelta(minutes=5), world_size=3, rank=rank
    )
    pair = dist.new_group([0, 1])
    compare(None, [0, 10, 700, CLASSES])
    compare(None, [0, 500, 500, CLASSES], overwrite=True)
    compare_others(None, [0, 10, 700, CLASSES], has_options=False)
    compare_others(None, [0, 500, 500, CLASSES], has_options=True)
    if rank < 2:
        compare_others(pair, [0, 333, CLASSES], has_options=False)
        compare(pair, [0, 333, CLASSES])
        compare(pair, [0, 500, CLASSES], "bf16")
    with pytest.raises(IndexError, match=r"label 15 .* lies in 0 shards"):
        sharded_cross_entropy(torch.zeros(1, 5), torch.tensor([15]), 5 * rank)
    with pytest.raises(IndexError, match="lies in 3 shards"):
        sharded_cross_entropy(torch.zeros(1, 5), torch.tensor([1]), 0)
    with pytest.raises(IndexError, match="lies in 0 shards"):
        sharded_token_logprobs(torch.zeros(1, 5), torch.tensor([15]), 5 * rank)
    dist.destroy_process_group()
    print(f"rank {rank} agrees", flush=True)


def test_three_ranks_and_two_of_them(tmp_path):
    printed = run_python(__file__, tmp_path / "store", GLOO_SOCKET_IFNAME="lo")
    assert printed.count("agrees") == 3


if __name__ == "__main__":
    torch.multiprocessing.start_processes(run_rank, (sys.argv[1],), 3, start_method="fork")
