"""What `sm.jit` compiles, when it traces anew, and what it refuses."""

import collections
import copy
import dataclasses
import functools
import inspect
import math
import os
import pickle
import threading
import types

import numpy as np
import pytest
import softmax_mlir as sm
import torch
import torch.nn.functional as F
from support import normal, run_python
from traced import check

X = normal(3, 5, scale=1)
LIBRARIES = pytest.mark.parametrize("library", [np, torch])
SCALE = 2.0


def entropy(x):
    log_p = x - x.logsumexp(-1, keepdim=True)
    return -(log_p.exp() * log_p).sum(-1)


def kl(p, q):
    return F.kl_div(q.log_softmax(-1), p.softmax(-1), reduction="none").sum(-1)


def clipped_policy(logits, labels):
    log_p = F.log_softmax(logits / 0.7, -1).gather(-1, labels[..., None])[..., 0]
    return -torch.min(log_p.exp(), log_p.exp().clamp(0.8, 1.2))


def next_token_loss(logits, labels):
    return F.cross_entropy(logits[:, :-1].mT, labels[:, 1:], reduction="none")


def flat_loss(logits, labels):
    return F.cross_entropy(logits.view(-1, logits.size(-1)), labels.view(-1), reduction="none")


def attention(q, k):
    n, scores = q.shape[-2], q @ k.mT / math.sqrt(q.shape[-1])
    return scores.masked_fill(~torch.ones(n, n).bool().tril(), -math.inf).softmax(-1) @ k


@pytest.mark.parametrize("f", [entropy, kl, clipped_policy, next_token_loss, flat_loss, attention])
def test_a_loss_is_one_kernel_for_every_length(f):
    traces = []

    def counted(*arguments):
        traces.append(None)
        return f(*arguments)

    jitted = sm.jit(counted)
    for shape in [(1, 4, 4), (3, 2, 40)]:
        x, y = (torch.from_numpy(normal(*shape, scale=1, seed=seed)) for seed in (0, 1))
        names = inspect.signature(f).parameters
        arguments = [y.argmax(-1) if name == "labels" else z for name, z in zip(names, (x, y))]
        check(f, *arguments, jitted=jitted)
        assert len(jitted.stats(*arguments)["kernels"]) == 1
    assert len(traces) == 1


@LIBRARIES
def test_only_a_forced_value_traces_anew(library):
    traces = 0

    def f(x, y, temperature=1.0, *, axis=-1):
        nonlocal traces
        traces += 1
        return (x / temperature + y).sum(axis) * (2 if x.shape[-1] > 8 else 1)

    jitted = sm.jit(f)

    def traces_for(x_shape, y_shape, *args, **kwargs):
        x, y = library.ones(x_shape), library.ones(y_shape)
        expected, before = f(x, y, *args, **kwargs), traces
        np.testing.assert_allclose(jitted(x, y, *args, **kwargs), expected, rtol=1e-6)
        return traces - before

    assert traces_for((1, 3), (3,), 0.5) == 1
    assert traces_for((4, 7), (7,), 0.7) == 0
    assert traces_for((4, 9), (9,), 0.7) == 1
    assert traces_for((4, 7), (1,), 0.7) == 1
    assert traces_for((2, 5), (5,), 3.0) == 0
    assert traces_for((2, 5), (5,), axis=0) == 1
    assert traces_for((2, 5), (5,), axis=1) == 1
    assert traces_for((3, 6), (6,), axis=0) == 0


def scaled(x):
    return x * SCALE


@LIBRARIES
def test_nothing_that_is_captured_goes_stale(library, monkeypatch):
    weight, shift = library.ones((5, 2)), 1.0
    settings = types.SimpleNamespace(cap=9.0, terms=[1.0], table={"bias": library.ones(2)})

    def f(x):
        y = scaled(x) @ library.exp(weight.T).T + shift + settings.table["bias"]
        return y.clip(max=settings.cap) + sum(settings.terms) + settings.table.get("extra", 0)

    jitted, x = sm.jit(f), library.ones((3, 5))

    def agrees():
        np.testing.assert_allclose(jitted(x), f(x), rtol=1e-6)

    agrees()
    weight[0] = -5
    agrees()
    weight, shift = -library.ones((5, 2)), -3.0
    agrees()
    monkeypatch.setitem(globals(), "SCALE", 0.5)
    agrees()
    settings.cap = math.inf
    settings.terms.append(4)
    settings.table.update(bias=library.zeros(1), extra=7)
    agrees()
    monkeypatch.setitem(globals(), "scaled", lambda x: -x)
    agrees()


