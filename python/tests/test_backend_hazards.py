"""Programs that look like a plain region to the back end, and mean something else."""

import math

import pytest
import softmax_mlir.torch._head
import torch
import torch.nn.functional as F
from compiled import assert_close, check, findings, labels_for, normal, run, without_inductor

QKV = Q, K, V = [normal(2, 4, 100, 24, seed=n) for n in range(3)]
X, Y = normal(70, 1000), normal(70, 1000, seed=1)
HEAD = normal(140, 8), normal(500, 8) / 3
LABELS = labels_for(500, 140)
HIGHEST = torch.where(torch.ones(100, 100).tril() > 0, 0, torch.finfo(torch.float32).max)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    """A chunk then has 128 rows, and the loss of 140 takes its product."""
    monkeypatch.setattr(softmax_mlir.torch._head, "_CHUNK_BYTES", 0)


def mask_filled_by_a_slice(q, k, v):
    mask = torch.zeros(100, 100)
    mask[:, 50:] = -math.inf
    return (q @ k.mT / 5 + mask).softmax(-1) @ v


def prefix_written_into_a_mask(q, k, v):
    seen = torch.ones(100, 100, dtype=torch.bool).tril()
    seen[:, :30] = True
    return F.scaled_dot_product_attention(q, k, v, seen)


def filled_diagonal(scores):
    own = torch.zeros(300, 300)
    own.fill_diagonal_(-1e4)
    return (scores + own).softmax(-1)


def scattered_targets(x, labels):
    target = torch.full((70, 1000), 1e-4)
    target.scatter_(1, labels[:, None], 0.9)
    return -(target * x.log_softmax(-1)).sum(-1).mean()


def repeated_keys_are_written(q, k, v):
    k = k.repeat_interleave(2, 1)
    k[:, :, :50] = 0
    return F.scaled_dot_product_attention(q, k, v)


def mean_over_all_scores(hidden, weight, target):
    return -(F.linear(hidden, weight).log_softmax(-1) * target).mean()


def shifted_teacher(hidden, weight, teacher):
    log_p = F.linear(hidden, weight).log_softmax(-1)
    p = teacher.detach()[:, :-1].reshape(-1, 500).softmax(-1)
    return F.kl_div(log_p, p, reduction="batchmean")


def type_of_another_tensor(hidden, weight, labels):
    return F.nll_loss(F.linear(hidden, weight).log_softmax(-1).type_as(weight), labels)


def two_class_weights(hidden, weight, labels, classes):
    log_p = F.linear(hidden, weight).log_softmax(-1)
    plain = F.nll_loss(log_p, labels, classes.detach(), reduction="none")
    focal = F.nll_loss(log_p * (1 - log_p.exp()), labels, classes.detach(), reduction="none")
    return (plain + focal).mean()


def loss_between_two_blocks_without_gradients(student, teacher):
    with torch.no_grad():
        p = teacher.softmax(-1)
    loss = -(p * student.log_softmax(-1)).sum(-1)
    with torch.no_grad():
        confidence = p.amax(-1)
    return loss, confidence


def detached_teacher(student, teacher):
    return -(teacher.softmax(-1).detach() * student.log_softmax(-1)).sum(-1).mean()


def where_as_a_method(q, k, v, keys, queries):
    seen = keys[None, :].where(queries[:, None], torch.ones((), dtype=torch.bool))
    return (q @ k.mT / 5).masked_fill(~seen, -1e4).softmax(-1) @ v


def softmin_with_the_highest_float(q, k, v, mask):
    return F.softmin(q @ k.mT / 5 + mask.detach(), -1) @ v


def ties_in_a_max(x):
    return x.logsumexp(-1) + x.max(-1).values


def ties_in_a_max_of_logits(hidden, weight, labels):
    logits = F.linear(hidden, weight)
    return (F.cross_entropy(logits, labels, reduction="none") + logits.max(-1).values).mean()


COMPILED = {
    ties_in_a_max: [X.round()],
    ties_in_a_max_of_logits: [HEAD[0].round(), HEAD[1].round(), LABELS],
    mask_filled_by_a_slice: QKV,
    prefix_written_into_a_mask: QKV,
    filled_diagonal: [normal(300, 300)],
    scattered_targets: [X, labels_for(1000, 70)],
    repeated_keys_are_written: [Q, K[:, :2], V],
    mean_over_all_scores: [*HEAD, normal(140, 500).softmax(-1)],
    shifted_teacher: [*HEAD, normal(2, 71, 500)],
    type_of_another_tensor: [*HEAD, LABELS],
    two_class_weights: [*HEAD, LABELS, normal(500).abs()],
    loss_between_two_blocks_without_gradients: [X, Y],
    detached_teacher: [X, Y],
    where_as_a_method: [*QKV, torch.arange(100) < 60, torch.arange(100) < 50],
    softmin_with_the_highest_float: [*QKV, HIGHEST],
}


@pytest.mark.parametrize("function", COMPILED, ids=lambda function: function.__name__)
def test_it_is_compiled_and_keeps_its_meaning(function):
    assert "compiled" in check(function, *COMPILED[function], trains=True)[0]


def test_a_chunk_does_not_stand_for_a_dynamic_batch():
    def loss(hidden, weight, labels):
        losses = F.cross_entropy(F.linear(hidden, weight), labels, reduction="none")
        return (losses / labels.shape[0]).sum()

    with findings() as lines:
        compiled = torch.compile(loss, backend=without_inductor, fullgraph=True)
        for rows in (140, 300):
            inputs = normal(rows, 8), HEAD[1], labels_for(500, rows)
            assert_close(run(compiled, inputs, True), run(loss, inputs, True, torch.float64))
    assert len(lines) == 2 and all("product and loss" in line for line in lines)


def test_a_wide_mask_is_not_rounded_to_its_queries(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)
    inputs = [*(x.bfloat16() for x in QKV), 1000 + 2 * normal(1, 4, 100, 100)]
    with findings() as lines:
        attend = torch.compile(
            lambda *x: F.scaled_dot_product_attention(*x), backend=without_inductor
        )
        actual = attend(*inputs)
    assert "compiled" in lines[0]
    assert_close([actual], [F.scaled_dot_product_attention(*(x.double() for x in inputs))], 2**-6)


def test_a_softmax_of_no_tensor_or_of_no_dimension_is_left():
    def smooth(x):
        at = torch.arange(70_000)
        return (-at / 1e4).softmax(-1).to(x.dtype) @ x.flatten()

    assert "reads no tensor" in check(smooth, X.abs())[0]
    assert "no dimensions" in check(lambda x: x.sum().softmax(0) + x, X)[0]


def test_adding_to_a_number_writes_no_tensor():
    def add(x):
        y, n = x * 2, x.shape[0]
        n += y
        return n, y.softmax(-1)

    assert "compiled" in check(add, X, dynamic=True)[0]


def test_an_exponential_in_place_starts_a_region():
    def by_hand(x):
        e = x - x.amax(-1, keepdim=True)
        e.exp_()
        return e / e.sum(-1, keepdim=True)

    assert "compiled" in check(by_hand, X)[0]
