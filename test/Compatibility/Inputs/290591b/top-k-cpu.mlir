module {
  func.func @softmax_topk(%arg0: tensor<?x?xf32>) -> (tensor<?x5xf32>, tensor<?x5xi64>) {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %c5 = arith.constant 5 : index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf32>
    %dim_1 = tensor.dim %arg0, %c1 : tensor<?x?xf32>
    %0 = tensor.empty(%dim) : tensor<?x5xf32>
    %1 = tensor.empty(%dim) : tensor<?x5xi64>
    %2 = arith.cmpi sge, %dim_1, %c5 : index
    softmax.require %2, "top_k has k = {0}, but a row has only {1} values"(%c5, %dim_1)
    %3:2 = softmax.kernel (%i < %dim, %j < %dim_1, %k < %c5)
        ins(%x = %arg0[%i, %j] : tensor<?x?xf32>)
        outs(%0[%i, %k] : tensor<?x5xf32>, %1[%i, %k] : tensor<?x5xi64>)
        schedule [#softmax.schedule<width = 32, simd = 8, block = 1024, blocked = true, capacity = 1024, overlap = true>, #softmax.schedule<width = 32, simd = 8, unroll = 2, block = 2048, blocked = true, capacity = 8192, overlap = true>, #softmax.schedule<width = 32, simd = 8, unroll = 2, block = 2048, blocked = true, capacity = 1048576, max_rows = 8, overlap = true>, #softmax.schedule<width = 32, simd = 8, unroll = 2, block = 2048, blocked = true, capacity = 1048576, overlap = true>, #softmax.schedule<width = 32, simd = 8, unroll = 2, block = 2048, blocked = true, max_rows = 8, overlap = true>, #softmax.schedule<width = 32, simd = 8, unroll = 2, block = 2048, blocked = true, overlap = true>, #softmax.schedule<width = 32, simd = 8, unroll = 2, block = 2048, blocked = true>] {
      %largest, %index = softmax.top_k %x over %j into %k : f32
      %max, %sum = softmax.online %x weights(%cst_0) over %j : f32
      %4 = arith.subf %max, %max : f32
      %5 = math.exp %4 : f32
      %6 = arith.mulf %5, %sum : f32
      %7 = arith.cmpi eq, %dim_1, %c0 : index
      %8 = arith.select %7, %cst, %6 : f32
      %9 = arith.subf %largest, %max : f32
      %10 = math.exp %9 : f32
      %11 = arith.divf %10, %8 : f32
      %12 = arith.cmpf uno, %8, %8 : f32
      %13 = arith.select %12, %k, %index : index
      %14 = arith.cmpf uno, %max, %max : f32
      %15 = arith.select %14, %k, %13 : index
      %16 = arith.index_cast %15 : index to i64
      softmax.yield %11, %16 : f32, i64
    }
    return %3#0, %3#1 : tensor<?x5xf32>, tensor<?x5xi64>
  }
}
