// Softmax of scaled scores under a causal mask: row i sees columns 0 to i. Neither the scale nor
// the mask costs a sweep.
//
//   ./dev run examples/scaled_masked_softmax.mlir --input=4x4xf32=random --input=f32=0.125

func.func @scaled_masked_softmax(%X: tensor<?x?xf32>, %scale: f32) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %X, %c1 : tensor<?x?xf32>
  %minus_inf = arith.constant 0xFF800000 : f32
  %Y = tensor.empty(%rows, %cols) : tensor<?x?xf32>
  %y = softmax.kernel (%i < %rows, %j < %cols)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>)
      outs(%Y[%i, %j] : tensor<?x?xf32>) {
    %scaled = arith.mulf %x, %scale : f32
    %visible = arith.cmpi ule, %j, %i : index
    %s = arith.select %visible, %scaled, %minus_inf : f32
    %max = softmax.reduce max %s over %j : f32
    %shifted = arith.subf %s, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    softmax.yield %p : f32
  }
  return %y : tensor<?x?xf32>
}
