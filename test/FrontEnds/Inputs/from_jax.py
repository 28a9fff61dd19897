"""JAX programs, through StableHLO to linalg with IREE's compiler."""

import jax
import jax.numpy as jnp
import numpy as np
from iree.compiler import ir, passmanager

# IREE's own input conversion, which stops before anything that is particular to IREE's runtime.
TO_LINALG = "builtin.module(iree-stablehlo-input-transformation-pipeline)"


def attention(q, k, v):
    scores = jnp.einsum("hqd,hkd->hqk", q, k) / np.sqrt(q.shape[-1])
    visible = jnp.arange(q.shape[1])[:, None] >= jnp.arange(k.shape[1])
    return jax.nn.softmax(jnp.where(visible, scores, -jnp.inf)) @ v


def joined_sink(scores, sinks):
    column = jnp.broadcast_to(sinks[:, None, None], (*scores.shape[:2], 1))
    return jax.nn.softmax(jnp.concatenate([scores, column], -1))[..., :-1]


def attention_sink(q, k, v, sinks):
    return joined_sink(jnp.einsum("hqd,hkd->hqk", q, k) / 3, sinks) @ v


def cross_entropy(x, labels):
    return -(jax.nn.log_softmax(x) * jax.nn.one_hot(labels, x.shape[-1])).sum(-1)


def programs():
    generator = np.random.default_rng(0)

    def normal(*shape):
        return generator.standard_normal(shape, dtype=np.float32)

    x = 3 * normal(5, 37)
    octets = 7 * np.arange(37, dtype=np.uint8)
    both = {
        "softmax": (jax.nn.softmax, x),
        "softmax_middle": (lambda x: jax.nn.softmax(x, axis=1), 3 * normal(3, 4, 5)),
        "log_softmax": (jax.nn.log_softmax, x),
    }
    static = {
        "softmax_bf16": (jax.nn.softmax, x.astype(jnp.bfloat16)),
        "softmax_where": (lambda x, keep: jax.nn.softmax(x, where=keep), x, np.sin(x) > 0),
        "logsumexp": (lambda x: jax.nn.logsumexp(x, axis=-1), x),
        "exp_of_log": (lambda x: jnp.exp(x - jax.nn.logsumexp(x, axis=-1, keepdims=True)), x),
        "naive": (lambda x: jnp.exp(x) / jnp.exp(x).sum(-1, keepdims=True), x),
        "cross_entropy": (cross_entropy, x, np.int32([3, 36, 1, 0, 7])),
        "unsigned_mask": (lambda x, m: jax.nn.softmax(x, where=m > 127), x, octets),
        "attention": (attention, normal(2, 5, 8), normal(2, 7, 8), normal(2, 7, 4)),
        "attention_sink": (attention_sink, *normal(3, 2, 7, 8), normal(2)),
        "joined_sink": (joined_sink, np.stack([x, -x], 1), x[:, 0]),
        "joined_zero": (lambda x: jax.nn.softmax(jnp.pad(x, ((0, 0), (2, 0))))[:, 2:], x),
    }
    return both | {f"{name}_dynamic": program for name, program in both.items()} | static


def to_numpy(array):
    return np.asarray(array, np.float32 if array.dtype == jnp.bfloat16 else array.dtype)


def export(names):
    for name, (function, *inputs) in programs().items():
        if names and name not in names:
            continue
        shapes = [each.shape for each in inputs]
        if name.endswith("_dynamic"):
            shapes = [jax.export.symbolic_shape(",".join("abc"[: len(each)])) for each in shapes]
        specs = (jax.ShapeDtypeStruct(shape, each.dtype) for shape, each in zip(shapes, inputs))
        with ir.Context():
            module = ir.Module.parse(jax.export.export(jax.jit(function))(*specs).mlir_module())
            passmanager.PassManager.parse(TO_LINALG).run(module.operation)
            text = str(module)
        yield name, text, map(to_numpy, inputs), [to_numpy(function(*inputs))]
