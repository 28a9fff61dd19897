#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, 0)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> ()>
#map5 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @main(%arg0: tensor<5x37xf32>) -> tensor<5x37xf32> {
    %c3_i64 = arith.constant 3 : i64
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %0 = tensor.empty() : tensor<5xi64>
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %22 = linalg.index 0 : index
      %23 = arith.index_cast %22 : index to i64
      linalg.yield %23 : i64
    } -> tensor<5xi64>
    %expanded = tensor.expand_shape %1 [[0, 1]] output_shape [5, 1] : tensor<5xi64> into tensor<5x1xi64>
    %2 = tensor.empty() : tensor<37xi64>
    %3 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%2 : tensor<37xi64>) {
    ^bb0(%out: i64):
      %22 = linalg.index 0 : index
      %23 = arith.index_cast %22 : index to i64
      linalg.yield %23 : i64
    } -> tensor<37xi64>
    %4 = tensor.empty() : tensor<5x37xi64>
    %5 = linalg.generic {indexing_maps = [#map1, #map2, #map3], iterator_types = ["parallel", "parallel"]} ins(%expanded, %3 : tensor<5x1xi64>, tensor<37xi64>) outs(%4 : tensor<5x37xi64>) {
    ^bb0(%in: i64, %in_3: i64, %out: i64):
      %22 = arith.subi %in, %in_3 : i64
      linalg.yield %22 : i64
    } -> tensor<5x37xi64>
    %6 = tensor.empty() : tensor<5x37xi1>
    %7 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<5x37xi64>) outs(%6 : tensor<5x37xi1>) {
    ^bb0(%in: i64, %out: i1):
      %22 = arith.cmpi slt, %in, %c0_i64 : i64
      linalg.yield %22 : i1
    } -> tensor<5x37xi1>
    %8 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<5x37xi64>) outs(%6 : tensor<5x37xi1>) {
    ^bb0(%in: i64, %out: i1):
      %22 = arith.cmpi sge, %in, %c3_i64 : i64
      linalg.yield %22 : i1
    } -> tensor<5x37xi1>
    %9 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%7, %8 : tensor<5x37xi1>, tensor<5x37xi1>) outs(%6 : tensor<5x37xi1>) {
    ^bb0(%in: i1, %in_3: i1, %out: i1):
      %22 = arith.ori %in, %in_3 : i1
      linalg.yield %22 : i1
    } -> tensor<5x37xi1>
    %10 = tensor.empty() : tensor<5x37xf32>
    %11 = linalg.generic {indexing_maps = [#map3, #map4, #map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%9, %cst_1, %arg0 : tensor<5x37xi1>, tensor<f32>, tensor<5x37xf32>) outs(%10 : tensor<5x37xf32>) {
    ^bb0(%in: i1, %in_3: f32, %in_4: f32, %out: f32):
      %22 = arith.select %in, %in_3, %in_4 : f32
      linalg.yield %22 : f32
    } -> tensor<5x37xf32>
    %12 = linalg.fill ins(%c0_i64 : i64) outs(%0 : tensor<5xi64>) -> tensor<5xi64>
    %13 = tensor.empty() : tensor<5xf32>
    %14 = linalg.fill ins(%cst : f32) outs(%13 : tensor<5xf32>) -> tensor<5xf32>
    %15:2 = linalg.generic {indexing_maps = [#map3, #map5, #map5], iterator_types = ["parallel", "reduction"]} ins(%11 : tensor<5x37xf32>) outs(%14, %12 : tensor<5xf32>, tensor<5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_3: i64):
      %22 = linalg.index 1 : index
      %23 = arith.index_cast %22 : index to i64
      %24 = arith.maximumf %in, %out : f32
      %25 = arith.cmpf ogt, %in, %out : f32
      %26 = arith.select %25, %23, %out_3 : i64
      linalg.yield %24, %26 : f32, i64
    } -> (tensor<5xf32>, tensor<5xi64>)
    %expanded_2 = tensor.expand_shape %15#0 [[0, 1]] output_shape [5, 1] : tensor<5xf32> into tensor<5x1xf32>
    %16 = linalg.generic {indexing_maps = [#map3, #map1, #map3], iterator_types = ["parallel", "parallel"]} ins(%11, %expanded_2 : tensor<5x37xf32>, tensor<5x1xf32>) outs(%10 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %22 = arith.subf %in, %in_3 : f32
      linalg.yield %22 : f32
    } -> tensor<5x37xf32>
    %17 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%16 : tensor<5x37xf32>) outs(%10 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %out: f32):
      %22 = math.exp %in : f32
      linalg.yield %22 : f32
    } -> tensor<5x37xf32>
    %18 = tensor.empty() : tensor<5x1xf32>
    %19 = linalg.fill ins(%cst_0 : f32) outs(%18 : tensor<5x1xf32>) -> tensor<5x1xf32>
    %20 = linalg.generic {indexing_maps = [#map3, #map1], iterator_types = ["parallel", "reduction"]} ins(%17 : tensor<5x37xf32>) outs(%19 : tensor<5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %22 = arith.addf %in, %out : f32
      linalg.yield %22 : f32
    } -> tensor<5x1xf32>
    %21 = linalg.generic {indexing_maps = [#map3, #map1, #map3], iterator_types = ["parallel", "parallel"]} ins(%17, %20 : tensor<5x37xf32>, tensor<5x1xf32>) outs(%10 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %22 = arith.divf %in, %in_3 : f32
      linalg.yield %22 : f32
    } -> tensor<5x37xf32>
    return %21 : tensor<5x37xf32>
  }
}
