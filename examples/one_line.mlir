// Softmax as one op, on static sizes. docs/walkthrough.md follows it down to PTX.
//
//   ./dev run examples/one_line.mlir --check

func.func @softmax(%x: tensor<1024x4096xbf16>) -> tensor<1024x4096xbf16> {
  %y = softmax.softmax %x axis(-1) : tensor<1024x4096xbf16>
  return %y : tensor<1024x4096xbf16>
}
