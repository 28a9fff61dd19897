// Softmax of padded rows, each with a length of its own.
//
//   ./dev run examples/fusion/lengths.mlir --input=4x50xf32=random --input=4xindex=1,17,32,50

!rows = tensor<4x50xf32>

func.func @lengths(%x: !rows, %lengths: tensor<4xindex>) -> !rows {
  %minus_inf = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : !rows
  %scores = linalg.map ins(%x : !rows) outs(%empty : !rows) (%element: f32, %unused: f32) {
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %length = tensor.extract %lengths[%i] : tensor<4xindex>
    %visible = arith.cmpi slt, %j, %length : index
    %score = arith.select %visible, %element, %minus_inf : f32
    linalg.yield %score : f32
  }
  %p = softmax.softmax %scores axis(-1) : !rows
  return %p : !rows
}
