"""The op that carries its program, and the functions that it serves when they are traced."""

import pytest
import softmax_mlir.torch as smt
import torch
from loss_cases import CASES, bind, compare, draw, scores
from softmax_mlir import _builder as ir
from softmax_mlir._programs import probability
from softmax_mlir.torch._program_op import run_program
from support import example, run_python
from torch._dynamo.backends.common import aot_autograd
from torch.fx.experimental.proxy_tensor import make_fx


def compile_and_list(function, **options):
    """Also gives a list, which gets the names of the ops of each graph."""
    graphs = []

    def note(graph, _):
        graphs.append({str(n.target) for n in graph.graph.nodes if n.op == "call_function"})
        return torch._functorch.aot_autograd.make_boxed_func(graph)

    backend = aot_autograd(fw_compiler=note)
    return torch.compile(function, fullgraph=True, backend=backend, **options), graphs


def test_every_loss_is_one_op_in_each_direction():
    def each_of(module):
        calls = [bind(case, module) for case in CASES]
        return lambda t: tuple([y for c in calls for y in torch.utils._pytree.tree_leaves(c(t))])

    compiled, graphs = compile_and_list(each_of(smt))
    compare(compiled, each_of(None), draw())
    forward, backward = ({name.split(".")[1] for name in graph if "." in name} for graph in graphs)
    assert forward - {"detach"} == {"program", "checked_labels"}
    assert backward - {"add"} == {"program_gradient"}


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_the_options_of_a_softmax_stay_fused(name):
    def ours(t):
        return getattr(smt, name)(t["x"], temperature=t["heats"], softcap=5.0, mask=t["bias"])

    def theirs(t):
        return getattr(scores(t["x"], t["heats"], 5.0, t["bias"]), name)(-1)

    compiled, graphs = compile_and_list(ours)
    compare(compiled, theirs, draw())
    assert not any("tanh" in op or "div" in op for graph in graphs for op in graph)
    x = draw()["x"].requires_grad_()
    assert ours(draw() | {"x": x}).grad_fn.next_functions[0][0].variable is x


def test_new_sizes_and_settings_compile_nothing_anew():
    def ours(x, labels, temperature, smoothing):
        options = {"label_smoothing": smoothing, "reduction": "mean"}
        return smt.cross_entropy(x, labels, temperature=temperature, **options)

    compiled, graphs = compile_and_list(ours, dynamic=True)
    for rows, classes, setting in ((5, 30, 0.5), (7, 40, 0.7), (9, 11, 0.9)):
        t = draw((rows,), classes)
        arguments = t["x"], t["labels"], setting, setting / 4
        torch.testing.assert_close(compiled(*arguments), ours(*arguments))
    assert len(graphs) == 1
    with pytest.raises(IndexError, match="out of range"):
        compiled(t["x"], t["labels"] + 11, 0.5, 0.1)


def test_inductor_keeps_the_layout():
    def ours(t):
        return smt.kl_div(smt.softmax(t["x"].T, 0, softcap=3.0), t["y"].T, 2.0, axis=0)

    def theirs(t):
        return CASES["kl_div"][0](scores(t["x"], softcap=3.0).softmax(-1), t["y"], temperature=2.0)

    compare(
        torch.compile(ours, fullgraph=True, options={"cpp.vec_isa_ok": False}), theirs, draw((4,))
    )


def test_vmap_and_a_graph_that_was_traced_without_a_gradient():
    def ours(x, labels):
        return smt.token_logprobs(x, labels, 0.7)

    t, theirs = draw(), bind("token_logprobs")
    compare(lambda t: torch.vmap(ours)(t["x"], t["labels"]), theirs, t)
    assert torch.vmap(ours)(t["x"][:0], t["labels"][:0])[1].shape == (0, 3)
    traced = make_fx(ours, tracing_mode="symbolic")(t["x"], t["labels"])
    compare(lambda t: traced(t["x"], t["labels"]), theirs, draw((4, 5), 20))
    assert smt.kl_div(t["x"].to("meta"), t["y"].to("meta")).shape == (2, 3)


def test_an_exported_graph_runs_in_another_process(tmp_path):
    class Loss(torch.nn.Module):
        def forward(self, x, y):
            return smt.kl_div(x, y, 2.0, reduction="sum")

    arguments = torch.zeros(2, 3), torch.ones(2, 3)
    torch.export.save(torch.export.export(Loss(), arguments), tmp_path / "loss.pt2")
    script = (
        "import sys, torch, softmax_mlir.torch; x = torch.arange(6.0).view(2, 3);"
        "print(torch.export.load(sys.argv[1]).module()(x, -x).item())"
    )
    x = torch.arange(6.0).view(2, 3)
    assert float(run_python("-c", script, tmp_path / "loss.pt2")) == Loss()(x, -x).item()


def test_any_program():
    x = torch.randn(2, 3, 40, requires_grad=True)
    for name, tensors, numbers, places in (
        ("softmax_topk", [x[0]], [], []),
        ("scaled_masked_softmax", [x[0]], [0.5], [1]),
        ("attention", [x, x + 1, x[..., :7]], [0.5], [3]),
    ):
        operands = example(name), [each.detach().requires_grad_() for each in tensors]
        torch.library.opcheck(torch.ops.softmax_mlir.program, (*operands, numbers, places, [0]))


def test_results_that_are_reshaped_sliced_and_joined():
    f = ir.Function("views")
    x, y, count = f.tensor("f32", [None, None]), f.tensor("f32", [None, None]), f.scalar("index")
    joined = x.concatenate([y], 0)
    with f.kernel() as kernel:
        i, j = kernel.axis(), kernel.axis()
        p = kernel.write(probability(joined[i, j], j), [i, j])
    flat = p.collapse([[0, 1]])
    text = f.finish(flat, p.slice(1, 1, count), flat.expand([[p.size(1), p.size(0)]]))

    def run(x, y):
        return run_program(text, [x, y, y.shape[0] - 1])

    traced = make_fx(run, tracing_mode="symbolic")(torch.randn(2, 9), torch.randn(3, 9))
    x, y = torch.randn(3, 6), torch.randn(4, 6)
    p = torch.cat([x, y]).softmax(-1)
    torch.testing.assert_close(traced(x, y), [p.flatten(), p[:, 1:4], p.reshape(6, 7)])
