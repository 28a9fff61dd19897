#map = affine_map<(d0, d1, d2) -> (d0, d2, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1)>
module @jit_attention_sink {
  func.func public @main(%arg0: tensor<2x7x8xf32>, %arg1: tensor<2x7x8xf32>, %arg2: tensor<2x7x8xf32>, %arg3: tensor<2xf32>) -> tensor<2x7x8xf32> {
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant 3.000000e+00 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x8x7xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg1 : tensor<2x7x8xf32>) outs(%0 : tensor<2x8x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x8x7xf32>
    %2 = tensor.empty() : tensor<2x7x7xf32>
    %3 = linalg.fill ins(%cst_1 : f32) outs(%2 : tensor<2x7x7xf32>) -> tensor<2x7x7xf32>
    %4 = linalg.batch_matmul ins(%arg0, %1 : tensor<2x7x8xf32>, tensor<2x8x7xf32>) outs(%3 : tensor<2x7x7xf32>) -> tensor<2x7x7xf32>
    %5 = tensor.empty() : tensor<2x7x7xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4 : tensor<2x7x7xf32>) outs(%5 : tensor<2x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = arith.divf %in, %cst_0 : f32
      linalg.yield %29 : f32
    } -> tensor<2x7x7xf32>
    %7 = tensor.empty() : tensor<2x7x1xf32>
    %8 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg3 : tensor<2xf32>) outs(%7 : tensor<2x7x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x7x1xf32>
    %9 = tensor.empty() : tensor<2x7x8xf32>
    %inserted_slice = tensor.insert_slice %6 into %9[0, 0, 0] [2, 7, 7] [1, 1, 1] : tensor<2x7x7xf32> into tensor<2x7x8xf32>
    %inserted_slice_2 = tensor.insert_slice %8 into %inserted_slice[0, 0, 7] [2, 7, 1] [1, 1, 1] : tensor<2x7x1xf32> into tensor<2x7x8xf32>
    %10 = tensor.empty() : tensor<2x7xf32>
    %11 = linalg.fill ins(%cst : f32) outs(%10 : tensor<2x7xf32>) -> tensor<2x7xf32>
    %12 = linalg.generic {indexing_maps = [#map1, #map3], iterator_types = ["parallel", "parallel", "reduction"]} ins(%inserted_slice_2 : tensor<2x7x8xf32>) outs(%11 : tensor<2x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = arith.maximumf %out, %in : f32
      linalg.yield %29 : f32
    } -> tensor<2x7xf32>
    %13 = tensor.empty() : tensor<2x7x8xf32>
    %14 = linalg.generic {indexing_maps = [#map3, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%12 : tensor<2x7xf32>) outs(%13 : tensor<2x7x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x7x8xf32>
    %15 = tensor.empty() : tensor<2x7x8xf32>
    %16 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%inserted_slice_2, %14 : tensor<2x7x8xf32>, tensor<2x7x8xf32>) outs(%15 : tensor<2x7x8xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %29 = arith.subf %in, %in_3 : f32
      linalg.yield %29 : f32
    } -> tensor<2x7x8xf32>
    %17 = tensor.empty() : tensor<2x7x8xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16 : tensor<2x7x8xf32>) outs(%17 : tensor<2x7x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = math.exp %in : f32
      linalg.yield %29 : f32
    } -> tensor<2x7x8xf32>
    %19 = tensor.empty() : tensor<2x7xf32>
    %20 = linalg.fill ins(%cst_1 : f32) outs(%19 : tensor<2x7xf32>) -> tensor<2x7xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map3], iterator_types = ["parallel", "parallel", "reduction"]} ins(%18 : tensor<2x7x8xf32>) outs(%20 : tensor<2x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = arith.addf %out, %in : f32
      linalg.yield %29 : f32
    } -> tensor<2x7xf32>
    %22 = tensor.empty() : tensor<2x7x8xf32>
    %23 = linalg.generic {indexing_maps = [#map3, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%21 : tensor<2x7xf32>) outs(%22 : tensor<2x7x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x7x8xf32>
    %24 = tensor.empty() : tensor<2x7x8xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18, %23 : tensor<2x7x8xf32>, tensor<2x7x8xf32>) outs(%24 : tensor<2x7x8xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %29 = arith.divf %in, %in_3 : f32
      linalg.yield %29 : f32
    } -> tensor<2x7x8xf32>
    %extracted_slice = tensor.extract_slice %25[0, 0, 0] [2, 7, 7] [1, 1, 1] : tensor<2x7x8xf32> to tensor<2x7x7xf32>
    %26 = tensor.empty() : tensor<2x7x8xf32>
    %27 = linalg.fill ins(%cst_1 : f32) outs(%26 : tensor<2x7x8xf32>) -> tensor<2x7x8xf32>
    %28 = linalg.batch_matmul ins(%extracted_slice, %arg2 : tensor<2x7x7xf32>, tensor<2x7x8xf32>) outs(%27 : tensor<2x7x8xf32>) -> tensor<2x7x8xf32>
    return %28 : tensor<2x7x8xf32>
  }
}
