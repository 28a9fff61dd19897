// The entropy -sum p * log p of each row's softmax. No rule was written for it: the max and both
// sums become one `softmax.moments`, so a row is read once.
//
//   ./dev run examples/entropy.mlir --input=1x4xf32=1,2,3,4

func.func @entropy(%X: tensor<?x?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %X, %c1 : tensor<?x?xf32>
  %zero = arith.constant 0.0 : f32
  %Y = tensor.empty(%rows) : tensor<?xf32>
  %y = softmax.kernel (%i < %rows, %j < %cols)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>)
      outs(%Y[%i] : tensor<?xf32>) {
    %max = softmax.reduce max %x over %j : f32
    %shifted = arith.subf %x, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    %log_p = math.log %p : f32
    %product = arith.mulf %p, %log_p : f32
    // 0 * log 0 counts as 0.
    %impossible = arith.cmpf oeq, %p, %zero : f32
    %term = arith.select %impossible, %zero, %product : f32
    %total = softmax.reduce add %term over %j : f32
    %entropy = arith.subf %zero, %total : f32
    softmax.yield %entropy : f32
  }
  return %y : tensor<?xf32>
}
