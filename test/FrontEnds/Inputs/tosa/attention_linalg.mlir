#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, 0)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d0, 0)>
#map5 = affine_map<(d0, d1) -> (0, d1)>
#map6 = affine_map<(d0, d1) -> (0, 0)>
#map7 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, d3)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<2x2x5x8xf32>, %arg1: tensor<2x2x7x8xf32>, %arg2: tensor<2x2x7x4xf32>) -> tensor<2x2x5x4xf32> {
    %0 = tosa.const_shape  {values = dense<[4, 5, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %1 = tosa.const_shape  {values = dense<[4, 8, 7]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %cst = arith.constant dense<0.000000e+00> : tensor<1xf32>
    %2 = tosa.const_shape  {values = dense<[2, 2, 5, 7]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %cst_0 = arith.constant dense<0> : tensor<1xi8>
    %cst_1 = arith.constant dense<[0, 1, 2, 3, 4, 5, 6]> : tensor<7xi64>
    %3 = tosa.const_shape  {values = dense<[1, 7]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %4 = tosa.const_shape  {values = dense<[1, 1, 5, 7]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %5 = tosa.const_shape  {values = dense<[4, 5, 7]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %6 = tosa.const_shape  {values = dense<[4, 7, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %7 = tosa.const_shape  {values = dense<[2, 2, 5, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %cst_2 = arith.constant dense<0.353553385> : tensor<1x1x1x1xf32>
    %cst_3 = arith.constant dense<[[0], [1], [2], [3], [4]]> : tensor<5x1xi64>
    %cst_4 = arith.constant dense<0> : tensor<1x1xi64>
    %cst_5 = arith.constant dense<0xFF800000> : tensor<1x1x1x1xf32>
    %8 = tensor.empty() : tensor<2x2x8x7xf32>
    %transposed = linalg.transpose ins(%arg1 : tensor<2x2x7x8xf32>) outs(%8 : tensor<2x2x8x7xf32>) permutation = [0, 1, 3, 2] 
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2], [3]] : tensor<2x2x5x8xf32> into tensor<4x5x8xf32>
    %collapsed_6 = tensor.collapse_shape %transposed [[0, 1], [2], [3]] : tensor<2x2x8x7xf32> into tensor<4x8x7xf32>
    %cst_7 = arith.constant 0.000000e+00 : f32
    %9 = tensor.empty() : tensor<4x5x7xf32>
    %10 = linalg.fill ins(%cst_7 : f32) outs(%9 : tensor<4x5x7xf32>) -> tensor<4x5x7xf32>
    %11 = linalg.batch_matmul ins(%collapsed, %collapsed_6 : tensor<4x5x8xf32>, tensor<4x8x7xf32>) outs(%10 : tensor<4x5x7xf32>) -> tensor<4x5x7xf32>
    %expanded = tensor.expand_shape %11 [[0, 1], [2], [3]] output_shape [2, 2, 5, 7] : tensor<4x5x7xf32> into tensor<2x2x5x7xf32>
    %12 = tensor.empty() : tensor<2x2x5x7xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %cst_2 : tensor<2x2x5x7xf32>, tensor<1x1x1x1xf32>) outs(%12 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: f32, %in_19: f32, %out: f32):
      %41 = arith.mulf %in, %in_19 : f32
      linalg.yield %41 : f32
    } -> tensor<2x2x5x7xf32>
    %14 = tensor.empty() : tensor<7xi32>
    %15 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%cst_1 : tensor<7xi64>) outs(%14 : tensor<7xi32>) {
    ^bb0(%in: i64, %out: i32):
      %41 = arith.trunci %in : i64 to i32
      linalg.yield %41 : i32
    } -> tensor<7xi32>
    %expanded_8 = tensor.expand_shape %15 [[0, 1]] output_shape [1, 7] : tensor<7xi32> into tensor<1x7xi32>
    %16 = tensor.empty() : tensor<5x1xi32>
    %17 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%cst_3 : tensor<5x1xi64>) outs(%16 : tensor<5x1xi32>) {
    ^bb0(%in: i64, %out: i32):
      %41 = arith.trunci %in : i64 to i32
      linalg.yield %41 : i32
    } -> tensor<5x1xi32>
    %18 = tensor.empty() : tensor<5x7xi32>
    %19 = linalg.generic {indexing_maps = [#map4, #map5, #map3], iterator_types = ["parallel", "parallel"]} ins(%17, %expanded_8 : tensor<5x1xi32>, tensor<1x7xi32>) outs(%18 : tensor<5x7xi32>) {
    ^bb0(%in: i32, %in_19: i32, %out: i32):
      %41 = arith.subi %in, %in_19 : i32
      linalg.yield %41 : i32
    } -> tensor<5x7xi32>
    %20 = tensor.empty() : tensor<5x7xi64>
    %21 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%19 : tensor<5x7xi32>) outs(%20 : tensor<5x7xi64>) {
    ^bb0(%in: i32, %out: i64):
      %41 = arith.extsi %in : i32 to i64
      linalg.yield %41 : i64
    } -> tensor<5x7xi64>
    %22 = tensor.empty() : tensor<5x7xi1>
    %23 = linalg.generic {indexing_maps = [#map6, #map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%cst_4, %21 : tensor<1x1xi64>, tensor<5x7xi64>) outs(%22 : tensor<5x7xi1>) {
    ^bb0(%in: i64, %in_19: i64, %out: i1):
      %41 = arith.cmpi sgt, %in, %in_19 : i64
      linalg.yield %41 : i1
    } -> tensor<5x7xi1>
    %expanded_9 = tensor.expand_shape %23 [[0, 1, 2], [3]] output_shape [1, 1, 5, 7] : tensor<5x7xi1> into tensor<1x1x5x7xi1>
    %24 = tensor.empty() : tensor<2x2x5x7xf32>
    %25 = linalg.generic {indexing_maps = [#map7, #map1, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_9, %cst_5, %13 : tensor<1x1x5x7xi1>, tensor<1x1x1x1xf32>, tensor<2x2x5x7xf32>) outs(%24 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: i1, %in_19: f32, %in_20: f32, %out: f32):
      %41 = arith.select %in, %in_19, %in_20 : f32
      linalg.yield %41 : f32
    } -> tensor<2x2x5x7xf32>
    %26 = tensor.empty() : tensor<2x2x5xf32>
    %cst_10 = arith.constant -3.40282347E+38 : f32
    %27 = linalg.fill ins(%cst_10 : f32) outs(%26 : tensor<2x2x5xf32>) -> tensor<2x2x5xf32>
    %reduced = linalg.reduce ins(%25 : tensor<2x2x5x7xf32>) outs(%27 : tensor<2x2x5xf32>) dimensions = [3] 
      (%in: f32, %init: f32) {
        %41 = arith.maximumf %in, %init : f32
        linalg.yield %41 : f32
      }
    %expanded_11 = tensor.expand_shape %reduced [[0], [1], [2, 3]] output_shape [2, 2, 5, 1] : tensor<2x2x5xf32> into tensor<2x2x5x1xf32>
    %28 = tensor.empty() : tensor<2x2x5x7xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map8, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%25, %expanded_11 : tensor<2x2x5x7xf32>, tensor<2x2x5x1xf32>) outs(%28 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: f32, %in_19: f32, %out: f32):
      %41 = arith.subf %in, %in_19 : f32
      linalg.yield %41 : f32
    } -> tensor<2x2x5x7xf32>
    %30 = tensor.empty() : tensor<2x2x5x7xf32>
    %31 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%29 : tensor<2x2x5x7xf32>) outs(%30 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = math.exp %in : f32
      linalg.yield %41 : f32
    } -> tensor<2x2x5x7xf32>
    %32 = tensor.empty() : tensor<2x2x5xf32>
    %cst_12 = arith.constant 0.000000e+00 : f32
    %33 = linalg.fill ins(%cst_12 : f32) outs(%32 : tensor<2x2x5xf32>) -> tensor<2x2x5xf32>
    %reduced_13 = linalg.reduce ins(%31 : tensor<2x2x5x7xf32>) outs(%33 : tensor<2x2x5xf32>) dimensions = [3] 
      (%in: f32, %init: f32) {
        %41 = arith.addf %in, %init : f32
        linalg.yield %41 : f32
      }
    %expanded_14 = tensor.expand_shape %reduced_13 [[0], [1], [2, 3]] output_shape [2, 2, 5, 1] : tensor<2x2x5xf32> into tensor<2x2x5x1xf32>
    %34 = tensor.empty() : tensor<2x2x5x1xf32>
    %35 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_14 : tensor<2x2x5x1xf32>) outs(%34 : tensor<2x2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %cst_19 = arith.constant 1.000000e+00 : f32
      %41 = arith.divf %cst_19, %in : f32
      linalg.yield %41 : f32
    } -> tensor<2x2x5x1xf32>
    %36 = tensor.empty() : tensor<2x2x5x7xf32>
    %37 = linalg.generic {indexing_maps = [#map, #map8, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%31, %35 : tensor<2x2x5x7xf32>, tensor<2x2x5x1xf32>) outs(%36 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: f32, %in_19: f32, %out: f32):
      %41 = arith.mulf %in, %in_19 : f32
      linalg.yield %41 : f32
    } -> tensor<2x2x5x7xf32>
    %collapsed_15 = tensor.collapse_shape %37 [[0, 1], [2], [3]] : tensor<2x2x5x7xf32> into tensor<4x5x7xf32>
    %collapsed_16 = tensor.collapse_shape %arg2 [[0, 1], [2], [3]] : tensor<2x2x7x4xf32> into tensor<4x7x4xf32>
    %cst_17 = arith.constant 0.000000e+00 : f32
    %38 = tensor.empty() : tensor<4x5x4xf32>
    %39 = linalg.fill ins(%cst_17 : f32) outs(%38 : tensor<4x5x4xf32>) -> tensor<4x5x4xf32>
    %40 = linalg.batch_matmul ins(%collapsed_15, %collapsed_16 : tensor<4x5x7xf32>, tensor<4x7x4xf32>) outs(%39 : tensor<4x5x4xf32>) -> tensor<4x5x4xf32>
    %expanded_18 = tensor.expand_shape %40 [[0, 1], [2], [3]] output_shape [2, 2, 5, 4] : tensor<4x5x4xf32> into tensor<2x2x5x4xf32>
    return %expanded_18 : tensor<2x2x5x4xf32>
  }
}
