// Attention in which a query sees only the `window` keys up to its own position. The mask is plain
// arithmetic on the indices, from which the compiler finds the tiles that it can skip.
//
//   ./dev run examples/causal_attention.mlir --input=4x200x64xf32=random \
//       --input=4x200x64xf32=random --input=4x200x64xf32=random --input=index=128

func.func @causal_attention(%Q: tensor<?x?x?xf32>, %K: tensor<?x?x?xf32>, %V: tensor<?x?x?xf32>,
                            %window: index) -> tensor<?x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %scale = arith.constant 0.125 : f32
  %hidden = arith.constant 0xFF800000 : f32
  %heads = tensor.dim %Q, %c0 : tensor<?x?x?xf32>
  %queries = tensor.dim %Q, %c1 : tensor<?x?x?xf32>
  %depth = tensor.dim %Q, %c2 : tensor<?x?x?xf32>
  %keys = tensor.dim %K, %c1 : tensor<?x?x?xf32>
  %width = tensor.dim %V, %c2 : tensor<?x?x?xf32>
  %O = tensor.empty(%heads, %queries, %width) : tensor<?x?x?xf32>
  %o = softmax.kernel (%h < %heads, %i < %queries, %j < %keys, %d < %depth, %w < %width)
      ins(%q = %Q[%h, %i, %d] : tensor<?x?x?xf32>,
          %k = %K[%h, %j, %d] : tensor<?x?x?xf32>,
          %v = %V[%h, %j, %w] : tensor<?x?x?xf32>)
      outs(%O[%h, %i, %w] : tensor<?x?x?xf32>) {
    %qk = arith.mulf %q, %k : f32
    %dot = softmax.reduce add %qk over %d : f32
    %scaled = arith.mulf %dot, %scale : f32
    %age = arith.subi %i, %j : index
    %is_past = arith.cmpi sge, %age, %c0 : index
    %is_recent = arith.cmpi slt, %age, %window : index
    %is_seen = arith.andi %is_past, %is_recent : i1
    %s = arith.select %is_seen, %scaled, %hidden : f32
    %max = softmax.reduce max %s over %j : f32
    %shifted = arith.subf %s, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    %pv = arith.mulf %p, %v : f32
    %result = softmax.reduce add %pv over %j : f32
    softmax.yield %result : f32
  }
  return %o : tensor<?x?x?xf32>
}
