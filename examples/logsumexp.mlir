// log sum exp(x) of each row: two sweeps as written, one as compiled. An infinite max is not
// subtracted, so that its row gives that infinity and not NaN.
//
//   ./dev run examples/logsumexp.mlir --input=1x3xf32=1000,1001,1002

func.func @logsumexp(%X: tensor<?x?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %X, %c1 : tensor<?x?xf32>
  %zero = arith.constant 0.0 : f32
  %inf = arith.constant 0x7F800000 : f32
  %Y = tensor.empty(%rows) : tensor<?xf32>
  %y = softmax.kernel (%i < %rows, %j < %cols)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>)
      outs(%Y[%i] : tensor<?xf32>) {
    %max = softmax.reduce max %x over %j : f32
    %magnitude = math.absf %max : f32
    %infinite = arith.cmpf oeq, %magnitude, %inf : f32
    %shift = arith.select %infinite, %zero, %max : f32
    %shifted = arith.subf %x, %shift : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %log = math.log %sum : f32
    %result = arith.addf %shift, %log : f32
    softmax.yield %result : f32
  }
  return %y : tensor<?xf32>
}
