"""Cross entropy and its gradient."""

import numpy as np
import pytest
import reference
import softmax_mlir as sm
import torch
from support import DTYPES, normal, to_f64


def expect_loss(x, labels, axis=-1, element="f32", ignore_index=-100):
    ignored = labels == ignore_index
    columns = np.expand_dims(np.where(ignored, 0, labels), axis)
    value, bound = (
        np.where(ignored, 0, np.take_along_axis(part, columns, axis).squeeze(axis))
        for part in reference.expect("log_softmax", to_f64(x), axis, element)
    )
    return -value, bound


@pytest.mark.parametrize("element", DTYPES)
def test_loss(element):
    x, labels = normal(4, 50257, element=element), np.array([0, 50256, -100, 77])
    loss = sm.cross_entropy(x, labels)
    assert loss.dtype == x.dtype
    reference.assert_within(to_f64(loss), *expect_loss(x, labels, element=element))


def test_another_axis_ignore_index_and_label_type():
    x, labels = normal(2, 5, 3), np.array([[0, 4, 2], [2, 1, 3]], np.int8)
    loss = sm.cross_entropy(x, labels, ignore_index=2, axis=1)
    reference.assert_within(loss, *expect_loss(x, labels, 1, ignore_index=2))


def test_extreme_rows():
    x = np.array([[1e8, 1e8], [0, -1000], [0, -np.inf], [np.nan, 0], [-np.inf] * 2], np.float32)
    loss = sm.cross_entropy(x, np.array([0, 1, 1, -100, -100]))
    np.testing.assert_allclose(loss, [np.log(2), 1000, np.inf, 0, 0], rtol=1e-6)
    np.testing.assert_array_equal(sm.cross_entropy_grad(x, np.array([0, 1, 1, -100, -100]))[3:], 0)


@pytest.mark.parametrize("loss_grad", [0.25, normal(4, scale=1, seed=1)])
def test_gradient_may_overwrite_the_logits(loss_grad):
    x, labels = normal(4, 3001), np.array([0, 3000, -100, 77])
    wide = torch.tensor(x, dtype=torch.float64, requires_grad=True)
    loss = torch.nn.functional.cross_entropy(wide, torch.tensor(labels), reduction="none")
    (loss * torch.tensor(loss_grad)).sum().backward()
    reference.assert_near(sm.cross_entropy_grad(x, labels, loss_grad), wide.grad.numpy())
    sm.cross_entropy_grad(x, labels, loss_grad, out=x)
    reference.assert_near(x, wide.grad.numpy())


@pytest.mark.parametrize("wrap", [np.array, torch.tensor])
@pytest.mark.parametrize("label", [5, -1, 2**40])
def test_a_label_out_of_range_raises_before_anything_is_written(wrap, label):
    x, labels = wrap(normal(2, 5)), wrap([0, label])
    with pytest.raises(IndexError, match=rf"label {label} at \(1,\) is out of range for 5"):
        sm.cross_entropy(x, labels)
    with pytest.raises(IndexError):
        sm.cross_entropy_grad(x, labels, out=x)
    np.testing.assert_array_equal(x, normal(2, 5))


def test_wrong_labels_are_named():
    with pytest.raises(TypeError, match="labels must be signed integers, not float64"):
        sm.cross_entropy(normal(2, 5), np.zeros(2))
    with pytest.raises(ValueError, match=r"labels has shape \(2, 1\).* \(2,\)"):
        sm.cross_entropy(normal(2, 5), np.zeros((2, 1), int))
