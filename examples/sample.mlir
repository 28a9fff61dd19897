// Nucleus sampling with no sort: a threshold finds where the nucleus ends, and a search along its
// running sum draws a token. Here the nucleus has the last two columns, and 0.2 draws the first.
//
//   ./dev run examples/sample.mlir --input=1x4xf32=1,2,3,4 --input=1xf32=0.2 --input=f32=0.8

func.func @sample(%X: tensor<?x?xf32>, %U: tensor<?xf32>, %top_p: f32) -> tensor<?xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %X, %c1 : tensor<?x?xf32>
  %T = tensor.empty(%rows) : tensor<?xindex>
  %tokens = softmax.kernel (%i < %rows, %j < %columns)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>, %uniform = %U[%i] : tensor<?xf32>)
      outs(%T[%i] : tensor<?xindex>) {
    %max = softmax.reduce max %x over %j : f32
    %shifted = arith.subf %x, %max : f32
    %e = math.exp %shifted : f32
    %least, %last = softmax.threshold %x by %e reaching share %top_p over %j : f32
    // This keeps all ties. `sm.sample` keeps them only up to %last.
    %is_kept = arith.cmpf oge, %x, %least : f32
    %kept = arith.select %is_kept, %e, %zero : f32
    %token, %total = softmax.search %kept exceeding share %uniform over %j : f32
    softmax.yield %token : index
  }
  return %tokens : tensor<?xindex>
}
