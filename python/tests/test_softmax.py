"""The values of softmax and its relatives, and their options."""

import numpy as np
import pytest
import reference
import softmax_mlir as sm
from softmax_mlir import _arguments, _programs
from support import DTYPES, check, normal, to_f64

OPS = ["softmax", "log_softmax", "logsumexp"]
inf, nan = np.inf, np.nan


@pytest.mark.parametrize("element", DTYPES)
@pytest.mark.parametrize("op", OPS)
def test_each_dtype(op, element):
    x = normal(3, 1001, element=element)
    y = getattr(sm, op)(x)
    assert type(y) is np.ndarray and y.dtype == x.dtype
    check(op, y, x, element=element)


@pytest.mark.parametrize("axis", [0, 1, 2, -3])
@pytest.mark.parametrize("op", OPS)
def test_each_axis(op, axis):
    x = normal(3, 4, 5)
    check(op, getattr(sm, op)(x, axis), x, axis)


@pytest.mark.parametrize("shape", [(7,), (1, 2, 1, 2, 1, 2, 1, 3), (3, 0), (0, 3), (2, 0, 4)])
@pytest.mark.parametrize("op", OPS)
def test_odd_shapes(op, shape):
    x = normal(*shape)
    check(op, getattr(sm, op)(x), x)


@pytest.mark.parametrize("op", [*OPS, "zero_masked"])
def test_special_values(op):
    rows = [[1000, 1001, 1002], [-inf] * 3, [0, inf, 1], [-inf, nan, -inf], [1e8, 1e8, -inf]]
    x = np.array([*rows, [3e38, -3e38, 0], [0, -1e30, -100]], np.float32)
    y = sm.softmax(x, zero_masked_rows=True) if op == "zero_masked" else getattr(sm, op)(x)
    check(op, y, x)


@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
def test_scalar_temperature(op):
    x = normal(4, 300)
    for temperature in (0.7, 2, np.float32(0.001)):
        check(op, getattr(sm, op)(x, temperature=temperature), x / np.float32(temperature))


@pytest.mark.parametrize(
    ("axis", "given", "meant"),
    [(2, (3, 3), (3, 3, 1)), (2, (3, 1, 1), (3, 1, 1)), (1, (3, 3), (3, 1, 3)), (2, (), ())],
)
def test_temperature_for_each_row(axis, given, meant):
    x = normal(3, 3, 3)
    temperature = np.array(0.5 + abs(normal(*given, seed=1)))
    check(
        "softmax",
        sm.softmax(x, axis, temperature=temperature),
        x / temperature.reshape(meant),
        axis,
    )


@pytest.mark.parametrize("shape", [(2, 5, 40), (40,), (2, 1, 40), (5, 1)])
def test_boolean_mask(shape):
    x, mask = normal(2, 5, 40), normal(*shape, seed=1) > 0
    x[~np.broadcast_to(mask, x.shape)] = nan
    scores = np.where(mask, x, -inf)
    check("softmax", sm.softmax(x, mask=mask), scores)
    check("zero_masked", sm.softmax(x, mask=mask, zero_masked_rows=True), scores)


@pytest.mark.parametrize("element", ["f32", "f16", "f64"])
def test_additive_mask(element):
    x, mask = normal(2, 5, 40), normal(5, 40, element=element, seed=1)
    mask[:, ::3] = -inf
    check("softmax", sm.softmax(x, mask=mask), x + mask.astype(np.float32))


def test_nothing_is_written_past_the_result():
    memory = np.full(2 * 100 * 2 * 33, 7, np.float32)
    out, beyond = memory.reshape(2, 100, 2, 33)
    sm.softmax(np.zeros_like(out), 0, out, mask=np.ones((100, 2, 1), bool))
    check("softmax", out, np.zeros_like(out), 0)
    assert (beyond == 7).all()


@pytest.mark.parametrize("element", ["f32", "f64"])
@pytest.mark.parametrize("softcap", [1e8, 1e30, 1e38, 2.0**127])
def test_a_huge_softcap_changes_nothing(softcap, element):
    x = np.array([1, 2, 3, 4, 1e-3], DTYPES[element])
    check("softmax", sm.softmax(x, softcap=softcap), x, element=element)


@pytest.mark.parametrize("element", DTYPES)
@pytest.mark.parametrize("wrong", [-1, 0, np.nan, np.inf])
def test_each_rows_temperature_must_be_positive(wrong, element):
    temperature = np.array([1, wrong, 2], DTYPES[element])
    for function in (sm.softmax, sm.log_softmax):
        with pytest.raises(ValueError, match="temperature must be positive"):
            function(normal(3, 4), temperature=temperature)


def test_an_unchecked_temperature_makes_its_row_nan():
    score = _programs.Score(_programs.Broadcast("f32", (True,)))
    program = _programs.softmax(_programs.Rows("f32", 2, 1), "f32", score, False)
    x, temperature = normal(4, 9), np.float32([-1, 0.5, 0, np.inf])
    p = sm.compile(program, target="cuda-sim")(x, temperature)
    assert np.isnan(p[[0, 2, 3]]).all()
    check("softmax", p[1], 2 * x[1])


