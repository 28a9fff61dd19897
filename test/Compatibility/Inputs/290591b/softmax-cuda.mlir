module {
  func.func @softmax(%arg0: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
    %cst = arith.constant 1.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?xf32>
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?x?xf32>
    %dim_1 = tensor.dim %arg0, %c2 : tensor<?x?x?xf32>
    %0 = tensor.empty(%dim, %dim_0, %dim_1) : tensor<?x?x?xf32>
    %1 = softmax.kernel (%i < %dim, %j < %dim_0, %k < %dim_1)
        ins(%x = %arg0[%i, %j, %k] : tensor<?x?x?xf32>)
        outs(%0[%i, %j, %k] : tensor<?x?x?xf32>)
        schedule [#softmax.schedule<merged = 1, width = 4, workers = 8, rows = 16, block = 8, blocked = true, residency = registers, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 32, rows = 4, block = 8, blocked = true, residency = registers, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 32, rows = 4, blocked = true, residency = registers, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 64, rows = 2, block = 64, blocked = true, residency = registers, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 256, block = 64, blocked = true, residency = registers, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 256, cluster = 8, blocked = true, residency = registers, max_rows = 8, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 256, cluster = 4, block = 64, blocked = true, residency = registers, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 256, cluster = 16, block = 64, blocked = true, residency = registers, max_rows = 8, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 256, cluster = 16, block = 64, blocked = true, residency = registers, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 256, cluster = 16, block = 16, blocked = true, max_rows = 8, alignment = peeled>, #softmax.schedule<merged = 1, width = 4, workers = 256, block = 16, blocked = true, alignment = peeled>, #softmax.schedule<width = 4, workers = 128, block = 16, blocked = true>] {
      %max, %sum = softmax.online %x weights(%cst) over %k : f32
      %2 = arith.subf %max, %max : f32
      %3 = math.exp %2 : f32
      %4 = arith.mulf %3, %sum : f32
      %5 = arith.subf %x, %max : f32
      %6 = math.exp %5 : f32
      %7 = arith.divf %6, %4 : f32
      softmax.yield %7 : f32
    }
    return %1 : tensor<?x?x?xf32>
  }
}
