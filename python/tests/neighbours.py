"""Run by test_wheel.py: imports and uses each library that is named, in that order."""

import sys

import numpy as np

X = np.log(np.float32([1, 3]))


def use_ours(step):
    import softmax_mlir as sm

    assert sm.__file__.startswith(sys.prefix)
    # A new rank each time, so that LLVM runs again.
    return sm.softmax(X.reshape((1,) * step + (2,))).ravel()


def use_torch(step):
    import torch

    return torch.tensor(X).softmax(0)


def use_jax(step):
    import jax

    return jax.jit(jax.nn.softmax)(X)


def use_triton(step):
    """With no GPU it can still compile."""
    global tl
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget

    @triton.jit
    def exp(pointer, STEP: tl.constexpr):
        tl.store(pointer + STEP, tl.exp(tl.load(pointer)))

    source = triton.compiler.ASTSource(
        exp, {"pointer": "*fp32", "STEP": "constexpr"}, {"STEP": step}
    )
    assert "ex2" in triton.compile(source, target=GPUTarget("cuda", 80, 32)).asm["ptx"]


for step, name in enumerate(sys.argv[1:]):
    result = globals()[f"use_{name}"](step)
    assert name == "triton" or np.allclose(np.asarray(result), [0.25, 0.75])
    print(name)
