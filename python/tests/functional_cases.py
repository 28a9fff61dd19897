"""Compares a call of `functional` with PyTorch's own, and with PyTorch's in f64."""

import numpy as np
import reference
import torch
import torch.nn.functional as F
from softmax_mlir.torch import functional
from support import to_f64
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

ATTENTION = "scaled_dot_product_attention"
PYTORCH = {name: getattr(F, name, None) or getattr(torch, name) for name in functional.__all__}
ELEMENTS = {
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}


class OnlyKernels(TorchFunctionMode):
    """Fails if PyTorch is asked for one of the functions, or for their arithmetic."""

    FORBIDDEN = {*PYTORCH, "nll_loss", "exp", "log", "matmul", "bmm"}

    def __torch_function__(self, function, types, args=(), kwargs=None):
        assert function.__name__ not in self.FORBIDDEN, f"PyTorch ran {function.__name__}"
        return function(*args, **(kwargs or {}))


def normal(*shape, dtype=torch.float32, grad=True):
    """Each call gives other values."""
    return torch.randn(shape).to(dtype).requires_grad_(grad)


def _widen(x):
    return x.detach().double().requires_grad_(x.requires_grad) if x.is_floating_point() else x


def _bound(name, args, kwargs, expected, dtype):
    """That of docs/numerics.md. The arguments are those of the call in f64."""
    element, real = ELEMENTS[dtype], "f64" if dtype == torch.float64 else "f32"
    unit, x, size = 2.0 ** -reference.FRACTION_BITS[real], args[0].double(), abs(expected)
    if not x.numel() and name != ATTENTION:
        return 0
    if name == "softmax":
        bound = (32 + 2 * to_f64(x.amax(args[1], True) - x)) * unit * size
    elif name == ATTENTION and element == real:
        bound = 2e-5 * size.max(initial=0)
    elif name == ATTENTION:
        q, k, v, *others = args
        bound = torch.finfo(dtype).eps * to_f64(PYTORCH[name](q, k, v.abs(), *others, **kwargs))
    else:
        bound = (32 + 2 * size) * unit
        if name == "logsumexp":
            bound += reference.last_place(to_f64(x.amax(args[1])).reshape(size.shape), real)
    return bound if element == real else bound + reference.last_place(expected, element)


def _assert_gradient(name, actual, expected, is_rounded):
    expected, element = to_f64(expected), ELEMENTS[actual.dtype]
    share = 2e-5 + is_rounded * torch.finfo(actual.dtype).eps
    # Attention's gradients are sums, and small ones still have the rounding errors of their terms.
    bound = share * abs(expected[np.isfinite(expected)]).max(initial=int(name == ATTENTION))
    if actual.dtype.itemsize == 2:
        bound += reference.last_place(expected, element)
    reference.assert_within(to_f64(actual), expected, bound, f"a gradient of {name}")


def compare(name, *args, **kwargs):
    """The result's type and shape, its values, and each gradient."""
    with OnlyKernels():
        actual = getattr(functional, name)(*args, **kwargs)
    theirs = PYTORCH[name](*args, **kwargs)
    for attribute in ("dtype", "shape", "requires_grad"):
        assert getattr(actual, attribute) == getattr(theirs, attribute)
    assert name == ATTENTION or actual.is_contiguous()

    wide_args, wide_kwargs = tree_map_only(torch.Tensor, _widen, (args, kwargs))
    wide_args = wide_args[0].double(), *wide_args[1:]
    wide_kwargs.pop("dtype", None)
    expected = PYTORCH[name](*wide_args, **wide_kwargs)
    bound = _bound(name, wide_args, wide_kwargs, to_f64(expected), actual.dtype)
    reference.assert_within(to_f64(actual), to_f64(expected), bound, name)
    if not actual.requires_grad:
        return

    def gradients(result, arguments):
        leaves = [x for x in tree_leaves(arguments) if getattr(x, "requires_grad", False)]
        return torch.autograd.grad(result, leaves, cotangent.to(result), materialize_grads=True)

    cotangent = normal(*actual.shape, dtype=actual.dtype, grad=False)
    is_rounded = name == ATTENTION and actual.dtype.itemsize == 2
    pairs = zip(gradients(actual, (args, kwargs)), gradients(expected, (wide_args, wide_kwargs)))
    for ours, right in pairs:
        _assert_gradient(name, ours, right, is_rounded and ours.dtype == actual.dtype)
