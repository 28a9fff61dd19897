// DEFINE: %{run} = softmax-run %s --chip=sm_80 --target=cuda --schedule=block=32
// RUN: %{run} --emit=decompose | FileCheck %s --check-prefix=DECOMPOSE
// RUN: %{run} --emit=pack > %t
// RUN: FileCheck %s --check-prefix=PACK < %t
// RUN: %{run} --emit=vectorize | FileCheck %s --check-prefix=VECTORIZE
// RUN: %{run} --emit=ptx | FileCheck %s --check-prefix=PTX

// RUN: softmax-opt %t --softmax-strip | sed -E 's/x33x32x/x8x32x/g; s/x34x32x/x8x32x/g' \
// RUN:   | not softmax-opt --softmax-vectorize 2>&1 | FileCheck %s --check-prefix=SMALL
// SMALL: is staged, so it needs 16-bit floats in scratch, a stage, and two axes of fragments that fit

// DECOMPOSE: softmax.range {{.*}}order = fragments
// DECOMPOSE: softmax.sweep
// DECOMPOSE: softmax.contract
// DECOMPOSE: softmax.decay
// DECOMPOSE: arith.truncf
// DECOMPOSE: softmax.contract {{.*}}chained

// A step waits for one block, starts the copies of the next, and then computes.
// PACK: softmax.sweep
// PACK: softmax.await pending 0
// PACK-COUNT-2: softmax.store {{.*}}staged
// PACK: softmax.load {{.*}}staged
// PACK: softmax.contract

// Between the two products, nothing touches memory.
// VECTORIZE: softmax.copy_async
// VECTORIZE: softmax.load_matrices
// VECTORIZE: softmax.mma bf16
// VECTORIZE-NOT: store
// VECTORIZE: math.exp2
// VECTORIZE-NOT: store
// VECTORIZE: softmax.load_matrices {{.*}}transposed
// VECTORIZE: softmax.mma bf16

// PTX-DAG: cp.async.cg.shared.global
// PTX-DAG: ldmatrix.sync.aligned.m8n8.x4.trans
// PTX-DAG: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32

!half = tensor<256x32xbf16>

func.func @attention(%Q: !half, %K: !half, %V: !half) -> tensor<256x32xf32> {
  %n = arith.constant 256 : index
  %depth = arith.constant 32 : index
  %O = tensor.empty() : tensor<256x32xf32>
  %o = softmax.kernel (%i < %n, %j < %n, %d < %depth, %w < %depth)
      ins(%q = %Q[%i, %d] : !half, %k = %K[%j, %d] : !half, %v = %V[%j, %w] : !half)
      outs(%O[%i, %w] : tensor<256x32xf32>) {
    %wide_q = arith.extf %q : bf16 to f32
    %wide_k = arith.extf %k : bf16 to f32
    %wide_v = arith.extf %v : bf16 to f32
    %qk = arith.mulf %wide_q, %wide_k : f32
    %s = softmax.reduce add %qk over %d : f32
    %max = softmax.reduce max %s over %j : f32
    %shifted = arith.subf %s, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    %narrow = arith.truncf %p : f32 to bf16
    %rounded = arith.extf %narrow : bf16 to f32
    %pv = arith.mulf %rounded, %wide_v : f32
    %result = softmax.reduce add %pv over %j : f32
    softmax.yield %result : f32
  }
  return %o : tensor<256x32xf32>
}
