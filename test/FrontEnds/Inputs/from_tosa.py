"""PyTorch programs through torch-mlir to TOSA, as they are and after mlir-opt's tosa-to-linalg."""

import subprocess

from from_torch import export_program, programs

NAMES = ["softmax", "softmax_dynamic", "softmax_middle", "softmax_bf16", "log_softmax", "attention"]
TO_LINALG = (
    "--pass-pipeline=builtin.module(func.func("
    "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor))"
)


def export(names):
    for name in names or NAMES:
        function, *inputs = programs()[name]
        _, text, inputs, results = export_program(name, function, inputs, "tosa")
        inputs, results = list(inputs), list(results)
        yield name, text, inputs, results
        lowered = subprocess.check_output(["mlir-opt", TO_LINALG], input=text, text=True)
        yield f"{name}_linalg", lowered, inputs, results
