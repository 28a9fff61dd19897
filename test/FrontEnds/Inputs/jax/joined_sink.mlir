#map = affine_map<(d0, d1, d2) -> (d0)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
module @jit_joined_sink {
  func.func public @main(%arg0: tensor<5x2x37xf32>, %arg1: tensor<5xf32>) -> tensor<5x2x37xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %0 = tensor.empty() : tensor<5x2x1xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg1 : tensor<5xf32>) outs(%0 : tensor<5x2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x2x1xf32>
    %2 = tensor.empty() : tensor<5x2x38xf32>
    %inserted_slice = tensor.insert_slice %arg0 into %2[0, 0, 0] [5, 2, 37] [1, 1, 1] : tensor<5x2x37xf32> into tensor<5x2x38xf32>
    %inserted_slice_1 = tensor.insert_slice %1 into %inserted_slice[0, 0, 37] [5, 2, 1] [1, 1, 1] : tensor<5x2x1xf32> into tensor<5x2x38xf32>
    %3 = tensor.empty() : tensor<5x2xf32>
    %4 = linalg.fill ins(%cst_0 : f32) outs(%3 : tensor<5x2xf32>) -> tensor<5x2xf32>
    %5 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%inserted_slice_1 : tensor<5x2x38xf32>) outs(%4 : tensor<5x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %19 = arith.maximumf %out, %in : f32
      linalg.yield %19 : f32
    } -> tensor<5x2xf32>
    %6 = tensor.empty() : tensor<5x2x38xf32>
    %7 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%5 : tensor<5x2xf32>) outs(%6 : tensor<5x2x38xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x2x38xf32>
    %8 = tensor.empty() : tensor<5x2x38xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%inserted_slice_1, %7 : tensor<5x2x38xf32>, tensor<5x2x38xf32>) outs(%8 : tensor<5x2x38xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %19 = arith.subf %in, %in_2 : f32
      linalg.yield %19 : f32
    } -> tensor<5x2x38xf32>
    %10 = tensor.empty() : tensor<5x2x38xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9 : tensor<5x2x38xf32>) outs(%10 : tensor<5x2x38xf32>) {
    ^bb0(%in: f32, %out: f32):
      %19 = math.exp %in : f32
      linalg.yield %19 : f32
    } -> tensor<5x2x38xf32>
    %12 = tensor.empty() : tensor<5x2xf32>
    %13 = linalg.fill ins(%cst : f32) outs(%12 : tensor<5x2xf32>) -> tensor<5x2xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%11 : tensor<5x2x38xf32>) outs(%13 : tensor<5x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %19 = arith.addf %out, %in : f32
      linalg.yield %19 : f32
    } -> tensor<5x2xf32>
    %15 = tensor.empty() : tensor<5x2x38xf32>
    %16 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14 : tensor<5x2xf32>) outs(%15 : tensor<5x2x38xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x2x38xf32>
    %17 = tensor.empty() : tensor<5x2x38xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%11, %16 : tensor<5x2x38xf32>, tensor<5x2x38xf32>) outs(%17 : tensor<5x2x38xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %19 = arith.divf %in, %in_2 : f32
      linalg.yield %19 : f32
    } -> tensor<5x2x38xf32>
    %extracted_slice = tensor.extract_slice %18[0, 0, 0] [5, 2, 37] [1, 1, 1] : tensor<5x2x38xf32> to tensor<5x2x37xf32>
    return %extracted_slice : tensor<5x2x37xf32>
  }
}
