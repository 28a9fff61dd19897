// The logarithm of a softmax. The compiler cancels the log against the exp, so nothing underflows.
//
//   ./dev run examples/log_softmax.mlir --input=1x4xf32=0,1,1000,5

func.func @log_softmax(%X: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %X, %c1 : tensor<?x?xf32>
  %Y = tensor.empty(%rows, %cols) : tensor<?x?xf32>
  %y = softmax.kernel (%i < %rows, %j < %cols)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>)
      outs(%Y[%i, %j] : tensor<?x?xf32>) {
    %max = softmax.reduce max %x over %j : f32
    %shifted = arith.subf %x, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    %log_p = math.log %p : f32
    softmax.yield %log_p : f32
  }
  return %y : tensor<?x?xf32>
}
