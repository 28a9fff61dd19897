// Softmax along the last axis of a batch x time x channels tensor, written the plain way.
//
//   ./dev run examples/softmax.mlir --input=1x1x4xf32=1,2,3,4

func.func @softmax(%X: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %B = tensor.dim %X, %c0 : tensor<?x?x?xf32>
  %T = tensor.dim %X, %c1 : tensor<?x?x?xf32>
  %C = tensor.dim %X, %c2 : tensor<?x?x?xf32>
  %Y = tensor.empty(%B, %T, %C) : tensor<?x?x?xf32>
  %y = softmax.kernel (%b < %B, %t < %T, %c < %C)
      ins(%x = %X[%b, %t, %c] : tensor<?x?x?xf32>)
      outs(%Y[%b, %t, %c] : tensor<?x?x?xf32>) {
    %max = softmax.reduce max %x over %c : f32
    %shifted = arith.subf %x, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %c : f32
    %p = arith.divf %exp, %sum : f32
    softmax.yield %p : f32
  }
  return %y : tensor<?x?x?xf32>
}
