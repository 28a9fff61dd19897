"""The back end in programs that write in place, change modes and change sizes."""

import math

import pytest
import softmax_mlir as sm
import torch
import torch.nn.functional as F
import transformers
from compiled import assert_close, check, findings, labels_for, normal, run, without_inductor
from softmax_mlir.torch._backend import replace_regions, worth
from support import run_python
from test_backend_regions import (
    FEW_K,
    FEW_V,
    HIDDEN,
    PADDED,
    SEEN,
    TOKENS,
    WEIGHT,
    K,
    Q,
    V,
    X,
    capped,
    shifted,
)
from torch._dynamo.testing import CompileCounterWithBackend
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.checkpoint import checkpoint


def attention(q, k, v):
    return (q @ k.mT / 5).softmax(-1) @ v


def operand_changes_midway(x):
    y = x * 2
    x.add_(1)
    return y.softmax(-1)


def view_sees_the_write(x):
    y = x * 2
    column = y[:, 0]
    y -= 1
    return y.softmax(-1), column


def scores_change_through_a_view(x):
    y = x * 2
    y[:, :500] = -3
    return y.softmax(-1)


def result_changes_and_is_read_again(x):
    p = x.softmax(-1)
    flat = p.view(-1)
    flat[::2] = 0
    return (p * x).sum(-1), flat


def keys_change_between_the_products(q, k, v):
    s = q @ k.mT
    k.mul_(2)
    return (s / 5).softmax(-1) @ k


def shape_changes_in_place(x):
    y = x * 2
    p = y.softmax(-1)
    y.t_()
    return p, y


def cache_is_written_first(q, k, v):
    k[:, :, -1] = q[:, :, 0]
    return attention(q, k, v).transpose(1, 2).reshape(2, 100, -1)


def result_is_viewed(x):
    return x.T.softmax(0).view(-1), F.scaled_dot_product_attention(
        *[x.view(2, 5, 70, 100)] * 3
    ).view(-1)


WRITES = [
    (operand_changes_midway, X),
    (view_sees_the_write, X),
    (scores_change_through_a_view, X),
    (result_changes_and_is_read_again, X),
    (keys_change_between_the_products, Q, K, V),
    (shape_changes_in_place, X),
    (cache_is_written_first, Q, K, V),
    (result_is_viewed, X / 4),
]


@pytest.mark.parametrize("call", WRITES, ids=lambda call: call[0].__name__)
def test_views_and_writes(call):
    lines = check(*call)
    assert ("compiled" in lines[0]) != (call[0] is shape_changes_in_place)


def dropped(q, k, v):
    return F.dropout((q @ k.mT).softmax(-1), 1.0) @ v


def shows_probabilities(q, k, v):
    p = (q @ k.mT / 5).softmax(-1)
    return p @ v, p


def shows_logits(hidden, weight, tokens):
    logits = F.linear(hidden, weight)
    return F.cross_entropy(logits.flatten(0, 1), tokens.flatten()), logits


REASONS = {
    "left to Inductor: it is too small": (lambda x: x.softmax(-1), X[:3]),
    "left to Inductor: it has dropout": (
        lambda q: F.scaled_dot_product_attention(q, q, q, dropout_p=1.0),
        Q,
    ),
    "left to Inductor: it is inside cond": (
        lambda x: torch.cond(x.sum() > 0, lambda x: x.softmax(0), torch.sin, [x]),
        X,
    ),
    "left to Inductor: it takes a special kind": (
        lambda x: torch.vmap(lambda r: r.softmax(0))(x),
        X,
    ),
    "the scores are stored: dropout follows": (dropped, Q, K, V),
    "the scores are stored: the model returns the prob": (shows_probabilities, Q, K, V),
    "the logits are stored: the model returns them": (shows_logits, HIDDEN, WEIGHT, TOKENS),
}


@pytest.mark.parametrize("reason", REASONS)
def test_it_says_what_it_left_and_where(reason):
    [line] = check(*REASONS[reason])
    assert reason in line and line.startswith(f"{__file__}:")


def test_a_region_lists_its_lines_and_layers_share_an_entry():
    [line] = check(lambda q, k, v: attention(attention(q, k, v), k, v), Q, K, V)
    place = f"{__file__}:{attention.__code__.co_firstlineno + 1}"
    assert line == f"{place}: attention on 2 x 4 x 100 x 100, 2 times: compiled, 1 sweep"


