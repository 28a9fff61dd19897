"""The parts of the GPU benchmark that need PyTorch or Triton, but no card."""

import matrix_loops
import pytest
import torch
from attention_checks import Reference
from attention_suite import Attention
from targets import FLASH, OURS, UNROUNDED
from triton_attention import Tiles, compile_attention


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("element", "dtype"), [("f16", torch.float16), ("bf16", torch.bfloat16)])
def test_attention_s_reference_is_right_and_its_bounds_can_fail(element, dtype, causal):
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


def test_the_loops_of_real_machine_code(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    tiles, depth = Tiles(64, 32, 4, 2), 64
    ptx, _ = compile_attention("f16", depth, True, tiles)
    [(kernel, (plain, masked))] = matrix_loops.count(ptx, "sm_80")
    assert 32 < kernel.registers < 256
    # A warp's share of two products, and an exponential for each score and each rescaled row.
    scores = tiles.queries * tiles.keys // tiles.warps
    for loop in (plain, masked):
        assert loop.path["HMMA"] == 2 * scores * depth // (16 * 8 * 16)
        assert loop.path["MUFU"] == scores // 32 + 2
    assert plain.cost < masked.cost
