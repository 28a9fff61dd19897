#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, 0)>
#map4 = affine_map<(d0, d1) -> (d1)>
#map5 = affine_map<(d0, d1) -> (d0, d1)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map7 = affine_map<(d0, d1, d2, d3) -> ()>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<2x2x5x8xf16>, %arg1: tensor<2x2x7x8xf16>, %arg2: tensor<2x2x7x4xf16>) -> tensor<2x2x5x4xf16> {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense<0xFC00> : tensor<f16>
    %cst_2 = arith.constant 2.8284271247461903 : f64
    %0 = tensor.empty() : tensor<2x2x8x7xf16>
    %transposed = linalg.transpose ins(%arg1 : tensor<2x2x7x8xf16>) outs(%0 : tensor<2x2x8x7xf16>) permutation = [0, 1, 3, 2] 
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2], [3]] : tensor<2x2x5x8xf16> into tensor<4x5x8xf16>
    %collapsed_3 = tensor.collapse_shape %transposed [[0, 1], [2], [3]] : tensor<2x2x8x7xf16> into tensor<4x8x7xf16>
    %1 = tensor.empty() : tensor<4x5x7xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<4x5x7xf32>) -> tensor<4x5x7xf32>
    %3 = linalg.batch_matmul ins(%collapsed, %collapsed_3 : tensor<4x5x8xf16>, tensor<4x8x7xf16>) outs(%2 : tensor<4x5x7xf32>) -> tensor<4x5x7xf32>
    %4 = tensor.empty() : tensor<4x5x7xf16>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3 : tensor<4x5x7xf32>) outs(%4 : tensor<4x5x7xf16>) {
    ^bb0(%in: f32, %out: f16):
      %36 = arith.truncf %in : f32 to f16
      linalg.yield %36 : f16
    } -> tensor<4x5x7xf16>
    %expanded = tensor.expand_shape %5 [[0, 1], [2], [3]] output_shape [2, 2, 5, 7] : tensor<4x5x7xf16> into tensor<2x2x5x7xf16>
    %6 = tensor.empty() : tensor<2x2x5x7xf16>
    %7 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x2x5x7xf16>) outs(%6 : tensor<2x2x5x7xf16>) {
    ^bb0(%in: f16, %out: f16):
      %36 = arith.truncf %cst_2 : f64 to f16
      %37 = arith.divf %in, %36 : f16
      linalg.yield %37 : f16
    } -> tensor<2x2x5x7xf16>
    %8 = tensor.empty() : tensor<5xi64>
    %9 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%8 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %36 = linalg.index 0 : index
      %37 = arith.index_cast %36 : index to i64
      linalg.yield %37 : i64
    } -> tensor<5xi64>
    %expanded_4 = tensor.expand_shape %9 [[0, 1]] output_shape [5, 1] : tensor<5xi64> into tensor<5x1xi64>
    %10 = tensor.empty() : tensor<7xi64>
    %11 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%10 : tensor<7xi64>) {
    ^bb0(%out: i64):
      %36 = linalg.index 0 : index
      %37 = arith.index_cast %36 : index to i64
      linalg.yield %37 : i64
    } -> tensor<7xi64>
    %12 = tensor.empty() : tensor<5x7xi64>
    %13 = linalg.generic {indexing_maps = [#map3, #map4, #map5], iterator_types = ["parallel", "parallel"]} ins(%expanded_4, %11 : tensor<5x1xi64>, tensor<7xi64>) outs(%12 : tensor<5x7xi64>) {
    ^bb0(%in: i64, %in_9: i64, %out: i64):
      %36 = arith.subi %in, %in_9 : i64
      linalg.yield %36 : i64
    } -> tensor<5x7xi64>
    %14 = tensor.empty() : tensor<5x7xi1>
    %15 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%13 : tensor<5x7xi64>) outs(%14 : tensor<5x7xi1>) {
    ^bb0(%in: i64, %out: i1):
      %36 = arith.cmpi slt, %in, %c0_i64 : i64
      linalg.yield %36 : i1
    } -> tensor<5x7xi1>
    %16 = linalg.generic {indexing_maps = [#map6, #map7, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15, %cst_1, %7 : tensor<5x7xi1>, tensor<f16>, tensor<2x2x5x7xf16>) outs(%6 : tensor<2x2x5x7xf16>) {
    ^bb0(%in: i1, %in_9: f16, %in_10: f16, %out: f16):
      %36 = arith.select %in, %in_9, %in_10 : f16
      linalg.yield %36 : f16
    } -> tensor<2x2x5x7xf16>
    %17 = tensor.empty() : tensor<2x2x5x7xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%16 : tensor<2x2x5x7xf16>) outs(%17 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: f16, %out: f32):
      %36 = arith.extf %in : f16 to f32
      linalg.yield %36 : f32
    } -> tensor<2x2x5x7xf32>
    %19 = tensor.empty() : tensor<2x2x5xi64>
    %20 = linalg.fill ins(%c0_i64 : i64) outs(%19 : tensor<2x2x5xi64>) -> tensor<2x2x5xi64>
    %21 = tensor.empty() : tensor<2x2x5xf32>
    %22 = linalg.fill ins(%cst_0 : f32) outs(%21 : tensor<2x2x5xf32>) -> tensor<2x2x5xf32>
    %23:2 = linalg.generic {indexing_maps = [#map1, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%18 : tensor<2x2x5x7xf32>) outs(%22, %20 : tensor<2x2x5xf32>, tensor<2x2x5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_9: i64):
      %36 = linalg.index 3 : index
      %37 = arith.index_cast %36 : index to i64
      %38 = arith.maximumf %in, %out : f32
      %39 = arith.cmpf ogt, %in, %out : f32
      %40 = arith.select %39, %37, %out_9 : i64
      linalg.yield %38, %40 : f32, i64
    } -> (tensor<2x2x5xf32>, tensor<2x2x5xi64>)
    %expanded_5 = tensor.expand_shape %23#0 [[0], [1], [2, 3]] output_shape [2, 2, 5, 1] : tensor<2x2x5xf32> into tensor<2x2x5x1xf32>
    %24 = linalg.generic {indexing_maps = [#map1, #map9, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18, %expanded_5 : tensor<2x2x5x7xf32>, tensor<2x2x5x1xf32>) outs(%17 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %36 = arith.subf %in, %in_9 : f32
      linalg.yield %36 : f32
    } -> tensor<2x2x5x7xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%24 : tensor<2x2x5x7xf32>) outs(%17 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %36 = math.exp %in : f32
      linalg.yield %36 : f32
    } -> tensor<2x2x5x7xf32>
    %26 = tensor.empty() : tensor<2x2x5x1xf32>
    %27 = linalg.fill ins(%cst : f32) outs(%26 : tensor<2x2x5x1xf32>) -> tensor<2x2x5x1xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map9], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%25 : tensor<2x2x5x7xf32>) outs(%27 : tensor<2x2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %36 = arith.addf %in, %out : f32
      linalg.yield %36 : f32
    } -> tensor<2x2x5x1xf32>
    %29 = linalg.generic {indexing_maps = [#map1, #map9, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%25, %28 : tensor<2x2x5x7xf32>, tensor<2x2x5x1xf32>) outs(%17 : tensor<2x2x5x7xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %36 = arith.divf %in, %in_9 : f32
      linalg.yield %36 : f32
    } -> tensor<2x2x5x7xf32>
    %30 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%29 : tensor<2x2x5x7xf32>) outs(%6 : tensor<2x2x5x7xf16>) {
    ^bb0(%in: f32, %out: f16):
      %36 = arith.truncf %in : f32 to f16
      linalg.yield %36 : f16
    } -> tensor<2x2x5x7xf16>
    %collapsed_6 = tensor.collapse_shape %30 [[0, 1], [2], [3]] : tensor<2x2x5x7xf16> into tensor<4x5x7xf16>
    %collapsed_7 = tensor.collapse_shape %arg2 [[0, 1], [2], [3]] : tensor<2x2x7x4xf16> into tensor<4x7x4xf16>
    %31 = tensor.empty() : tensor<4x5x4xf32>
    %32 = linalg.fill ins(%cst : f32) outs(%31 : tensor<4x5x4xf32>) -> tensor<4x5x4xf32>
    %33 = linalg.batch_matmul ins(%collapsed_6, %collapsed_7 : tensor<4x5x7xf16>, tensor<4x7x4xf16>) outs(%32 : tensor<4x5x4xf32>) -> tensor<4x5x4xf32>
    %34 = tensor.empty() : tensor<4x5x4xf16>
    %35 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%33 : tensor<4x5x4xf32>) outs(%34 : tensor<4x5x4xf16>) {
    ^bb0(%in: f32, %out: f16):
      %36 = arith.truncf %in : f32 to f16
      linalg.yield %36 : f16
    } -> tensor<4x5x4xf16>
    %expanded_8 = tensor.expand_shape %35 [[0, 1], [2], [3]] output_shape [2, 2, 5, 4] : tensor<4x5x4xf16> into tensor<2x2x5x4xf16>
    return %expanded_8 : tensor<2x2x5x4xf16>
  }
}
