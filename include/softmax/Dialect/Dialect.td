#ifndef SOFTMAX_DIALECT_DIALECT_TD
#define SOFTMAX_DIALECT_DIALECT_TD

include "mlir/IR/OpBase.td"

def Softmax_Dialect : Dialect {
  let name = "softmax";
  let cppNamespace = "::mlir::softmax";
  let summary = "Scalar programs over named axes, with collectives along them";
  let description = [{
    A `softmax.kernel` is a flat scalar program, with one instance for each point of its axes. A
    *collective* combines the instances along one axis and gives all of them the answer. So
    broadcasting is implicit, element-wise work is plain `arith` and `math`, and fusion is inlining.

    `softmax.launch`, `softmax.merge`, `softmax.decay` and `softmax.all_reduce` appear once kernels
    have become loops. They are what a target has to supply.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
                           "::mlir::tensor::TensorDialect"];
  let useDefaultAttributePrinterParser = 1;
}

class Softmax_Op<string mnemonic, list<Trait> traits = []> : Op<Softmax_Dialect, mnemonic, traits>;

def Softmax_Float : AnyTypeOf<[F16, BF16, F32, F64], "f16, bf16, f32 or f64">;
def Softmax_Scalar : AnyTypeOf<[F16, BF16, F32, F64, I1, I8, I16, I32, I64, Index],
                               "f16, bf16, f32, f64, i1, i8, i16, i32, i64 or index">;

#endif // SOFTMAX_DIALECT_DIALECT_TD
