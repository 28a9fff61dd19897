// Causal attention for one head, with fixed sizes. docs/walkthrough.md takes it through the stages.
//
//   ./dev run examples/one_head.mlir --check

func.func @one_head(%Q: tensor<512x64xf32>, %K: tensor<512x64xf32>, %V: tensor<512x64xf32>)
    -> tensor<512x64xf32> {
  %c64 = arith.constant 64 : index
  %c512 = arith.constant 512 : index
  %hidden = arith.constant 0xFF800000 : f32
  %O = tensor.empty() : tensor<512x64xf32>
  %o = softmax.kernel (%i < %c512, %j < %c512, %d < %c64, %w < %c64)
      ins(%q = %Q[%i, %d] : tensor<512x64xf32>,
          %k = %K[%j, %d] : tensor<512x64xf32>,
          %v = %V[%j, %w] : tensor<512x64xf32>)
      outs(%O[%i, %w] : tensor<512x64xf32>) {
    %qk = arith.mulf %q, %k : f32
    %dot = softmax.reduce add %qk over %d : f32
    %seen = arith.cmpi sge, %i, %j : index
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
  return %o : tensor<512x64xf32>
}