def test_options_apply_in_order():
    x, mask = normal(5, 77), normal(77, seed=1)
    mask[:9] = -inf
    expected = reference.expect("softmax", 2 * np.tanh(to_f64(x) / 0.5 / 2) + mask)[0]
    y = sm.softmax(x, temperature=0.5, softcap=2.0, mask=mask)
    reference.assert_near(y, expected)
    assert not y[:, :9].any()


@pytest.mark.parametrize(("source", "result"), [("bf16", "f32"), ("f32", "f16"), ("f16", "f64")])
@pytest.mark.parametrize("op", OPS)
def test_dtype(op, source, result):
    x = normal(3, 100, element=source)
    y = getattr(sm, op)(x, dtype=DTYPES[result])
    assert y.dtype == DTYPES[result]
    check(op, y, x, element=result)


@pytest.mark.parametrize(
    ("shape", "k", "axis", "element"),
    [
        ((2, 50257), 64, -1, "f32"),
        ((33, 8), 2, -1, "f32"),
        ((4, 256), 8, -1, "bf16"),
        ((2, 9, 5), 9, 1, "f64"),
        ((2, 9), 0, -1, "f32"),
    ],
)
def test_topk(shape, k, axis, element):
    x = np.round(normal(*shape) * 4).astype(DTYPES[element])  # with many ties
    best, indices = sm.softmax_topk(x, k, axis)
    order = np.argsort(-to_f64(x), axis, kind="stable").take(np.arange(k), axis)
    assert (best.dtype, indices.dtype) == (x.dtype, np.int64)
    np.testing.assert_array_equal(indices, order)
    expected = reference.expect("softmax", to_f64(x), axis, element)
    reference.assert_within(to_f64(best), *(np.take_along_axis(e, order, axis) for e in expected))


X = normal(2, 3, 4)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sm.softmax([1.0]), TypeError, "expected a NumPy array.* not list"),
        (lambda: sm.softmax(None), TypeError, "not NoneType"),
        (lambda: sm.softmax(np.arange(3)), TypeError, "x must be float16.* not int64"),
        (lambda: sm.softmax(X.astype(np.complex64)), TypeError, "dtype complex64"),
        (lambda: sm.softmax(X.astype(np.longdouble)), TypeError, "dtype float128"),
        (lambda: sm.softmax(X.astype(object)), TypeError, "dtype object"),
        (lambda: sm.softmax(np.ma.masked_less(X, 0)), TypeError, "mask .* would be ignored"),
        (lambda: sm.softmax(np.ones((1,) * 9)), ValueError, "9 dimensions, over the limit of 8"),
        (lambda: sm.softmax(X, 3), ValueError, "axis 3 is out of bounds"),
        (lambda: sm.softmax(np.array(1.0)), ValueError, "axis -1 is out of bounds"),
        (lambda: sm.softmax(X, None), TypeError, "NoneType.* integer"),
        (lambda: sm.softmax(X, temperature=0), ValueError, "temperature must be positive"),
        (lambda: sm.softmax(X, temperature=nan), ValueError, "temperature must be positive"),
        (lambda: sm.softmax(X, temperature=X), ValueError, r"broadcast to \(2, 3, 1\)"),
        (lambda: sm.softmax(X, temperature=np.ones(3)), ValueError, "needs a dimension for each"),
        (lambda: sm.softmax(X, temperature=1e-50), ValueError, "range of float32"),
        (lambda: sm.softmax(X, softcap=-1), ValueError, "softcap must be positive"),
        (lambda: sm.softmax(X, mask=np.ones(3)), ValueError, r"mask has shape \(3,\)"),
        (lambda: sm.softmax(X, mask=np.ones(4, int)), TypeError, "mask must be bool"),
        (lambda: sm.softmax(X, dtype=int), TypeError, "dtype must be .* not int64"),
        (lambda: sm.softmax_topk(X, 5), ValueError, "k is 5.* the row's 4"),
        (lambda: sm.softmax_topk(np.ones(2000), 1025), ValueError, "from 0 to 1024"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("k", [3, 17, 128, 129, 1024])
def test_topk_with_a_temperature_and_a_mask(k):
    x, temperature = normal(3, 5000), np.float32([0.5, 1, 4])
    mask = np.arange(5000) % np.c_[[2, 7, 100]] == 1
    best, indices = sm.softmax_topk(x, k, temperature=temperature, mask=mask)
    scores = np.where(mask, x / temperature[:, None], -np.inf)
    order = np.argsort(-scores, kind="stable")[:, :k]
    np.testing.assert_array_equal(indices, order)
    expected, bound = (np.take_along_axis(a, order, 1) for a in reference.expect("softmax", scores))
    reference.assert_within(best, expected, bound, "topk")


def test_large_values_of_k_share_two_programs():
    x, before = normal(1, 2000, element="f64"), _arguments.kernel_for.cache_info().misses
    for k in range(17, 1025, 53):
        assert sm.softmax_topk(x, k)[1].shape == (1, k)
    assert _arguments.kernel_for.cache_info().misses <= before + 2
