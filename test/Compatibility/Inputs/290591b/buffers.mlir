module {
  func.func @logsumexp(%arg0: memref<?x?xf32>, %arg1: memref<?xf32>) {
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 0x7F800000 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
    %dim_2 = memref.dim %arg0, %c1 : memref<?x?xf32>
    softmax.kernel (%i < %dim, %j < %dim_2)
        ins(%x = %arg0[%i, %j] : memref<?x?xf32>)
        outs(%arg1[%i] : memref<?xf32>)
        schedule [#softmax.schedule<width = 32, simd = 8, block = 1024, blocked = true, capacity = 1024>] {
      %max, %sum = softmax.online %x weights(%cst) over %j : f32
      %0 = arith.cmpi eq, %dim_2, %c0 : index
      %1 = math.absf %max : f32
      %2 = arith.cmpf oeq, %1, %cst_0 : f32
      %3 = arith.select %2, %cst_1, %max : f32
      %4 = arith.subf %max, %3 : f32
      %5 = math.exp %4 : f32
      %6 = arith.mulf %5, %sum : f32
      %7 = arith.select %0, %cst_1, %6 : f32
      %8 = math.log %7 : f32
      %9 = arith.addf %3, %8 : f32
      softmax.yield %9 : f32
    }
    return
  }
}
