// Softmax as it is defined, which overflows from a score of 89. The compiler subtracts the max.
//
//   ./dev run examples/naive_softmax.mlir --input=1x3xf32=1000,1001,1002

func.func @naive_softmax(%X: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %X, %c1 : tensor<?x?xf32>
  %Y = tensor.empty(%rows, %cols) : tensor<?x?xf32>
  %y = softmax.kernel (%i < %rows, %j < %cols)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>)
      outs(%Y[%i, %j] : tensor<?x?xf32>) {
    %exp = math.exp %x : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    softmax.yield %p : f32
  }
  return %y : tensor<?x?xf32>
}
