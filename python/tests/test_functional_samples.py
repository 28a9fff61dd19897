"""`functional` on the operator samples of the installed PyTorch."""

import pytest
import torch
from functional_cases import PYTORCH, compare
from softmax_mlir.torch import functional


def compare_dropout(name, *args, **kwargs):
    found = []
    for function in (getattr(functional, name), PYTORCH[name]):
        torch.manual_seed(0)
        result = function(*args, **kwargs)
        found.append((result, torch.autograd.grad(result.sum(), args)))
    torch.testing.assert_close(*found, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("name", PYTORCH)
def test_samples(name, dtype):
    # Importing it takes seconds, which a run of other tests need not wait for.
    from torch.testing._internal.common_methods_invocations import op_db

    ops = [op for op in op_db if op.name.removeprefix("nn.functional.") == name]
    # These are the samples, and for some operators a few more.
    samples = [each for op in ops for each in op.reference_inputs("cpu", dtype, requires_grad=True)]
    assert samples
    for number, sample in enumerate(samples):
        torch.manual_seed(number)
        check = compare_dropout if sample.kwargs.get("dropout_p") else compare
        check(name, sample.input, *sample.args, **sample.kwargs)

    for wrong in (each for op in ops if op.error_inputs_func for each in op.error_inputs("cpu")):
        sample = wrong.sample_input
        with pytest.raises(wrong.error_type, match=wrong.error_regex):
            getattr(functional, name)(sample.input, *sample.args, **sample.kwargs)
