"""PyTorch's CUDA tensors, where there is a GPU."""

import pytest
import reference
import softmax_mlir as sm
import torch
from support import check, normal, to_f64

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(("element", "dtype"), [("f32", torch.float32), ("bf16", torch.bfloat16)])
@pytest.mark.parametrize("op", ["softmax", "log_softmax", "logsumexp"])
def test_values(op, element, dtype):
    last = torch.device("cuda", torch.cuda.device_count() - 1)
    x = torch.tensor(normal(8, 50257)).to(last, dtype)
    y = getattr(sm, op)(x)
    assert y.device == last
    check(op, y, x, element=element)


def test_graph_capture():
    x = torch.zeros(4, 128256, device="cuda")
    sm.softmax(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = sm.softmax(x)
    x.normal_()
    graph.replay()
    check("softmax", y, x)


def test_autograd_on_a_side_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.randn(8, 32000, device="cuda", requires_grad=True)
        labels = torch.arange(8, device="cuda")
        [ours] = torch.autograd.grad(sm.cross_entropy(x, labels).sum(), x)
        loss = torch.nn.functional.cross_entropy(x.double(), labels, reduction="sum")
        reference.assert_near(to_f64(ours), to_f64(torch.autograd.grad(loss, x)[0]))
