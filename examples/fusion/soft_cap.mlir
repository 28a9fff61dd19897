// Softmax of cap * tanh(x / cap), from bf16 logits to f32 probabilities.
//
//   ./dev run examples/fusion/soft_cap.mlir --input=4x50xbf16=random --input=f32=2

!rows = tensor<4x50xf32>

func.func @soft_cap(%logits: tensor<4x50xbf16>, %cap: f32) -> !rows {
  %x = arith.extf %logits : tensor<4x50xbf16> to !rows
  %caps = tensor.splat %cap : !rows
  %ratio = arith.divf %x, %caps : !rows
  %squashed = math.tanh %ratio : !rows
  %scores = arith.mulf %squashed, %caps : !rows
  %p = softmax.softmax %scores axis(-1) : !rows
  return %p : !rows
}
