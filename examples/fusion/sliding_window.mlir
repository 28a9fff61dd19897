// Row i sees the `window` columns up to and including i; a window as long as the rows is a causal
// mask. The mask is computed from the indices and never stored.
//
//   ./dev run examples/fusion/sliding_window.mlir --input=50x50xf32=random --input=index=8

!rows = tensor<50x50xf32>

func.func @sliding_window(%x: !rows, %window: index) -> !rows {
  %minus_inf = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : !rows
  %scores = linalg.map ins(%x : !rows) outs(%empty : !rows) (%element: f32, %unused: f32) {
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    // As an unsigned number, the distance to a later column is huge.
    %distance = arith.subi %i, %j : index
    %visible = arith.cmpi ult, %distance, %window : index
    %score = arith.select %visible, %element, %minus_inf : f32
    linalg.yield %score : f32
  }
  %p = softmax.softmax %scores axis(-1) : !rows
  return %p : !rows
}
