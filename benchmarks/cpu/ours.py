"""This project's softmax, in a form of the benchmark's choosing."""

from __future__ import annotations

import functools
from typing import Any

import softmax_mlir as sm
import torch

from .shapes import Shape
from .timing import Call

NAME = "softmax-mlir"
FORCED_FORMS = ("safe", "online", "blocked")


def view(tensor: torch.Tensor) -> Any:
    """The same memory as a NumPy array, which costs least to pass. NumPy has no bf16."""
    return tensor if tensor.dtype == torch.bfloat16 else tensor.numpy()


@functools.cache
def _kernel(element: str, rank: int, axis: int, form: str) -> sm.Kernel:
    """Sizes are dynamic, as they are behind `sm.softmax`."""
    tensor = f"tensor<{'?x' * rank}{element}>"
    dims = range(rank)
    sizes = "\n".join(
        f"%c{d} = arith.constant {d} : index\n%n{d} = tensor.dim %X, %c{d} : {tensor}" for d in dims
    )
    indices = ", ".join(f"%i{d}" for d in dims)
    widen, score, narrow, result = "", "%x", "", "%p"
    if element != "f32":
        widen, score = f"%wide = arith.extf %x : {element} to f32", "%wide"
        narrow, result = f"%narrow = arith.truncf %p : f32 to {element}", "%narrow"
    text = f"""
        func.func @softmax(%X: {tensor}) -> {tensor} {{
          {sizes}
          %Y = tensor.empty({", ".join(f"%n{d}" for d in dims)}) : {tensor}
          %y = softmax.kernel ({", ".join(f"%i{d} < %n{d}" for d in dims)})
              ins(%x = %X[{indices}] : {tensor}) outs(%Y[{indices}] : {tensor}) {{
            {widen}
            %max = softmax.reduce max {score} over %i{axis} : f32
            %shifted = arith.subf {score}, %max : f32
            %exp = math.exp %shifted : f32
            %sum = softmax.reduce add %exp over %i{axis} : f32
            %p = arith.divf %exp, %sum : f32
            {narrow}
            softmax.yield {result} : {element}
          }}
          return %y : {tensor}
        }}"""
    return sm.compile(text, form=form)


def softmax(shape: Shape, x: torch.Tensor, y: torch.Tensor, form: str = "auto") -> Call:
    kernel = _kernel(shape.element, len(shape.sizes), shape.axis, form)
    return functools.partial(kernel, view(x), out=view(y))


def chosen_form(shape: Shape, x: torch.Tensor, y: torch.Tensor) -> str:
    kernel = _kernel(shape.element, len(shape.sizes), shape.axis, "auto")
    return str(kernel.stats(view(x), out=view(y))["kernels"][0]["form"])
