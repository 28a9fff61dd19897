// RUN: softmax-opt %s --softmax-online --softmax-gradient=wrt=0,1,2 --softmax-fuse -o %t 2>/dev/null
// RUN: softmax-opt %t --softmax-hoist=additions=true | FileCheck %s --check-prefix=TOGETHER
// RUN: softmax-opt %t --softmax-hoist | FileCheck %s --check-prefix=APART
// RUN: softmax-run %t --entry=attention_backward --cpu=x86-64-v3 --emit=strip | FileCheck %s --check-prefix=ADDS
// RUN: softmax-run %s --cpu=x86-64-v3 --emit=strip | FileCheck %s --check-prefix=SEARCH
// RUN: softmax-run %s --cpu=znver4 --emit=asm | FileCheck %s --check-prefix=DOT
// RUN: softmax-run %s --cpu=sapphirerapids --emit=asm | not grep vdpbf16ps

// One kernel sums the scores three ways, unless the target cannot add to outputs.
// TOGETHER-LABEL: @attention_backward
// TOGETHER: %{{.*}}:3 = softmax.kernel
// APART-LABEL: @attention_backward
// APART-NOT: :{{[23]}} = softmax.kernel
// APART: return

// The scores and their cotangents are computed once. Each gradient has a product, and another for a
// sum of NaN. Those of the keys and values are added in memory.
// ADDS: softmax.range {{.*}}products>
// ADDS-COUNT-2: softmax.contract
// ADDS: math.exp
// ADDS-NOT: math.exp
// ADDS: softmax.contract {{.*}} where
// ADDS-NOT: math.exp
// ADDS: softmax.store {{.*}} {adds}
// ADDS-NOT: math.exp
// ADDS: softmax.store {{.*}} {adds}
// ADDS-NOT: softmax.contract

// The mask is searched a row at a time, before any key is read.
// SEARCH: softmax.sweep
// SEARCH-NOT: xbf16>
// SEARCH: %[[FOUND:.*]] = scf.for {{.*}} -> (i1)
// SEARCH-NOT: xbf16>
// SEARCH: softmax.reduce or
// SEARCH-NOT: xbf16>
// SEARCH: scf.if %[[FOUND]] {
// SEARCH: softmax.load %arg1

// DOT: vdpbf16ps

!rows = tensor<200x64xbf16>

func.func @attention(%Q: !rows, %K: !rows, %V: !rows, %M: tensor<200x200xi1>) -> tensor<200x64xf32> {
  %length = arith.constant 200 : index
  %depth = arith.constant 64 : index
  %hidden = arith.constant 0xFF800000 : f32
  %O = tensor.empty() : tensor<200x64xf32>
  %o = softmax.kernel (%i < %length, %j < %length, %d < %depth, %w < %depth)
      ins(%q16 = %Q[%i, %d] : !rows, %k16 = %K[%j, %d] : !rows, %v16 = %V[%j, %w] : !rows,
          %seen = %M[%i, %j] : tensor<200x200xi1>)
      outs(%O[%i, %w] : tensor<200x64xf32>) {
    %q = arith.extf %q16 : bf16 to f32
    %k = arith.extf %k16 : bf16 to f32
    %v = arith.extf %v16 : bf16 to f32
    %qk = arith.mulf %q, %k : f32
    %dot = softmax.reduce add %qk over %d : f32
    %s = arith.select %seen, %dot, %hidden : f32
    %max = softmax.reduce max %s over %j : f32
    %shifted = arith.subf %s, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    %pv = arith.mulf %p, %v : f32
    %result = softmax.reduce add %pv over %j : f32
    softmax.yield %result : f32
  }
  return %o : tensor<200x64xf32>
}
