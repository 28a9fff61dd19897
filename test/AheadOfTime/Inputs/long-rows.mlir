// Rows that one chip would hold in its largest cluster, or in all of its shared memory.

func.func @any(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = softmax.softmax %x axis(1) : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// With two inputs, registers hold half as much of a row.
func.func @pair(%x: tensor<?x30000xf32>, %bias: tensor<?x30000xf32>) -> tensor<?x30000xf32> {
  %sum = arith.addf %x, %bias : tensor<?x30000xf32>
  %y = softmax.softmax %sum axis(1) : tensor<?x30000xf32>
  return %y : tensor<?x30000xf32>
}
