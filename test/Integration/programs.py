"""Writes the IR of the programs that the execution tests run."""

from __future__ import annotations

from collections.abc import Sequence

import numpy.typing as npt
from reference import round_to

_INFINITY = {"f16": "0x7C00", "bf16": "0x7F80", "f32": "0x7F800000", "f64": "0x7FF0000000000000"}


class Case:
    """One op on one array: softmax, zero_masked, log_softmax or logsumexp."""

    def __init__(
        self,
        x: npt.ArrayLike,
        op: str = "softmax",
        type: str = "f32",
        axis: int = -1,
        static: bool = False,
    ) -> None:
        self.x = round_to(x, type)
        self.op, self.type, self.axis = op, type, axis
        self.sizes = [str(size) if static else "?" for size in self.x.shape]

    def __str__(self) -> str:
        shape = "x".join(map(str, self.x.shape))
        return f"{self.op} of {shape}x{self.type} as {self.argument} on axis {self.axis}"

    @property
    def kept_axes(self) -> list[int]:
        reduced = self.axis % self.x.ndim if self.op == "logsumexp" else None
        return [axis for axis in range(self.x.ndim) if axis != reduced]

    @property
    def argument(self) -> str:
        return tensor_type(self.sizes, self.type)

    @property
    def result(self) -> str:
        return tensor_type([self.sizes[axis] for axis in self.kept_axes], self.type)


def tensor_type(sizes: Sequence[str], element: str) -> str:
    return f"tensor<{'x'.join([*sizes, element])}>"


def _logsumexp(case: Case, name: int) -> str:
    axes, kept, element = range(case.x.ndim), case.kept_axes, case.type
    row = f"%i{case.axis % case.x.ndim}"
    dimensions = "".join(
        f"  %axis{name}_{axis} = arith.constant {axis} : index\n"
        f"  %n{name}_{axis} = tensor.dim %x{name}, %axis{name}_{axis} : {case.argument}\n"
        for axis in axes
    )
    dynamic = ", ".join(f"%n{name}_{axis}" for axis in kept if case.sizes[axis] == "?")
    return f"""{dimensions}  %empty{name} = tensor.empty({dynamic}) : {case.result}
  %y{name} = softmax.kernel ({", ".join(f"%i{axis} < %n{name}_{axis}" for axis in axes)})
      ins(%s = %x{name}[{", ".join(f"%i{axis}" for axis in axes)}] : {case.argument})
      outs(%empty{name}[{", ".join(f"%i{axis}" for axis in kept)}] : {case.result}) {{
    %zero = arith.constant 0.0 : {element}
    %max = softmax.reduce max %s over {row} : {element}
    %inf = arith.constant {_INFINITY[element]} : {element}
    %magnitude = math.absf %max : {element}
    %infinite = arith.cmpf oeq, %magnitude, %inf : {element}
    %shift = arith.select %infinite, %zero, %max : {element}
    %shifted = arith.subf %s, %shift : {element}
    %exp = math.exp %shifted : {element}
    %sum = softmax.reduce add %exp over {row} : {element}
    %log = math.log %sum : {element}
    %result = arith.addf %shift, %log : {element}
    softmax.yield %result : {element}
  }}
"""


def _statement(case: Case, name: int) -> str:
    if case.op == "logsumexp":
        return _logsumexp(case, name)
    op = "log_softmax" if case.op == "log_softmax" else "softmax"
    flag = " zero_masked_rows" if case.op == "zero_masked" else ""
    return f"  %y{name} = softmax.{op} %x{name} axis({case.axis}){flag} : {case.argument}\n"


def build_function(cases: Sequence[Case]) -> str:
    """A function with an argument and a result for each case."""
    arguments = ", ".join(f"%x{name}: {case.argument}" for name, case in enumerate(cases))
    results = ", ".join(f"%y{name}" for name in range(len(cases)))
    types = ", ".join(case.result for case in cases)
    body = "".join(_statement(case, name) for name, case in enumerate(cases))
    return (
        f"func.func @cases({arguments}) -> ({types}) {{\n{body}  return {results} : {types}\n}}\n"
    )


def softmax_of(score: str, parameters: str = "", inputs: str = "") -> str:
    """Softmax along the rows of %X, written by hand. `score` turns %x into %s.

    `parameters` and `inputs` continue the function's and the kernel's lists.
    """
    return f"""
func.func @fused(%X: tensor<?x?xf32>{parameters}) -> tensor<?x?xf32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %X, %c1 : tensor<?x?xf32>
  %Y = tensor.empty(%rows, %cols) : tensor<?x?xf32>
  %y = softmax.kernel (%i < %rows, %j < %cols)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>{inputs}) outs(%Y[%i, %j] : tensor<?x?xf32>) {{
    {score}
    %max = softmax.reduce max %s over %j : f32
    %shifted = arith.subf %s, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    softmax.yield %p : f32
  }}
  return %y : tensor<?x?xf32>
}}
"""
