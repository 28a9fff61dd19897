#ifndef SOFTMAX_REFERENCE_PASSES_TD
#define SOFTMAX_REFERENCE_PASSES_TD

include "mlir/Pass/PassBase.td"

def ReferencePass : Pass<"softmax-reference", "::mlir::func::FuncOp"> {
  let summary = "Turns a function into the oracle that `softmax-run --check` compares it with";
  let description = [{
    Rewrites a function on tensors into slow and obvious upstream loops. It keeps its arguments.
    Each result becomes two f64 tensors of its shape: the expected value, and the absolute error
    that the numerical contract allows in each element. It needs no other pass of this project.

    Nothing is fused or rearranged: each collective has a tensor of its own. A float becomes a
    `vector<4xf64>` whose exponent cannot overflow and whose sums are compensated. An op that
    depends on no reduction and no exponential, such as a score's scale, is rounded to its
    declared type. Nothing else is rounded.
  }];
  let options = [
    Option<"onlineDrift", "online-drift", "bool", "false",
           "Allow the error of the per-element online form, which grows with the row">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
                           "::mlir::softmax::SoftmaxDialect", "::mlir::tensor::TensorDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif // SOFTMAX_REFERENCE_PASSES_TD
