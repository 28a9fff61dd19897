func.func @rows(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = softmax.softmax %x axis(1) : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// Its name is libm's, its second result's size is an argument, and neither can be made in place.
func.func @tanh(%x: tensor<?x?xf32>, %scale: f32, %bias: tensor<?xf32>, %n: i16)
    -> (tensor<?x?xf32>, tensor<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %Y = tensor.empty(%columns, %rows) : tensor<?x?xf32>
  %y = softmax.kernel (%j < %columns, %i < %rows)
      ins(%a = %x[%i, %j] : tensor<?x?xf32>, %b = %bias[%j] : tensor<?xf32>)
      outs(%Y[%j, %i] : tensor<?x?xf32>) {
    %scaled = arith.mulf %a, %scale : f32
    %sum = arith.addf %scaled, %b : f32
    softmax.yield %sum : f32
  }
  %count = arith.index_cast %n : i16 to index
  %Z = tensor.empty(%count) : tensor<?xi8>
  %z = softmax.kernel (%k < %count) outs(%Z[%k] : tensor<?xi8>) {
    %byte = arith.index_cast %k : index to i8
    softmax.yield %byte : i8
  }
  return %y, %z : tensor<?x?xf32>, tensor<?xi8>
}

func.func @"2 */ #error\0A\"é"(%x: tensor<3xbf16>, %keep: i1) -> tensor<3xbf16> {
  return %x : tensor<3xbf16>
}
