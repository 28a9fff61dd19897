// Attention that also returns the logsumexp of each query's scores, with which the results for two
// sets of keys can be merged. It is still one sweep.
//
//   ./dev run examples/attention_logsumexp.mlir --input=4x8x16xf32=random \
//       --input=2x32x16xf32=random --input=2x32x16xf32=random --input=f32=0.25

func.func @attention_logsumexp(%Q: tensor<?x?x?xf32>, %K: tensor<?x?x?xf32>,
                               %V: tensor<?x?x?xf32>, %scale: f32)
    -> (tensor<?x?x?xf32>, tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %heads = tensor.dim %Q, %c0 : tensor<?x?x?xf32>
  %queries = tensor.dim %Q, %c1 : tensor<?x?x?xf32>
  %depth = tensor.dim %Q, %c2 : tensor<?x?x?xf32>
  %key_heads = tensor.dim %K, %c0 : tensor<?x?x?xf32>
  %keys = tensor.dim %K, %c1 : tensor<?x?x?xf32>
  %width = tensor.dim %V, %c2 : tensor<?x?x?xf32>
  %divisor = arith.maxui %key_heads, %c1 : index
  %group = arith.divui %heads, %divisor : index
  %O = tensor.empty(%heads, %queries, %width) : tensor<?x?x?xf32>
  %L = tensor.empty(%heads, %queries) : tensor<?x?xf32>
  %o, %l = softmax.kernel (%h < %heads, %i < %queries, %j < %keys, %d < %depth, %w < %width)
      ins(%q = %Q[%h, %i, %d] : tensor<?x?x?xf32>,
          %k = %K[%h floordiv %group, %j, %d] : tensor<?x?x?xf32>,
          %v = %V[%h floordiv %group, %j, %w] : tensor<?x?x?xf32>)
      outs(%O[%h, %i, %w] : tensor<?x?x?xf32>, %L[%h, %i] : tensor<?x?xf32>) {
    %qk = arith.mulf %q, %k : f32
    %dot = softmax.reduce add %qk over %d : f32
    %s = arith.mulf %dot, %scale : f32
    %max = softmax.reduce max %s over %j : f32
    %shifted = arith.subf %s, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    %pv = arith.mulf %p, %v : f32
    %result = softmax.reduce add %pv over %j : f32
    %log = math.log %sum : f32
    %logsumexp = arith.addf %max, %log : f32
    softmax.yield %result, %logsumexp : f32, f32
  }
  return %o, %l : tensor<?x?x?xf32>, tensor<?x?xf32>
}
