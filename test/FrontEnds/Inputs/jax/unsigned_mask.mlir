#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0)>
#map4 = affine_map<() -> ()>
#map5 = affine_map<(d0, d1) -> ()>
module @jit__lambda {
  func.func public @main(%arg0: tensor<5x37xf32>, %arg1: tensor<37xi8> {iree.abi.encoding = tensor<37xui8>}) -> tensor<5x37xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %c127_i8 = arith.constant 127 : i8
    %0 = tensor.empty() : tensor<37xi1>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg1 : tensor<37xi8>) outs(%0 : tensor<37xi1>) {
    ^bb0(%in: i8, %out: i1):
      %30 = arith.cmpi ugt, %in, %c127_i8 : i8
      linalg.yield %30 : i1
    } -> tensor<37xi1>
    %2 = tensor.empty() : tensor<5x37xi1>
    %3 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<37xi1>) outs(%2 : tensor<5x37xi1>) {
    ^bb0(%in: i1, %out: i1):
      linalg.yield %in : i1
    } -> tensor<5x37xi1>
    %4 = tensor.empty() : tensor<5x37xf32>
    %5 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%3, %arg0 : tensor<5x37xi1>, tensor<5x37xf32>) outs(%4 : tensor<5x37xf32>) {
    ^bb0(%in: i1, %in_1: f32, %out: f32):
      %30 = arith.select %in, %in_1, %cst_0 : f32
      linalg.yield %30 : f32
    } -> tensor<5x37xf32>
    %6 = tensor.empty() : tensor<5xf32>
    %7 = linalg.fill ins(%cst_0 : f32) outs(%6 : tensor<5xf32>) -> tensor<5xf32>
    %8 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "reduction"]} ins(%5 : tensor<5x37xf32>) outs(%7 : tensor<5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.maximumf %out, %in : f32
      linalg.yield %30 : f32
    } -> tensor<5xf32>
    %9 = tensor.empty() : tensor<5x37xf32>
    %10 = linalg.generic {indexing_maps = [#map3, #map2], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<5xf32>) outs(%9 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x37xf32>
    %11 = tensor.empty() : tensor<5x37xf32>
    %12 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%5, %10 : tensor<5x37xf32>, tensor<5x37xf32>) outs(%11 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %30 = arith.subf %in, %in_1 : f32
      linalg.yield %30 : f32
    } -> tensor<5x37xf32>
    %13 = tensor.empty() : tensor<5x37xf32>
    %14 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%12 : tensor<5x37xf32>) outs(%13 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = math.exp %in : f32
      linalg.yield %30 : f32
    } -> tensor<5x37xf32>
    %15 = tensor.empty() : tensor<5x37xf32>
    %16 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%3, %14 : tensor<5x37xi1>, tensor<5x37xf32>) outs(%15 : tensor<5x37xf32>) {
    ^bb0(%in: i1, %in_1: f32, %out: f32):
      %30 = arith.select %in, %in_1, %cst : f32
      linalg.yield %30 : f32
    } -> tensor<5x37xf32>
    %17 = tensor.empty() : tensor<5xf32>
    %18 = linalg.fill ins(%cst : f32) outs(%17 : tensor<5xf32>) -> tensor<5xf32>
    %19 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "reduction"]} ins(%16 : tensor<5x37xf32>) outs(%18 : tensor<5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.addf %out, %in : f32
      linalg.yield %30 : f32
    } -> tensor<5xf32>
    %20 = tensor.empty() : tensor<5x37xf32>
    %21 = linalg.generic {indexing_maps = [#map3, #map2], iterator_types = ["parallel", "parallel"]} ins(%19 : tensor<5xf32>) outs(%20 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x37xf32>
    %22 = tensor.empty() : tensor<5x37xf32>
    %23 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%14, %21 : tensor<5x37xf32>, tensor<5x37xf32>) outs(%22 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %30 = arith.divf %in, %in_1 : f32
      linalg.yield %30 : f32
    } -> tensor<5x37xf32>
    %24 = tensor.empty() : tensor<f32>
    %25 = linalg.generic {indexing_maps = [#map4], iterator_types = []} outs(%24 : tensor<f32>) {
    ^bb0(%out: f32):
      linalg.yield %cst : f32
    } -> tensor<f32>
    %26 = tensor.empty() : tensor<5x37xf32>
    %27 = linalg.generic {indexing_maps = [#map5, #map2], iterator_types = ["parallel", "parallel"]} ins(%25 : tensor<f32>) outs(%26 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x37xf32>
    %28 = tensor.empty() : tensor<5x37xf32>
    %29 = linalg.generic {indexing_maps = [#map2, #map2, #map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%3, %23, %27 : tensor<5x37xi1>, tensor<5x37xf32>, tensor<5x37xf32>) outs(%28 : tensor<5x37xf32>) {
    ^bb0(%in: i1, %in_1: f32, %in_2: f32, %out: f32):
      %30 = arith.select %in, %in_1, %in_2 : f32
      linalg.yield %30 : f32
    } -> tensor<5x37xf32>
    return %29 : tensor<5x37xf32>
  }
}
