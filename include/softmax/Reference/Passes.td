#ifndef SOFTMAX_REFERENCE_PASSES_TD
#define SOFTMAX_REFERENCE_PASSES_TD

include "mlir/Pass/PassBase.td"

def ReferencePass : Pass<"softmax-reference", "::mlir::func::FuncOp"> {
  let summary = "Turns a function into the oracle that `softmax-run --check` compares it with";
  let description = [{
    Rewrites a function on tensors, after `--softmax-expand`, into slow and obvious upstream loops
    in f64. It keeps its arguments. Each result becomes two f64 tensors of its shape: the expected
    value, and the absolute error that the numerical contract allows in each element.

    Nothing is fused: each collective has a tensor of its own, and its sum is compensated. An op
    that depends on no reduction and no exponential, such as a score's scale, is rounded to its
    declared type. Nothing else is rounded.
  }];
  let options = [
    Option<"onlineDrift", "online-drift", "bool", "false",
           "Allow the error of the per-element online form, which grows with the row">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // SOFTMAX_REFERENCE_PASSES_TD
