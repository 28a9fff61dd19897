"""Checks the Python package on PyTorch's tensors. The argument is "cuda", or "cpu" to rehearse."""

import sys
import unittest
from typing import Any

import softmax_mlir as sm
import softmax_mlir.torch as smt
import torch
from torch.testing import assert_close

DEVICE = sys.argv.pop(1)
on_a_card = unittest.skipUnless(DEVICE == "cuda", "streams need a card")


def make_logits(rows: int = 3, length: int = 50257) -> torch.Tensor:
    return 3 * torch.randn(rows, length, device=DEVICE)


def assert_is_softmax(actual: torch.Tensor, x: torch.Tensor) -> None:
    rtol = 2e-5 if x.dtype == torch.float32 else 2.0**-7
    assert_close(actual.double(), x.double().softmax(-1), rtol=rtol, atol=0)


class OnDefaultStream:
    """An array of another library, which works on the default stream."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor, self.shape = tensor, tensor.shape
        self.__dlpack_device__ = tensor.__dlpack_device__

    def __dlpack__(self, **options: Any) -> object:
        with torch.cuda.stream(torch.cuda.default_stream()):
            return self.tensor.__dlpack__(**options)


class Package(unittest.TestCase):
    def test_softmax_of_views_and_in_place(self) -> None:
        for dtype in (torch.float32, torch.bfloat16):
            x = make_logits().to(dtype)
            for view in (x, x[:, 1:], x.T):
                assert_is_softmax(sm.softmax(view), view)
            copy = x.clone()
            sm.softmax(copy, out=copy)
            assert_is_softmax(copy, x)

    def test_other_programs(self) -> None:
        x, labels = make_logits(), torch.tensor([0, 7, 50256], device=DEVICE)
        logs = x.double().log_softmax(-1)
        assert_close(sm.log_softmax(x), logs.float())
        assert_close(sm.logsumexp(x), x.double().logsumexp(-1).float())
        assert_close(sm.cross_entropy(x, labels), -logs[torch.arange(3), labels].float())
        assert_close(sm.softmax_topk(x, 5)[1], x.topk(5).indices)

    def test_gradient(self) -> None:
        x = make_logits(2, 9).double().requires_grad_()
        self.assertTrue(torch.autograd.gradcheck(smt.softmax, (x,)))

    def test_losses_and_the_head(self) -> None:
        hidden = torch.randn(5, 64, device=DEVICE, requires_grad=True)
        weight = (torch.randn(50257, 64, device=DEVICE) / 4).requires_grad_()
        labels, other = torch.tensor([0, 7, 50256, 9, 1], device=DEVICE), make_logits(5)
        options: dict[str, Any] = {"label_smoothing": 0.1, "reduction": "mean"}
        x = hidden @ weight.T
        ours = smt.linear_cross_entropy(hidden, weight, labels, chunk_rows=2, **options)
        ours = (
            ours
            + sm.kl_div(x, other, reduction="sum")
            - torch.stack(sm.token_logprobs(x, labels)).sum()
        )
        logs = (hidden.double() @ weight.double().T).log_softmax(-1)
        theirs = torch.nn.functional.cross_entropy(logs, labels, **options)
        theirs = theirs - logs[torch.arange(5), labels].sum()
        theirs = theirs + (logs.exp() * (2 * logs - other.double().log_softmax(-1))).sum()
        assert_close(ours, theirs.float(), rtol=2e-5, atol=0)
        for actual, expected in zip(
            *(torch.autograd.grad(y, (hidden, weight)) for y in (ours, theirs))
        ):
            assert_close(actual, expected, rtol=0, atol=2e-5 * float(expected.abs().max()))

    @on_a_card
    def test_follows_the_current_stream(self) -> None:
        with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call]
            x = make_logits(2048)
            assert_is_softmax(sm.softmax(x), x)

    @on_a_card
    def test_in_a_graph_with_a_workspace(self) -> None:
        x, graph = make_logits(2, 1048589), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = sm.softmax(x)
        for _ in range(2):
            x.normal_()
            graph.replay()
            assert_is_softmax(y, x)

    @on_a_card
    def test_another_library_s_array_is_ready_on_the_current_stream(self) -> None:
        x, temperature = make_logits(), torch.ones(3, device=DEVICE)
        sm.softmax(x, temperature=OnDefaultStream(temperature))
        torch.cuda.synchronize()
        torch.cuda._sleep(1 << 28)  # type: ignore[no-untyped-call]
        temperature.fill_(2)
        with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call]
            assert_is_softmax(sm.softmax(x, temperature=OnDefaultStream(temperature)), x / 2)


if __name__ == "__main__":
    torch.manual_seed(0)
    unittest.main()
