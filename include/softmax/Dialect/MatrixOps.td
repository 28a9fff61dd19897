// What a product on tensor cores becomes once kernels are loops. All 32 threads of a warp must
// reach each op that works on matrices.

#ifndef SOFTMAX_DIALECT_MATRIXOPS_TD
#define SOFTMAX_DIALECT_MATRIXOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "softmax/Dialect/Dialect.td"

class Softmax_Registers<int count, Type element, string builder>
    : FixedVectorOfLengthAndType<[count], [element]>,
      BuildableType<"::mlir::VectorType::get(" # count # ", $_builder." # builder # "())">;
def Softmax_TwoWords : Softmax_Registers<2, I32, "getI32Type">;
def Softmax_FourWords : Softmax_Registers<4, I32, "getI32Type">;
def Softmax_FourSums : Softmax_Registers<4, F32, "getF32Type">;
def Softmax_FlatHalves : MemRefRankOf<[F16, I16], [1]>;

def Softmax_MmaOp : Softmax_Op<"mma", [Pure]> {
  let summary = "Adds a product of 16×16 by 16×8 to a warp's sums";
  let description = [{
    Each thread gives its fragments, laid out as for PTX's `mma.m16n8k16`. A word holds two floats of the
    type `element`. The products are exact, and their sum is truncated.

    ```mlir
    %next = softmax.mma bf16 %a, %b, %sums
    ```
  }];
  let arguments = (ins TypeAttrOf<AnyTypeOf<[F16, BF16]>>:$element, Softmax_FourWords:$lhs,
                       Softmax_TwoWords:$rhs, Softmax_FourSums:$sums);
  let results = (outs Softmax_FourSums:$result);
  let assemblyFormat = "$element $lhs `,` $rhs `,` $sums attr-dict";
}

def Softmax_LoadMatricesOp : Softmax_Op<"load_matrices"> {
  let summary = "Reads four 8×8 matrices of 16-bit elements from shared memory";
  let description = [{
    Thread 8m + r gives the offset of row r of matrix m, which is aligned to 16 bytes. Thread 4r + c gets
    elements 2c and 2c + 1 of row r of each matrix or, with `transposed`, of column r.

    ```mlir
    %fragments = softmax.load_matrices %flat[%offset] {transposed} : memref<?xf16>
    ```
  }];
  let arguments = (ins Arg<Softmax_FlatHalves, "", [MemRead]>:$buffer, Index:$offset,
                       UnitAttr:$transposed);
  let results = (outs Softmax_FourWords:$result);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer)";
}

def Softmax_CopyAsyncOp : Softmax_Op<"copy_async"> {
  let summary = "Starts a copy of 16 bytes from global to shared memory";
  let description = [{
    It reads the first `bytes`, and fills the rest with zeros. Both places are aligned to 16 bytes. See
    `softmax.await` for when it is complete.

    ```mlir
    softmax.copy_async %bytes from %K[%at] to %flat[%offset] : memref<?xf16>, memref<?xf16>
    ```
  }];
  let arguments = (ins I32:$bytes, Arg<Softmax_FlatHalves, "", [MemRead]>:$source, Index:$from,
                       Arg<Softmax_FlatHalves, "", [MemWrite]>:$target, Index:$to);
  let assemblyFormat = [{
    $bytes `from` $source `[` $from `]` `to` $target `[` $to `]` attr-dict `:` type($source) `,`
    type($target)
  }];
}

#endif // SOFTMAX_DIALECT_MATRIXOPS_TD