def regions_of(function, *inputs):
    """The calls of our ops that the back end makes, each as the op's arguments."""
    calls = []

    def record(module, _):
        nodes = replace_regions(module).graph.nodes
        calls.extend(x for x in nodes if str(x.target) == "softmax_mlir.infer.default")
        return module

    torch.compiler.reset()
    torch.compile(function, backend=record, fullgraph=True)(*inputs)
    return calls


def test_a_mask_of_the_lowest_float_hides_keys_but_keeps_rows_with_none():
    assert PADDED[1, 0, 0].max() < -1e38
    check(capped, Q, FEW_K, FEW_V, PADDED, trains=False)
    junk = FEW_V.clone()
    junk[1, :, :70] = math.nan
    compiled = torch.compile(capped, backend=without_inductor)
    assert_close(
        [compiled(Q, FEW_K, junk, PADDED)[:, 70:]], [capped(Q, FEW_K, FEW_V, PADDED)[:, 70:]]
    )


def test_two_masks_of_the_lowest_float_are_only_added():
    def twice(q, k, v, later, padding):
        return (q @ k.mT / 5 + later + padding).softmax(-1) @ v

    masks = PADDED[:1], PADDED[1:, :, -1:]
    actual = torch.compile(twice, backend=without_inductor)(Q, K, V, *masks)
    assert_close([actual], [twice(Q, K, V, *masks)])


@pytest.mark.parametrize(
    "call",
    [(capped, Q, FEW_K, FEW_V, PADDED[:1]), (shifted, normal(3, 70, 8), WEIGHT, TOKENS[[0, 1, 0]])],
    ids=["attention", "head"],
)
def test_autocast(call, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)
    function, *inputs = call

    def mixed(*inputs):
        with torch.autocast("cpu"):
            return function(*inputs)

    with findings() as lines:
        actual = run(torch.compile(mixed, backend=without_inductor), inputs, True)
    expected = run(mixed, inputs, True)
    assert lines[0].endswith("1 sweep")
    assert [x.dtype for x in actual] == [x.dtype for x in expected]
    # Both round each operand of a product to bfloat16, which has 8 bits.
    assert_close(actual, run(function, inputs, True, torch.float64), share=2**-6)


def test_new_sizes_and_settings_compile_nothing():
    def step(q, k, v, seen, temperature):
        s = (q @ k.mT / temperature).masked_fill(~seen, -math.inf)
        return s.softmax(-1).view(s.shape) @ v

    counter = CompileCounterWithBackend(without_inductor)
    with findings() as lines:
        compiled = torch.compile(step, backend=counter, dynamic=True, fullgraph=True)
        for queries, keys, temperature in ((50, 90, 4.0), (33, 33, 5.0), (7, 100, 6.5)):
            inputs = Q[:, :, :queries], K[:, :, :keys], V[:, :, :keys], SEEN[:queries, :keys]
            inputs = [*(x.contiguous() for x in inputs), temperature]
            assert_close(run(compiled, inputs, True), run(step, inputs, True, torch.float64))
    assert counter.frame_count == 1 and all(": attention on" in line for line in lines)


def test_one_region_feeds_the_next():
    lines = check(
        lambda q, k, v: attention(attention(q, k, v), k, v).flatten(1).softmax(1),
        *normal(3, 8, 4, 100, 24),
        trains=True,
    )
    assert len(lines) == 2 and all("compiled" in line for line in lines)


def test_activation_checkpoints():
    [line] = check(lambda *x: checkpoint(attention, *x, use_reentrant=False), Q, K, V, trains=True)
    assert ": attention on" in line


def test_pytorch_s_own_attention_module():
    layer = torch.nn.MultiheadAttention(96, 4, batch_first=True)

    def attend(x, hidden):
        return layer.to(x.dtype)(x, x, x, attn_mask=hidden, need_weights=False)[0]

    x = normal(2, 100, 96)
    with findings() as lines:
        actual = run(
            torch.compile(
                lambda x, m: layer(x, x, x, attn_mask=m, need_weights=False)[0],
                backend=without_inductor,
            ),
            [x, ~SEEN],
            True,
        )
    assert ": attention on" in lines[0]
    assert_close(actual, run(attend, [x, ~SEEN], True, torch.float64))


