// The loss -log softmax(x)[label] of each row, in one sweep and with no probability stored. A label
// of -100 (ignore_index) gives 0, and any other that is out of range gives NaN.
//
//   ./dev run examples/cross_entropy.mlir --input=2x3xf32=1,2,3,1,2,3 --input=2xi64=2,-100

func.func @cross_entropy(%X: tensor<?x?xf32>, %Labels: tensor<?xi64>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %X, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %X, %c1 : tensor<?x?xf32>
  %zero = arith.constant 0.0 : f32
  %ignore_index = arith.constant -100 : i64
  %Y = tensor.empty(%rows) : tensor<?xf32>
  %y = softmax.kernel (%i < %rows, %j < %cols)
      ins(%x = %X[%i, %j] : tensor<?x?xf32>, %label = %Labels[%i] : tensor<?xi64>)
      outs(%Y[%i] : tensor<?xf32>) {
    %max = softmax.reduce max %x over %j : f32
    %shifted = arith.subf %x, %max : f32
    %exp = math.exp %shifted : f32
    %sum = softmax.reduce add %exp over %j : f32
    %p = arith.divf %exp, %sum : f32
    %column = arith.index_cast %label : i64 to index
    %p_label = softmax.pick %p at %column over %j : f32
    %log = math.log %p_label : f32
    %loss = arith.subf %zero, %log : f32
    %ignored = arith.cmpi eq, %label, %ignore_index : i64
    %result = arith.select %ignored, %zero, %loss : f32
    softmax.yield %result : f32
  }
  return %y : tensor<?xf32>
}