class Head(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(5, 4), torch.nn.Dropout(), torch.nn.Tanh()
        )

    def forward(self, x):
        return self.layers(x) * SCALE


class Tempered(Head):
    temperature = 2.0

    def forward(self, x):
        return super().forward(x) / self.temperature

    @sm.jit
    def log_p(self, x):
        return self(x).log_softmax(-1)


@torch.no_grad()
def test_modules_and_methods(monkeypatch):
    x, models = torch.from_numpy(X), [Tempered().eval(), Tempered().eval()]
    models[1].temperature = 0.5
    for model in models:
        torch.testing.assert_close(model.log_p(x), model(x).log_softmax(-1))
        monkeypatch.setitem(globals(), "SCALE", 3.0)
    torch.testing.assert_close(sm.jit(model)(x), model(x))
    assert model.log_p.stats(x)["kernels"]
    with pytest.raises(sm.Error, match=r"dropout: sm\.jit draws no random"):
        model.train().log_p(x)
    model.register_forward_hook(lambda *_: None)
    with pytest.raises(sm.Error, match="hooks"):
        model.eval().log_p(x)


@dataclasses.dataclass
class Config:
    t: float
    terms: list
    k = 2.0


@pytest.mark.parametrize(
    "read",
    [
        lambda c: c.__class__.k * isinstance(c, Config) * (c.__class__ is Config),
        lambda c: type(c).k * (type(c.t) is float) * isinstance(Config, type),
        lambda c: vars(c)["t"] + c.__dict__["terms"][0],
        lambda c: dataclasses.asdict(c)["t"] + dataclasses.astuple(c)[1][0],
        lambda c: dataclasses.replace(c, terms=[]).t * len(dataclasses.fields(c)),
        lambda c: float(os.environ.get("JIT_SCALE", "1")),
        lambda c: float(os.getenv("JIT_SCALE") or 1),
        lambda c: 1 + torch.is_grad_enabled(),
        lambda c: 1 + torch.is_inference_mode_enabled(),
    ],
)
def test_no_setting_goes_stale(read, monkeypatch):
    def f(x):
        return x * read(config)

    config, jitted, x = Config(0.5, [1.0]), sm.jit(f), torch.from_numpy(X)
    check(f, x, jitted=jitted)
    config.t, config.terms[0] = 3.0, 7.0
    monkeypatch.setattr(Config, "k", 5.0)
    monkeypatch.setenv("JIT_SCALE", "4")
    with torch.inference_mode():
        check(f, x, jitted=jitted)


class Holder(Tempered):
    def __init__(self):
        super().__init__()
        self.own, self.free, self.bound = sm.jit(self.forward), sm.jit(entropy), self.log_p


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_module_is_copied_with_its_compiled_functions(clone):
    def agrees(model):
        torch.testing.assert_close(model.own(x), model(x))
        torch.testing.assert_close(model.free(x), entropy(x))
        torch.testing.assert_close(model.bound(x), model(x).log_softmax(-1))

    x, model = torch.from_numpy(X), Holder().eval()
    agrees(model)
    twin = clone(model)
    twin.temperature = 0.25
    agrees(twin)
    agrees(model)


def by_hand(x, largest=lambda x: x.max(-1, keepdim=True).values):
    m = largest(x)
    e = (x - m).exp()
    return e / e.sum(-1, keepdim=True) + (m + e.sum(-1, keepdim=True).log())


