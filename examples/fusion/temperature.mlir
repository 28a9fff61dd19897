// Softmax with a temperature for each row. The broadcast and the division cost no pass over memory.
//
//   ./dev run examples/fusion/temperature.mlir --input=4x50xf32=random --input=4xf32=0.1,0.7,1,2

!rows = tensor<4x50xf32>

func.func @temperature(%x: !rows, %t: tensor<4xf32>) -> !rows {
  %empty = tensor.empty() : !rows
  %spread = linalg.broadcast ins(%t : tensor<4xf32>) outs(%empty : !rows) dimensions = [1]
  %scores = arith.divf %x, %spread : !rows
  %p = softmax.softmax %scores axis(-1) : !rows
  return %p : !rows
}