@pytest.mark.parametrize(
    "call",
    [(F.cross_entropy, X, labels_for(1000, 70) + 500), (shifted, HIDDEN, WEIGHT, TOKENS - 1)],
    ids=["loss", "head"],
)
def test_a_wrong_label_raises(call):
    with findings() as lines, pytest.raises(IndexError, match="out of range"):
        torch.compile(call[0], backend=without_inductor)(*call[1:])
    assert "compiled" in lines[0]


FAMILIES = {
    "Gemma2": {"num_key_value_heads": 2, "head_dim": 16, "sliding_window": 70},
    "GPT2": {"bos_token_id": 0, "eos_token_id": 0},
    "Bloom": {},
}


@pytest.mark.parametrize("family", FAMILIES)
def test_transformers(family):
    sizes = {"vocab_size": 500, "hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 4}
    config = getattr(transformers, f"{family}Config")(
        **sizes, **FAMILIES[family], intermediate_size=64
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(
        config, attn_implementation="eager"
    ).eval()
    tokens, is_text = labels_for(500, 2, 100), torch.arange(100) >= torch.tensor([[0], [30]])

    def step(model):
        loss = model(tokens, attention_mask=is_text, labels=tokens, use_cache=False).loss
        return [loss, *torch.autograd.grad(loss, next(model.parameters()))]

    with findings() as lines:
        actual = step(torch.compile(model, backend=without_inductor))
    assert [line.split(": ")[1].split(" on ")[0] for line in lines] == ["attention", "loss"]
    assert_close(actual, step(model))


def test_16_bit_attention_gets_tensor_cores(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)
    q, k, v = (
        normal(1, n, 128, 64, seed=n + s, dtype=torch.bfloat16) for s, n in enumerate((4, 2, 2))
    )

    def attend(q, k, v):
        k, v = (x.repeat_interleave(2, 1) for x in (k, v))
        return (torch.tanh(q @ k.mT / 240) * 30).softmax(-1) @ v

    [call] = regions_of(attend, q, k, v)
    kernel = sm.compile(call.args[0], "cuda-sim")
    arguments = [{"L_q_": q, "L_k_": k, "L_v_": v}[x.target] for x in call.args[1]]
    assert "mma.sync" in kernel.emit("ptx", *arguments)
    assert_close([kernel(*arguments)], [attend(q.double(), k.double(), v.double())], share=2**-6)


@pytest.mark.parametrize(
    ("dtype", "function", "outcome"),
    [
        (torch.bfloat16, attention, ": attention on"),
        (torch.float32, attention, "only 16-bit attention"),
        (torch.bfloat16, F.scaled_dot_product_attention, "PyTorch has a fused kernel"),
    ],
)
def test_what_it_takes_on_a_gpu(dtype, function, outcome, monkeypatch):
    def on_the_host(x):
        return torch.empty(x.shape, dtype=x.dtype)

    monkeypatch.setattr(worth, "_with_memory", on_the_host)
    with FakeTensorMode():
        q = torch.empty(2, 4, 256, 64, dtype=dtype, device="cuda")
        module = make_fx(lambda q, k, v: function(q, k, v), pre_dispatch=True)(q, q, q)
    for node in module.graph.nodes:
        node.meta["example_value"] = node.meta.get("val")
    with findings() as lines:
        replace_regions(module)
    assert outcome in lines[0]


def test_a_second_process_loads_inductor_s_cache(tmp_path):
    script = """
import sys, torch, train
from torch._dynamo.utils import counters
torch.manual_seed(0)
model, tokens = train.Model(40000, 128, 1), torch.randint(40000, (8, 101))
steps = []
for each in (torch.compile(model, backend="softmax_mlir", fullgraph=True), model):
    with torch.profiler.profile() as profile:
        loss = each(tokens)
        steps.append([loss, *torch.autograd.grad(loss, model.embedding.weight)])
    print(sorted({x.name for x in profile.events() if x.name.startswith("softmax_mlir::")}))
torch.testing.assert_close(*steps, rtol=0, atol=2e-5)
print("hits:", counters["aot_autograd"]["autograd_cache_hit"])
"""
    first, second = (
        run_python("-c", script, TORCHINDUCTOR_CACHE_DIR=str(tmp_path), OMP_NUM_THREADS="2")
        for _ in range(2)
    )
    assert "hits: 0" in first and "hits: 1" in second
    assert all(f"softmax_mlir::{op}'" in second for op in ("head", "program", "program_gradient"))
