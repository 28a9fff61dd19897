// From what front ends emit to kernels on tensors.

#ifndef SOFTMAX_IMPORT_PASSES_TD
#define SOFTMAX_IMPORT_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertLinalgPass : Pass<"convert-linalg-to-softmax", "ModuleOp"> {
  let summary = "Turns linalg and TOSA on tensors into kernels";
  let description = [{
    Each linalg op whose reductions the dialect has becomes one kernel, and so do `arith` and `math`
    on tensors, casts, and reshapes that only add or drop dimensions of size 1. TOSA goes through
    upstream's conversion first. Any other linalg op stays for upstream's loops, with a remark.

    On the way, globals and resources become constants, `cf.assert` becomes `softmax.require`, and
    run-time tests for broadcasting are resolved or become indices.

    The linalg and tensor ops that stay get a `softmax.require` for each size and index that could
    take them outside a tensor. An element whose index the host cannot know is read as NaN or 0 if
    it is out of range, and is not written.
  }];
  let options = [
    Option<"keepLinalg", "keep-linalg", "bool", "false",
           "Make no kernels">
  ];
  let dependentDialects = ["::mlir::softmax::SoftmaxDialect", "::mlir::linalg::LinalgDialect",
                           "::mlir::scf::SCFDialect"];
}

#endif // SOFTMAX_IMPORT_PASSES_TD