@pytest.mark.parametrize(
    "f",
    [
        lambda x, y: x.std(-1),
        lambda x, y: (x - x.mean(-1, keepdim=True)) / (x.std(-1, keepdim=True) + 1e-2),
        lambda x, y: x.max(-1).values + 2 * x.min(1)[0] + x.T.max(0, keepdim=True).values,
        lambda x, y: x - x.max(-1, keepdim=True).values,
        lambda x, y: x.max(-1).values.softmax(0) + x.softmax(-1).max(-1).values,
        lambda x, y: x[0].max(0).values + y[:, None].max(-1).values + y[0].expand(2, 3).max(1)[0],
        lambda x, y: x.amax(-1) + x.max(),
        lambda x, y: by_hand(x),
        lambda x, y: x.clamp(1, 3) + 2 * x.clamp_min(0) + 4 * x.clamp(max=2) + x.clamp(2, 2),
        lambda x, y: x.clamp(y, y + 1) + 2 * x.clamp_max(y) + 4 * x.clamp(y, y * y),
        lambda x, y: x.norm(dim=-1) + x.norm(1, -1) + F.normalize(x, eps=0.5).sum(-1),
        lambda x, y: F.cosine_similarity(x, y, eps=0.5),
        lambda x, y: math.prod((x * y).unbind(1)) + x.chunk(2, 1)[1].sum(1),
    ],
)
def test_gradients_at_ties_bounds_and_zeros(f):
    def gradients(f):
        rows = [[1, 3, 3], [2, 2, 2], [0, 0, 0], [0.1, 0.1, 0.1]], [[1, 2, 3]] * 4
        inputs = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in rows]
        result = f(*inputs)
        weights = torch.arange(1.0, 1 + result.numel()).view_as(result)
        return result, torch.autograd.grad(result, inputs, weights, materialize_grads=True)

    jitted = sm.jit(f)
    jitted(*torch.ones(2, 4, 3, dtype=torch.float64))  # This trace needs no gradient.
    torch.testing.assert_close(gradients(jitted), gradients(f))


def test_a_max_that_shifts_costs_no_more_than_amax():
    def sweeps(f):
        x = torch.ones(4, 100, requires_grad=True)
        kernel = sm.compile(sm.jit(f).emit("import", x))
        forward, backward = (kernel._derive(part, (0,)) for part in ("forward", "backward"))
        result, *saved = forward(x.detach())
        stats = forward.stats(x.detach()), backward.stats(x.detach(), *saved, result)
        return [[(k["form"], k["sweeps"]) for k in each["kernels"]] for each in stats]

    assert sweeps(by_hand) == sweeps(lambda x: by_hand(x, lambda x: x.amax(-1, keepdim=True)))


def test_a_result_requires_grad_only_if_it_depends_on_what_does():
    def f(x, y):
        with torch.no_grad():
            frozen = x * y
        return x.sum(), x.detach().mean(), (x > 0).float(), y[1:] * 2, frozen, torch.ones_like(x)

    for g in (f, lambda x, y: [x.detach() + y], lambda x, y: (x + y, x.argmax())):
        jitted = sm.jit(g)
        for wants in ((True, False), (False, True)):
            inputs = [torch.ones(3, requires_grad=each) for each in wants]
            for ours, theirs in zip(jitted(*inputs), g(*inputs)):
                assert ours.requires_grad == theirs.requires_grad


def test_structures_and_callables_pass_through():
    Pair = collections.namedtuple("Pair", "low high")
    Settings = dataclasses.make_dataclass("Settings", ["axes"])
    double = sm.jit(functools.partial(lambda by, x: x * by, 2))

    @sm.jit
    def f(batch, modify, settings):
        x = double(modify(batch["x"][0]))
        assert isinstance(x, torch.Tensor) and isinstance(x.shape[0], int)
        return {"range": Pair(x.min(), torch.amax(x, settings.axes)), "rows": len(x), "no": None}

    x = torch.from_numpy(X)
    for shift in (1.0, 2.0):
        result = f({"x": [x]}, lambda x: x + shift, Settings([0, 1]))  # noqa: B023
        low, high = 2 * (x.min() + shift), 2 * (x.max() + shift)
        assert result == {"range": Pair(low, high), "rows": 3, "no": None}
        assert result["range"].high == high


@LIBRARIES
def test_a_temporary_may_change_in_place(library):
    def f(x):
        y = x * 2
        alias = y
        y -= library.amax(y, -1, keepdims=True)
        y[y < -1] = -1
        return alias

    check(f, library.asarray(X))


def test_detach_and_no_grad_reach_the_program():
    @torch.no_grad()
    def frozen(x):
        return x * SCALE

    x = torch.from_numpy(X)
    for f in (lambda x: x * x.detach(), lambda x: x * frozen(x)):
        assert "softmax.detach" in sm.jit(f).emit("import", x)
        check(f, x)
    with torch.no_grad():
        assert "softmax.detach" not in sm.jit(lambda x: x * x).emit("import", x)


def changes_its_argument(x):
    x += 1


def changes_a_view(x):
    y = x * 2
    z = y.T
    y += 1
    return z + 1


