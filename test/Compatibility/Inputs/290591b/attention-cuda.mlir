module {
  func.func @attention(%arg0: tensor<?x?x?xf32>, %arg1: tensor<?x?x?xf32>, %arg2: tensor<?x?x?xf32>, %arg3: f32) -> tensor<?x?x?xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %c-1 = arith.constant -1 : index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?xf32>
    %dim_1 = tensor.dim %arg0, %c1 : tensor<?x?x?xf32>
    %dim_2 = tensor.dim %arg0, %c2 : tensor<?x?x?xf32>
    %dim_3 = tensor.dim %arg1, %c0 : tensor<?x?x?xf32>
    %dim_4 = tensor.dim %arg1, %c1 : tensor<?x?x?xf32>
    %dim_5 = tensor.dim %arg2, %c2 : tensor<?x?x?xf32>
    %0 = arith.maxui %dim_3, %c1 : index
    %1 = arith.divui %dim, %0 : index
    %2 = tensor.empty(%dim, %dim_1, %dim_5) : tensor<?x?x?xf32>
    %3 = arith.cmpi sgt, %1, %c0 : index
    softmax.require %3, "an index is divided by {0}, but a divisor must be positive"(%1, %1)
    softmax.require %3, "an index is divided by {0}, but a divisor must be positive"(%1, %1)
    %4 = arith.maxsi %1, %c1 : index
    %5 = arith.addi %4, %c-1 : index
    %6 = arith.addi %dim, %5 : index
    %7 = arith.divui %6, %4 : index
    %8 = arith.cmpi eq, %dim_3, %7 : index
    softmax.require %8, "sizes disagree: dimension 0 of argument 2 is {0}, but dimension 0 of argument 1, over its divisor, is {1}"(%dim_3, %7)
    %dim_6 = tensor.dim %arg1, %c2 : tensor<?x?x?xf32>
    %9 = arith.cmpi eq, %dim_6, %dim_2 : index
    softmax.require %9, "sizes disagree: dimension 2 of argument 2 is {0}, but dimension 2 of argument 1 is {1}"(%dim_6, %dim_2)
    %dim_7 = tensor.dim %arg2, %c0 : tensor<?x?x?xf32>
    %10 = arith.cmpi eq, %dim_7, %7 : index
    softmax.require %10, "sizes disagree: dimension 0 of argument 3 is {0}, but dimension 0 of argument 1, over its divisor, is {1}"(%dim_7, %7)
    %dim_8 = tensor.dim %arg2, %c1 : tensor<?x?x?xf32>
    %11 = arith.cmpi eq, %dim_8, %dim_4 : index
    softmax.require %11, "sizes disagree: dimension 1 of argument 3 is {0}, but dimension 1 of argument 2 is {1}"(%dim_8, %dim_4)
    %12 = softmax.kernel (%i < %dim, %j < %dim_1, %k < %dim_4, %l < %dim_2, %m < %dim_5)
        ins(%x = %arg0[%i, %j, %l] : tensor<?x?x?xf32>, %y = %arg1[%i floordiv %1, %k, %l] : tensor<?x?x?xf32>, %z = %arg2[%i floordiv %1, %k, %m] : tensor<?x?x?xf32>)
        outs(%2[%i, %j, %m] : tensor<?x?x?xf32>)
        schedule [#softmax.schedule<across = 4, width = 8, workers = 4, rows = 32, splits = 16, block = 4, blocked = true, max_rows = 8192, depth = 8>, #softmax.schedule<across = 4, width = 8, workers = 4, rows = 32, block = 4, blocked = true, depth = 8>, #softmax.schedule<width = 4, workers = 256, block = 4, blocked = true>] {
      %13 = arith.mulf %x, %y : f32
      %sum = softmax.reduce add %13 over %l : f32
      %14 = arith.mulf %sum, %arg3 : f32
      %15 = arith.cmpi eq, %dim_4, %c0 : index
      %max, %sum_9, %sum_10 = softmax.online %14 weights(%cst_0, %z) over %k : f32
      %16 = arith.subf %max, %max : f32
      %17 = math.exp %16 : f32
      %18 = arith.mulf %17, %sum_9 : f32
      %19 = arith.mulf %17, %sum_10 : f32
      %20 = arith.divf %19, %18 : f32
      %21 = arith.select %15, %cst, %20 : f32
      softmax.yield %21 : f32
    }
    return %12 : tensor<?x?x?xf32>
  }
}
