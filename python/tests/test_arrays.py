"""How arrays come in and go out: kinds, views, `out=` and in place."""

import sys
import tracemalloc

import jax.numpy as jnp
import numpy as np
import pytest
import softmax_mlir as sm
import torch
from support import check, normal


def read_only(x):
    x.flags.writeable = False
    return x


VIEWS = {
    "padded": lambda x: x[:, :37],
    "every_other": lambda x: x[::2, 1::2],
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, ::-1],
    "same_rows": lambda x: np.broadcast_to(x[0], x.shape),
    "same_columns": lambda x: np.broadcast_to(x[:, :1], x.shape),
    "read_only": read_only,
    "big_endian": lambda x: x.astype(">f4"),
    "packed_field": lambda x: np.rec.fromarrays([x > 0, x], names="flag,value")["value"],
}


@pytest.mark.parametrize("view", VIEWS)
def test_numpy_views(view):
    x = VIEWS[view](normal(6, 50))
    before = x.copy()
    check("softmax", sm.softmax(x), x)
    np.testing.assert_array_equal(x, before)


@pytest.mark.parametrize("view", ["padded", "every_other", "transposed", "reversed"])
def test_out_views_touch_nothing_else(view):
    buffer = np.full((6, 50), -1, np.float32)
    out = VIEWS[view](buffer)
    x = normal(*out.shape)
    assert sm.softmax(x, out=out) is out
    check("softmax", out, x)
    assert (buffer == -1).sum() == buffer.size - out.size


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
def test_in_place(op, wrap):
    x = normal(3, 5000)
    y = wrap(x.copy())
    assert getattr(sm, op)(y, out=y) is y
    check(op, y, x)


def test_nothing_is_copied():
    x = read_only(normal(500, 2000))[::-1, ::2]
    out = np.empty_like(x)
    sm.softmax(x, out=out)
    tracemalloc.start()
    sm.softmax(x, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 100


@pytest.mark.parametrize("wrap", [np.array, torch.tensor])
def test_no_reference_leaks(wrap):
    x, out = wrap(normal(1, 10)), wrap(normal(1, 10))
    counts = sys.getrefcount(x), sys.getrefcount(out)
    for _ in range(10):
        y = sm.softmax(x)
        sm.softmax(x, out=out)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == counts
    fresh = wrap(normal(1, 10))
    assert sys.getrefcount(y) == sys.getrefcount(fresh)


@pytest.mark.parametrize(
    ("element", "dtype"),
    {"f16": torch.half, "bf16": torch.bfloat16, "f32": torch.float, "f64": torch.double}.items(),
)
def test_torch_dtypes(element, dtype):
    x = torch.from_numpy(normal(3, 100)).to(dtype)
    for op in ("softmax", "logsumexp"):
        y = getattr(sm, op)(x)
        assert type(y) is torch.Tensor and y.dtype == dtype
        check(op, y, x, element=element)
    assert sm.softmax(x, dtype=torch.float64).dtype == torch.float64


class OldTensor(torch.Tensor):
    """A tensor of a PyTorch that has no C exchange API."""

    __dlpack_c_exchange_api__ = None


@pytest.mark.parametrize("kind", [torch.Tensor, OldTensor])
def test_torch_views(kind):
    x = torch.from_numpy(normal(6, 50)).as_subclass(kind)
    for view in (x.T, x[1:, 3:40], x[0].expand(6, 50), torch.complex(x, x).conj().imag):
        check("softmax", sm.softmax(view), view.resolve_neg())
    out = torch.empty(50, 6).as_subclass(kind).T
    check("softmax", sm.softmax(x, out=out), x)


def test_a_result_keeps_the_layout_of_its_input():
    x = torch.randn(2, 19, 4, 4).contiguous(memory_format=torch.channels_last)
    assert sm.softmax(x, 1).stride() == x.stride()
    assert sm.softmax(x.as_subclass(OldTensor), 1).stride() == x.stride()
    assert sm.softmax(x.numpy(), 1).strides == x.numpy().strides
    assert sm.softmax(np.broadcast_to(normal(50), (6, 50))).flags.c_contiguous


def test_a_torch_result_is_an_ordinary_tensor():
    y = sm.softmax(torch.zeros(2, 4))
    assert y.is_contiguous() and y.data_ptr() % 64 == 0
    assert y.mul_(4).share_memory_().tolist() == [[1] * 4] * 2
    assert sm.softmax(torch.zeros(3, 0)).shape == (3, 0)
    assert sm.logsumexp(torch.zeros(1)).item() == 0


def test_other_producers_give_numpy():
    x = jnp.asarray(normal(3, 100), jnp.bfloat16)
    y = sm.softmax(x)
    assert type(y) is np.ndarray
    check("softmax", y, x, element="bf16")
    with pytest.raises(ValueError, match="cannot be changed"):
        sm.softmax(x, out=x)


def test_a_refused_out_is_left_alone():
    x = normal(4, 10)
    buffer = x.copy()
    for source, out, message in [
        (x, read_only(buffer.view()), "read-only"),
        (x, buffer[:3], "has shape 3x10, but the result has 4x10"),
        (x, buffer.view(np.int32), "f32"),
        (x, buffer.view(">f4"), "byte order"),
        (buffer[1:], buffer[:-1], "overlaps"),
        (x, torch.from_numpy(buffer)[0].expand(4, 10), "overlap its own"),
    ]:
        with pytest.raises(ValueError, match=message):
            sm.softmax(source, out=out)
        np.testing.assert_array_equal(buffer, x)


@pytest.mark.parametrize(
    "make", [lambda: torch.eye(3).to_sparse(), lambda: torch.ones(3, device="meta")]
)
def test_tensors_with_no_strided_data_raise(make):
    with pytest.raises((RuntimeError, BufferError)):
        sm.softmax(make())
