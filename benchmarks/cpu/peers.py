"""Other libraries' softmax, each set up once to write into a given output."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import onnx
import onnxruntime
import torch
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from . import onednn
from .timing import Call

PYTORCH = "PyTorch"
_ONNX_TYPES = {torch.float32: onnx.TensorProto.FLOAT, torch.bfloat16: onnx.TensorProto.BFLOAT16}


def _onnx_runtime(x: torch.Tensor, y: torch.Tensor, axis: int) -> Call:
    element, shape = _ONNX_TYPES[x.dtype], list(x.shape)
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Softmax", ["x"], ["y"], axis=axis)],
        "softmax",
        [onnx.helper.make_tensor_value_info("x", element, shape)],
        [onnx.helper.make_tensor_value_info("y", element, shape)],
    )
    opsets = [onnx.helper.make_opsetid("", 13)]
    model = onnx.helper.make_model_gen_version(graph, opset_imports=opsets).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    try:
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except NoKernel as error:
        raise NotImplementedError("it has no softmax of this type for a CPU") from error
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, element, shape, x.data_ptr())
    binding.bind_output("y", "cpu", 0, element, shape, y.data_ptr())
    return partial(session.run_with_iobinding, binding)


def _pytorch(x: torch.Tensor, y: torch.Tensor, axis: int) -> Call:
    return partial(torch.softmax, x, axis, out=y)


# Each raises NotImplementedError for a type that it lacks.
SOFTMAX: dict[str, Callable[[torch.Tensor, torch.Tensor, int], Call]] = {
    "ONNX Runtime": _onnx_runtime,
    "oneDNN": onednn.softmax,
    PYTORCH: _pytorch,
}


def set_threads(threads: int) -> None:
    """Holds for what is set up afterwards."""
    torch.set_num_threads(threads)
    onednn.set_threads(threads)


def versions() -> str:
    return (
        f"ONNX Runtime {onnxruntime.__version__}, oneDNN {onednn.version()}, "
        f"PyTorch {torch.__version__}"
    )
