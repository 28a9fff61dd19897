"""`functional` and `smt.attention` under `torch.compile`."""

import pytest
import softmax_mlir as sm
import softmax_mlir.torch as smt
import torch
from functional_cases import normal
from functorch.compile import make_boxed_func, nop
from softmax_mlir.torch import functional
from torch._dynamo.backends.common import aot_autograd


def compile_once(function):
    """Gives the compiled function, and a list that gets the ops of each forward graph."""
    graphs = []

    def note(module, _):
        graphs.append([str(node.target) for node in module.graph.nodes])
        return make_boxed_func(module.forward)

    torch._dynamo.reset()
    backend = aot_autograd(fw_compiler=note, bw_compiler=nop)
    return torch.compile(function, backend=backend, fullgraph=True, dynamic=True), graphs


def rows(x, labels, weight):
    return (
        functional.softmax(x, 1),
        functional.log_softmax(x, -1, dtype=torch.float64),
        functional.logsumexp(x, (0, 2), keepdim=True),
        functional.cross_entropy(x, labels, weight, label_smoothing=0.1),
    )


def draw_rows(n):
    return normal(n, n + 1, n + 2), torch.randint(n, (n, n + 2)), torch.rand(n + 1)


def attention(q, k, mask):
    return (
        functional.scaled_dot_product_attention(q, k, k, mask, enable_gqa=True),
        functional.scaled_dot_product_attention(q[0, 0], k[0], k[0], is_causal=True, scale=0.3),
    )


def draw_attention(n):
    return normal(n, 2 * n + 2, 9, 16), normal(n, n + 1, 10 + n, 16), normal(9, 10 + n)


@pytest.mark.parametrize(("function", "draw"), [(rows, draw_rows), (attention, draw_attention)])
def test_one_graph_serves_all_sizes(function, draw):
    torch.manual_seed(0)
    compiled, graphs = compile_once(function)
    for n in (2, 3):
        args = draw(n)
        found = []
        for results in (compiled(*args), function(*args)):
            loss = sum(result.square().sum() for result in results)
            found.append((results, torch.autograd.grad(loss, [x for x in args if x.requires_grad])))
        torch.testing.assert_close(*found)
    (ops,) = graphs
    kernels = [op for op in ops if op.startswith("softmax_mlir") and "checked" not in op]
    assert len(kernels) == len(results)


def test_autocast_inside_a_graph():
    def step(x):
        with torch.autocast("cpu"):
            return functional.scaled_dot_product_attention(x, x, x)

    x = normal(2, 5, 8, grad=False)
    actual = compile_once(step)[0](x)
    assert actual.dtype == torch.bfloat16 and torch.equal(actual, step(x))


def test_steps_of_decoding_share_a_graph():
    def step(attend, q, k, sinks, offset):
        options = {"window": 4, "softcap": 2.0, "sinks": sinks, "return_lse": True}
        return attend(q, k, k, causal=True, offset=offset, **options)

    compiled, graphs = compile_once(step)
    for keys in (9, 10, 11):
        args = [normal(*shape, grad=False) for shape in [(1, 4, 1, 8), (1, 2, keys, 8), (4,)]]
        expected = step(sm.attention, *args, keys - 2)
        torch.testing.assert_close(compiled(smt.attention, *args, keys - 2), expected)
        torch.testing.assert_close(step(smt.attention, *args, keys - 2), expected)
    assert len(graphs) == 1
