// The five largest probabilities of each row, and their columns. The compiler ranks the scores
// instead, in the same sweep that sums them.
//
//   ./dev run examples/softmax_topk.mlir --input=2x50257xf32=random

func.func @softmax_topk(%X: tensor<?x?xf32>) -> (tensor<?x5xf32>, tensor<?x5xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %X, %c1 : tensor<?x?xf32>
  %k = arith.constant 5 : index
  %P = tensor.empty(%rows) : tensor<?x5xf32>
  %I = tensor.empty(%rows) : tensor<?x5xi64>
  %y:2 = softmax.kernel (%i < %rows, %j < %cols, %r < %k)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>)
      outs(%P[%i, %r] : tensor<?x5xf32>, %I[%i, %r] : tensor<?x5xi64>) {
    %max = softmax.reduce max %x over %j : f32
    %shifted = arith.subf %x, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    %best, %where = softmax.top_k %p over %j into %r : f32
    %column = arith.index_cast %where : index to i64
    softmax.yield %best, %column : f32, i64
  }
  return %y#0, %y#1 : tensor<?x5xf32>, tensor<?x5xi64>
}
