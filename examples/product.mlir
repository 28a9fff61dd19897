// Q K^T alone. It gets the same register tiles as the two products in attention.
//
//   ./dev run examples/product.mlir --input=20x16xf32=random --input=30x16xf32=random

func.func @product(%Q: tensor<?x?xf32>, %K: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %queries = tensor.dim %Q, %c0 : tensor<?x?xf32>
  %keys = tensor.dim %K, %c0 : tensor<?x?xf32>
  %depth = tensor.dim %Q, %c1 : tensor<?x?xf32>
  %S = tensor.empty(%queries, %keys) : tensor<?x?xf32>
  %s = softmax.kernel (%i < %queries, %j < %keys, %d < %depth)
      ins(%q = %Q[%i, %d] : tensor<?x?xf32>, %k = %K[%j, %d] : tensor<?x?xf32>)
      outs(%S[%i, %j] : tensor<?x?xf32>) {
    %qk = arith.mulf %q, %k : f32
    %dot = softmax.reduce add %qk over %d : f32
    softmax.yield %dot : f32
  }
  return %s : tensor<?x?xf32>
}
