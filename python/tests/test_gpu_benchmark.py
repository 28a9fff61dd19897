"""The GPU benchmark's reference for attention is right, and its bounds can fail."""

import pytest
import torch
from attention_checks import Reference
from attention_suite import Attention
from targets import FLASH, OURS, UNROUNDED


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("element", "dtype"), [("f16", torch.float16), ("bf16", torch.bfloat16)])
def test_attention_s_reference(element, dtype, causal):
    torch.manual_seed(0)
    problem = Attention(2, 4, 2, 96, 96, 64, element, causal, gradient=True)
    inputs = [torch.randn(shape, dtype=dtype) for shape in problem.operand_shapes]
    k, v, q, cotangent = (each.double().requires_grad_() for each in inputs)
    o = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)
    exact = [o.detach(), *torch.autograd.grad(o, (q, k, v), cotangent)]
    reference = Reference(problem, inputs)
    torch.testing.assert_close(reference.expected, exact)

    right = [each.to(dtype) for each in exact]
    for contestant, factor in ((UNROUNDED, 1.02), (OURS, 1.1), (FLASH, 1.1)):
        reference.check(contestant, right)
        for n, result in enumerate(right):
            for wrong in (result * factor, result.flip(1), result * torch.nan):
                with pytest.raises(ValueError, match="out of bounds"):
                    reference.check(contestant, [*right[:n], wrong, *right[n + 1 :]])