@LIBRARIES
@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda x: x if x.sum() > 0 else -x, "bool: it needs an array's values"),
        (lambda x: x * x.max().item(), "item: it needs an array's values"),
        (lambda x: x.cumsum(0), "cumsum: sm.jit does not support this operation"),
        (lambda x: x.sum(0, out=x), "sum: .*keyword argument 'out'"),
        (lambda x: x[x > 0], "getitem: a boolean index"),
        (lambda x: x[[x.argmax(), 0]], "getitem: sm.jit does not stack a list"),
        (lambda x: np.linspace(0, 1)[x.argmax(0)], "array: .* an array that is not traced"),
        (lambda x: x + x.T, r"add: the shapes \(3, 5\) and \(5, 3\) do not broadcast"),
        (lambda x: x @ x, r"matmul: the shapes \(3, 5\) and \(3, 5\) do not fit"),
        (lambda x: x.reshape(-1, 4), r"reshape: the shape \(3, 5\) cannot become \(-1, 4\)"),
        (lambda x: x.sum(2), "sum: axis 2 is out of range"),
        (lambda x: x[3], "getitem: index 3 is out of range"),
        (lambda x: x[:0].max(), "max: .* nothing to choose from"),
        (lambda x: x + np.random.rand(5), "rand: sm.jit draws no random numbers"),
        (lambda x: x + torch.randn(5), "randn: sm.jit does not support"),
        (lambda x: "nothing", "<lambda>: it must take or capture an array, and return one"),
        (lambda x: sm.softmax_topk(x, 2), "softmax_topk: sm.jit does not support"),
        (changes_its_argument, "in-place add: it would change an argument"),
        (changes_a_view, "add: an operand shares memory with an array that was changed"),
    ],
)
def test_a_refusal_names_the_operation_and_the_line(library, f, message):
    line = max(line for _, _, line in f.__code__.co_lines() if line)
    with pytest.raises(sm.Error, match=rf"test_jit\.py:{line}: {message}"):
        sm.jit(f)(library.asarray(X))


def test_a_cached_trace_still_checks_shapes():
    add, last = sm.jit(lambda x, y: x + y), sm.jit(lambda x: (x * 2)[2])
    add(X, X), last(X)
    with pytest.raises(sm.Error, match=r"\(3, 5\) and \(3, 4\)"):
        add(X, X[:, :4])
    with pytest.raises(sm.Error, match="index 2 is out of range"):
        last(X[:2])


def test_a_traced_array_cannot_escape():
    kept = []
    with pytest.raises(sm.Error, match="would escape"):
        sm.jit(lambda x: kept.append(x) or x)(X)
    assert not kept


def test_remarks_and_warnings_point_at_the_python_line():
    remarks = sm.jit(entropy).remarks(torch.from_numpy(X))
    lines = [entropy.__code__.co_firstlineno + n for n in (1, 2)]
    assert remarks
    assert all(r.startswith(tuple(f"{__file__}:{line}:" for line in lines)) for r in remarks)
    with pytest.warns(Warning) as caught:
        sm.jit(lambda x: np.exp(x).sum(-1) * 1.25)(X)
    assert (caught[0].filename, caught[0].lineno) == (__file__, inspect.currentframe().f_lineno - 1)


@pytest.mark.parametrize("name", ['a "b" \\ {0} é\n', "exp", "malloc"])
def test_names_stay_text(name):
    namespace = {"np": np}
    exec(compile("def f(x): return np.exp(x)", f"{name}.py", "exec"), namespace)
    namespace["f"].__name__ = name
    jitted = sm.jit(namespace["f"])
    check(np.exp, X.astype(np.float64), jitted=jitted)
    np.testing.assert_allclose(sm.compile(jitted.emit("online", X))(X), np.exp(X), rtol=1e-6)


def test_threads_trace_at_once():
    jitted, results = sm.jit(lambda x: entropy(x * SCALE)), {}
    inputs = [torch.ones((4,) * rank) for rank in (1, 2, 3, 2)]
    threads = [threading.Thread(target=lambda x=x: results.update({x: jitted(x)})) for x in inputs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for x in inputs:
        torch.testing.assert_close(results[x], entropy(x))


def test_numpy_needs_no_torch():
    program = "sm.jit(lambda x: x + 1)(np.ones(2)); assert 'torch' not in sys.modules"
    run_python("-c", f"import sys, numpy as np, softmax_mlir as sm; {program}")
