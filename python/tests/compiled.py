"""Runs a function through the back end of `torch.compile`, and beside it in f64 without."""

import contextlib
import logging

import torch
from softmax_mlir.torch._backend import replace_regions
from softmax_mlir.torch._backend.rewriting import FAULT
from torch._dynamo.backends.debugging import aot_eager


def without_inductor(module, inputs):
    """Inductor takes seconds for a graph, and a region is the same without it."""
    return aot_eager(replace_regions(module), inputs)


@contextlib.contextmanager
def findings():
    """The lines that the back end logs meanwhile."""
    lines, logger, handler = [], logging.getLogger("softmax_mlir"), logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    torch.compiler.reset()
    try:
        yield lines
        assert not [line for line in lines if FAULT in line]
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def normal(*shape, seed=0, dtype=torch.float32):
    generator = torch.Generator().manual_seed(seed + sum(shape))
    return torch.randn(shape, generator=generator).to(dtype)


def labels_for(classes, *shape, ignored=False):
    labels = torch.randint(classes, shape, generator=torch.Generator().manual_seed(classes))
    if ignored:
        labels.view(-1)[::5] = -100
    return labels


def run(function, inputs, trains, dtype=None):
    """The results, what became of the inputs, and the gradients for drawn cotangents."""

    def own(x):
        if not isinstance(x, torch.Tensor):
            return x
        is_float = x.is_floating_point()
        x = x.to(dtype if is_float and dtype else x.dtype, copy=True)
        return x.requires_grad_(trains and is_float and bool(x.isfinite().all() and x.min() > -1e9))

    inputs = list(map(own, inputs))
    results = function(*inputs)
    results = list(results) if isinstance(results, tuple) else [results]
    tensors = [x for x in inputs if isinstance(x, torch.Tensor)]
    if trains:
        sum((x * normal(*x.shape)).sum() for x in results if x.requires_grad).backward()
    return [*results, *tensors, *(x.grad for x in tensors if x.grad is not None)]


def assert_close(actual, expected, share=2e-5):
    assert len(actual) == len(expected)
    for ours, exact in zip(actual, expected):
        finite = exact.detach().double().nan_to_num(0, 0, 0)
        bound = share * float(finite.abs().max())
        assert ours.requires_grad == exact.requires_grad
        torch.testing.assert_close(
            ours.double(), exact.double(), rtol=0, atol=bound, equal_nan=True
        )


def check(function, *inputs, trains=False, backend=without_inductor, **options):
    """It agrees with PyTorch in f64. Gives the log's lines."""
    with findings() as lines:
        compiled = torch.compile(function, backend=backend, fullgraph=True, **options)
        actual = run(compiled, inputs, trains)
    assert_close(actual, run(function, inputs, trains, torch.float64))
    return lines
