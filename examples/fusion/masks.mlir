// Softmax under an additive mask, shared by all rows, and a boolean one that keeps where it is
// true. A row that is masked entirely gives zeros.
//
//   ./dev run examples/fusion/masks.mlir --input=4x50xf32=random --input=50xf32=random \
//       --input=4x50xi1=random

!rows = tensor<4x50xf32>

func.func @masks(%x: !rows, %bias: tensor<50xf32>, %keep: tensor<4x50xi1>) -> !rows {
  %minus_inf = arith.constant dense<0xFF800000> : !rows
  %empty = tensor.empty() : !rows
  %spread = linalg.broadcast ins(%bias : tensor<50xf32>) outs(%empty : !rows) dimensions = [0]
  %biased = arith.addf %x, %spread : !rows
  %scores = arith.select %keep, %biased, %minus_inf : tensor<4x50xi1>, !rows
  %p = softmax.softmax %scores axis(-1) zero_masked_rows : !rows
  return %p : !rows
}
