"""Derived gradients of seeded random programs, against PyTorch's autograd in f64.

SOFTMAX_TEST_SEEDS=100:200 runs other seeds.
"""

import os
from inspect import currentframe
from math import inf

import numpy as np
import pytest
import reference
import softmax_mlir as sm
import torch
import torch.nn.functional as F
from softmax_mlir import _builder as ir
from softmax_mlir import _programs as programs
from support import example, to_f64

SEEDS = range(*map(int, os.environ.get("SOFTMAX_TEST_SEEDS", "0:40").split(":")))
# These have a top-k under a pick, over a reduction, and over another top-k.
NESTED = [105, 175, 222]
RANK = 3


class Drawing:
    """Builds a kernel and its twin side by side. A term is a pair of a value and a tensor."""

    def __init__(self, rng, real):
        self.rng, self.real, self.f = rng, real, ir.Function("drawn")
        self.sizes = [int(rng.choice(each)) for each in ([2, 3, 9], [2, 5, 40], [3, 17, 130])]
        self.arguments, self.twins = [], []

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def add_argument(self, values):
        is_float = values.is_floating_point()
        own = values.to(torch.float32) if is_float and self.real == "f32" else values.clone()
        self.arguments.append(own.requires_grad_(is_float))
        self.twins.append(own.detach().double().requires_grad_() if is_float else own)
        return self.twins[-1]

    def read(self, dims, draw=None, element=None):
        """An argument along some of the axes, in any order."""
        order = self.rng.permutation(dims).tolist()
        shape = [self.sizes[dim] for dim in order]
        twin = self.add_argument(torch.tensor((draw or self.rng.standard_normal)(shape)))
        value = self.f.tensor(element or self.real, [None] * len(order))[
            [self.axes[dim] for dim in order]
        ]
        spread = [size if dim in dims else 1 for dim, size in enumerate(self.sizes)]
        return value, twin.permute(np.argsort(order).tolist()).reshape(spread)

    def read_grouped(self):
        shape = -(-self.sizes[1] // 2), self.sizes[2]
        twin = self.add_argument(torch.tensor(self.rng.standard_normal(shape)))
        index = self.axes[1].floordiv(self.f.index(2))
        value = self.f.tensor(self.real, [None] * 2)[index, self.axes[2]]
        return value, twin.repeat_interleave(2, 0)[None, : self.sizes[1]]

    def some_dims(self):
        return [dim for dim in range(RANK) if self.rng.random() < 0.6]

    def masked(self, x, dim):
        """With some rows of which nothing is left."""
        dims = [each for each in range(RANK) if each == dim or x[1].shape[each] > 1]
        keep, twin = self.read(dims, lambda shape: self.rng.random(shape) < 0.7, "i1")
        rows, row_twin = self.read(
            [each for each in dims if each != dim],
            lambda shape: self.rng.random(shape) < np.array(0.8),
            "i1",
        )
        return ir.where(keep & rows, x[0], -inf), x[1], twin & row_twin

    def elementwise(self, x, y):
        (a, p), (b, q) = x, y
        return self.pick(
            [
                lambda: (a + b, p + q),
                lambda: (a - b * 0.5, p - q * 0.5),
                lambda: (a * b, p * q),
                lambda: (a / (b * b + 1), p / (q * q + 1)),
                lambda: (ir.maximum(a, b * 0.7 + 0.1), torch.maximum(p, q * 0.7 + 0.1)),
                lambda: (ir.where(b > 0.3, a, -b), torch.where(q > 0.3, p, -q)),
                lambda: (ir.tanh(a) * b.detach(), p.tanh() * q.detach()),
                lambda: (ir.log(a * a + 1), (p * p + 1).log()),
            ]
        )()

    def tempered(self, x):
        twin = self.add_argument(torch.tensor(self.rng.uniform(0.5, 2), dtype=torch.float64))
        return x[0] / (self.f.scalar(self.real) * 0.9), x[1] / (twin * 0.9)

    def collective(self, x, y, dim):
        (a, p), (b, q), j = x, y, self.axes[dim]

        def total(twin):
            return twin.sum(dim, keepdim=True)

        def softmax():
            return programs.probability(a, j), p.softmax(dim)

        def masked_softmax():
            s, score, keep = self.masked(x, dim)
            score = torch.where(keep | ~keep.any(dim, keepdim=True), score, -inf)
            return programs.probability(s, j, zero_masked_rows=True), score.softmax(dim) * keep

        def masked_logsumexp():
            s, score, keep = self.masked(x, dim)
            seen = keep.any(dim, keepdim=True)
            lse = torch.where(keep | ~seen, score, -inf).logsumexp(dim, keepdim=True)
            return ir.maximum(programs.log_total(s, j), -50), torch.where(seen, lse, -50)

        def mean(weights):
            return (weights[0] * b).sum(j), total(weights[1] * q)

        def variance():
            (w, v), centre = softmax(), mean(softmax())
            apart = b - centre[0]
            return (w * (apart * apart)).sum(j), total(v * (q - centre[1]) ** 2)

        def entropy():
            log_p = ir.log(programs.probability(a, j))
            return (ir.exp(log_p) * log_p).sum(j), total(p.softmax(dim) * p.log_softmax(dim))

        def picked():
            others = [each for each in self.some_dims() if each != dim]
            size = self.sizes[dim]
            label, twin = self.read(
                others, lambda shape: self.rng.integers(size, size=shape), "i64"
            )
            shape = [1] * RANK
            shape[dim] = size
            return a.pick(label, j), total(p * (torch.arange(size).reshape(shape) == twin))

        def best():
            rank = self.kernel.axis(self.f.index(2))
            largest = a.top_k(j, rank)[0]
            return (largest * largest).sum(rank), total(p.topk(2, dim)[0] ** 2)

        return self.pick(
            [
                softmax,
                masked_softmax,
                masked_logsumexp,
                variance,
                entropy,
                picked,
                best,
                lambda: mean(softmax()),
                lambda: mean(masked_softmax()),
                lambda: (ir.log(programs.probability(a, j)), p.log_softmax(dim)),
                lambda: (programs.log_total(a, j), p.logsumexp(dim, keepdim=True)),
                lambda: ((a * b).sum(j) * 0.2, total(p * q) * 0.2),
                lambda: (a.max(j), p.amax(dim, keepdim=True)),
                lambda: (a.reduce("min", j), p.amin(dim, keepdim=True)),
            ]
        )()

    def draw(self):
        """The text of the function, and what its twin gives."""
        with self.f.kernel() as self.kernel:
            self.axes = [self.kernel.axis() for _ in range(RANK)]
            terms = [self.read(self.some_dims()), self.read(list(range(RANK)))]
            for _ in range(self.rng.integers(2, 6)):
                x = terms[-1]
                y = self.pick(
                    [lambda: self.pick(terms), lambda: self.read(self.some_dims())] * 3
                    + [self.read_grouped]
                )()
                dims = [dim for dim in range(RANK) if x[1].shape[dim] > 1]
                step = self.rng.random()
                if dims and step < 0.5:
                    terms.append(self.collective(x, y, self.pick([*dims, dims[-1]])))
                else:
                    terms.append(self.tempered(x) if step > 0.85 else self.elementwise(x, y))
            chosen = [terms[-1], self.pick(terms[1:-1])][: self.rng.integers(1, 3)]
            results = [
                self.kernel.write(value, [j if n > 1 else 0 for j, n in zip(self.axes, twin.shape)])
                for value, twin in chosen
            ]
        return self.f.finish(*results), [twin for _, twin in chosen]


def assert_near(actual, expected, bound, terms=1):
    """A sum of that many terms of unit scale may cancel, but keeps the error of its usual size."""
    scale = max(float(expected.detach().abs().max()), terms**0.5)
    torch.testing.assert_close(actual.double(), expected, rtol=0, atol=bound * scale)


def find_gradients(results, arguments, weights):
    leaves = [each for each in arguments if each.requires_grad]
    loss = sum((result * weight).sum() for result, weight in zip(results, weights))
    return torch.autograd.grad(loss, leaves, materialize_grads=True)


@pytest.mark.parametrize("target", ["cpu", "cuda-sim"])
@pytest.mark.parametrize("seed", [*SEEDS, *NESTED])
def test_a_random_program(seed, target):
    rng = np.random.default_rng(seed)
    real, bound = ("f64", 1e-12) if seed % 4 == 0 else ("f32", 2e-5)
    drawing = Drawing(rng, real)
    text, expected = drawing.draw()
    results = sm.compile(text, target)(*drawing.arguments)
    results = results if isinstance(results, tuple) else [results]
    weights = [torch.tensor(rng.standard_normal(each.shape)).float() for each in expected]
    ours = find_gradients(results, drawing.arguments, weights)
    theirs = find_gradients(expected, drawing.twins, weights)
    for actual, wanted in zip(results, expected):
        assert_near(actual, wanted, bound)
    for actual, wanted in zip(ours, theirs):
        terms = max(each.numel() for each in expected) / wanted.numel()
        assert_near(actual, wanted, bound, max(terms, 1))


# Each takes a 6x9 matrix, a 9x9 matrix and a label for each of 6 rows.
TRACED = {
    "entropy": lambda x, w, k: (x.softmax(-1) * x.log_softmax(-1)).sum(-1),
    "divergence": lambda x, w, k: (
        x.softmax(-1) * (x.log_softmax(-1) - w[:6].log_softmax(-1))
    ).sum(),
    "linear_head": lambda x, w, k: F.cross_entropy(x @ w.T, k, label_smoothing=0.1),
    "attention": lambda x, w, k: (x @ w.T)
    .masked_fill(torch.arange(9) > k[:, None], -inf)
    .softmax(-1)
    @ w,
    "one_more": lambda x, w, k: (30 * x).exp() / (1 + (30 * x).exp().sum(-1, keepdim=True)),
    "late_temperature": lambda x, w, k: (e := ((x - x.amax(-1, True)) / (1 + w[:6, :1] ** 2)).exp())
    / e.sum(-1, True),
    "base_two": lambda x, w, k: x.exp2().sum(-1).log2(),
    "top_k": lambda x, w, k: x.softmax(0).topk(3)[0],
    "slices": lambda x, w, k: x[1:, :-1].log_softmax(-1) * w[2:7, 1:],
    "reshapes": lambda x, w, k: x.reshape(6, 3, 3).softmax(1).flatten() * x.T.reshape(-1),
    "table": lambda x, w, k: (w[k] * x).logsumexp(0),
    "diagonal": lambda x, w, k: torch.einsum("jj,ij->i", w, x),
    "ties": lambda x, w, k: (x.round() + (x - x.detach())).amax(-1) + x.max(0).values.sum(),
    "guarded": lambda x, w, k: torch.where(x > 0, x.clamp(min=1e-3).sqrt(), x.sin() * x.erf()),
    "powers": lambda x, w, k: x.abs() ** w[:6].sigmoid() + x.expm1().log1p() + (x * x + 1).rsqrt(),
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("name", TRACED)
def test_a_traced_function(name, dtype):
    generator = torch.Generator().manual_seed(0)
    x, w = (torch.randn(rows, 9, generator=generator).to(dtype).requires_grad_() for rows in (6, 9))
    labels = torch.randint(9, (6,), generator=generator)
    twins = [each.detach().double().requires_grad_() for each in (x, w)]
    expected = TRACED[name](*twins, labels)
    weights = [torch.randn(expected.shape, generator=generator).to(dtype)]
    ours = find_gradients([sm.jit(TRACED[name])(x, w, labels)], [x, w], weights)
    for actual, wanted in zip(ours, find_gradients([expected], twins, weights)):
        assert actual.dtype == dtype
        assert_near(actual, wanted, 2e-5 + torch.finfo(dtype).eps)


UNARY = (
    "absf exp exp2 expm1 log log2 log10 log1p sqrt rsqrt cbrt sin cos tan sinh cosh tanh erf erfc"
)
UNARY += " asin acos atan asinh acosh atanh"


@pytest.mark.parametrize("name", [*UNARY.split(), "powf", "atan2", "copysign", "fma"])
def test_each_function_against_finite_differences(name):
    f, count = ir.Function("each"), {"powf": 2, "atan2": 2, "copysign": 2, "fma": 3}.get(name, 1)
    with f.kernel() as kernel:
        i = kernel.axis()
        y = kernel.write(ir.math(name, *(f.tensor("f64", [None])[i] for _ in range(count))), [i])
    values = torch.tensor([0.2, 0.5, 0.9], dtype=torch.float64) + (name == "acosh")
    arguments = [values.roll(shift).requires_grad_() for shift in range(count)]
    assert torch.autograd.gradcheck(sm.compile(f.finish(y)), arguments)


def test_the_gradient_of_entropy_far_from_zero():
    x = (torch.randn(4, 5000, generator=torch.Generator().manual_seed(0)) + 10000).requires_grad_()
    x.data[0, :100] = -inf
    twin = x.detach().double().clamp(min=9000).requires_grad_()
    [ours] = find_gradients([sm.compile(example("entropy"))(x)], [x], [1])
    [theirs] = find_gradients([-TRACED["entropy"](twin, None, None)], [twin], [1])
    reference.assert_near(to_f64(ours), to_f64(theirs))


def test_a_masked_logit_adds_nothing_to_the_gradient_of_its_temperature():
    x, t = (
        torch.tensor([[1.0, -inf, 3.0], [-inf] * 3]),
        torch.tensor([0.5, 2.0], requires_grad=True),
    )
    sm.softmax(x, temperature=t, zero_masked_rows=True)[:, 0].sum().backward()
    p = 1 / (1 + np.exp(4))
    reference.assert_near(to_f64(t.grad), np.array([8 * p * (1 - p), 0]))


def test_a_few_values_are_saved_for_each_row():
    x, saved = torch.randn(7, 300, requires_grad=True), []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda each: saved.append(each.shape), lambda _: None
    ):
        sm.jit(lambda x: (x.softmax(-1) * x.log_softmax(-1)).sum(-1))(x)
    assert saved[0] == x.shape and set(saved[1:]) == {(7,)} and len(saved) <= 5


def test_a_captured_parameter_gets_its_gradient():
    bias, x = torch.nn.Parameter(torch.zeros(4)), torch.zeros(3, 4)
    sm.jit(lambda x: (x + bias).logsumexp(-1))(x).sum().backward()
    assert bias.grad.tolist() == [0.75] * 4


def test_an_unguarded_sum_warns_once_at_its_line():
    line = currentframe().f_lineno + 2
    with pytest.warns(sm.CompilerWarning, match="may overflow") as caught:
        sm.jit(lambda x: (x * 3).exp().sum(-1))(torch.ones(2, requires_grad=True)).backward()
    assert [(each.filename, each.lineno) for each in caught] == [(__file__, line)]


@pytest.mark.parametrize("name", ["entropy", "logsumexp", "cross_entropy"])
def test_a_gradient_of_one_sweep(name):
    backward = sm.compile(example(name))._derive("backward", (0,)).emit("online")
    assert "softmax.reduce" not in backward and "softmax.online" not in backward


def test_an_unused_result_adds_nothing():
    x = torch.zeros(2, 3, requires_grad=True)
    loss, _ = sm.jit(lambda x: (x.logsumexp(-1), (x * x).sum(-1).sqrt()))(x)
    loss.sum().backward()
    torch.testing.assert_close(x.grad, torch.full((2, 3), 1 / 3))


@pytest.mark.parametrize("used", [[0], [1], [2], [0, 2]])
def test_one_forward_function_serves_any_used_results(used):
    def results(x):
        best, _ = x.softmax(-1).topk(2)
        return best, (x * x).sum(-1, keepdim=True), x.tanh().reshape(-1)

    x = torch.randn(3, 7, dtype=torch.float64, requires_grad=True)
    ours, theirs = (
        torch.autograd.grad(sum(outputs[n].exp().sum() for n in used), x)
        for outputs in (sm.jit(results)(x), results(x))
    )
    torch.testing.assert_close(ours, theirs)


@pytest.mark.filterwarnings("error::softmax_mlir.CompilerWarning")
def test_a_policy_loss_takes_one_sweep():
    @sm.jit
    def statistics(x, labels):
        log_p = x.log_softmax(-1)
        return log_p.gather(-1, labels[..., None])[..., 0].sum(-1), (log_p.exp() * log_p).sum(-1)

    kernels = statistics.stats(torch.randn(2, 3, 300), torch.zeros(2, 3, dtype=torch.int64))[
        "kernels"
    ]
    assert [(each["form"], each["sweeps"]) for each in kernels] == [("blocked", 1), ("plain", 1)]


@pytest.mark.parametrize(
    ("function", "warns"),
    [
        (lambda x: (x.exp() @ x.exp().T).log(), True),
        (lambda x: (x.log_softmax(-1) - (2 * x).log_softmax(-1)).exp().sum(-1), True),
        (lambda x: x.exp() / x.exp().sum(), True),
        (lambda x: x.log_softmax(-1).exp().sum(0), False),
        (lambda x: (x - x.logsumexp(0)).exp() @ x.T, False),
        (lambda x: (-0.5 * (x[:, None] - x).square().sum(-1)).exp().sum(-1), False),
        (lambda x: (x.tanh() * 5).exp().sum(-1) + x.clamp(max=5).exp().sum(-1), False),
    ],
)
def test_a_warning_follows_an_exponential_through_kernels(function, warns, recwarn):
    sm.jit(function).remarks(torch.randn(3, 4))
    assert any(each.category is sm.CompilerWarning for each in recwarn) == warns
