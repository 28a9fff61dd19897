#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, 0)>
#map4 = affine_map<(d0, d1) -> (0, d1)>
module @jit_cross_entropy {
  func.func public @main(%arg0: tensor<5x37xf32>, %arg1: tensor<5xi32>) -> tensor<5xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %0 = tensor.empty() : tensor<5xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<5xf32>) -> tensor<5xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<5x37xf32>) outs(%1 : tensor<5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.maximumf %out, %in : f32
      linalg.yield %35 : f32
    } -> tensor<5xf32>
    %3 = tensor.empty() : tensor<5x37xf32>
    %4 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<5xf32>) outs(%3 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x37xf32>
    %5 = tensor.empty() : tensor<5x37xf32>
    %6 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %4 : tensor<5x37xf32>, tensor<5x37xf32>) outs(%5 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %35 = arith.subf %in, %in_1 : f32
      linalg.yield %35 : f32
    } -> tensor<5x37xf32>
    %7 = tensor.empty() : tensor<5x37xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%6 : tensor<5x37xf32>) outs(%7 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = math.exp %in : f32
      linalg.yield %35 : f32
    } -> tensor<5x37xf32>
    %9 = tensor.empty() : tensor<5xf32>
    %10 = linalg.fill ins(%cst : f32) outs(%9 : tensor<5xf32>) -> tensor<5xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%8 : tensor<5x37xf32>) outs(%10 : tensor<5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.addf %out, %in : f32
      linalg.yield %35 : f32
    } -> tensor<5xf32>
    %12 = tensor.empty() : tensor<5xf32>
    %13 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%11 : tensor<5xf32>) outs(%12 : tensor<5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = math.log %in : f32
      linalg.yield %35 : f32
    } -> tensor<5xf32>
    %expanded = tensor.expand_shape %13 [[0, 1]] output_shape [5, 1] : tensor<5xf32> into tensor<5x1xf32>
    %14 = tensor.empty() : tensor<5x37xf32>
    %15 = linalg.generic {indexing_maps = [#map3, #map], iterator_types = ["parallel", "parallel"]} ins(%expanded : tensor<5x1xf32>) outs(%14 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x37xf32>
    %16 = tensor.empty() : tensor<5x37xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%6, %15 : tensor<5x37xf32>, tensor<5x37xf32>) outs(%16 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %35 = arith.subf %in, %in_1 : f32
      linalg.yield %35 : f32
    } -> tensor<5x37xf32>
    %18 = tensor.empty() : tensor<1x37xi32>
    %19 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel"]} outs(%18 : tensor<1x37xi32>) {
    ^bb0(%out: i32):
      %35 = linalg.index 1 : index
      %36 = arith.index_cast %35 : index to i32
      linalg.yield %36 : i32
    } -> tensor<1x37xi32>
    %20 = tensor.empty() : tensor<5x37xi32>
    %21 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<5xi32>) outs(%20 : tensor<5x37xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<5x37xi32>
    %22 = tensor.empty() : tensor<5x37xi32>
    %23 = linalg.generic {indexing_maps = [#map4, #map], iterator_types = ["parallel", "parallel"]} ins(%19 : tensor<1x37xi32>) outs(%22 : tensor<5x37xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<5x37xi32>
    %24 = tensor.empty() : tensor<5x37xi1>
    %25 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%21, %23 : tensor<5x37xi32>, tensor<5x37xi32>) outs(%24 : tensor<5x37xi1>) {
    ^bb0(%in: i32, %in_1: i32, %out: i1):
      %35 = arith.cmpi eq, %in, %in_1 : i32
      linalg.yield %35 : i1
    } -> tensor<5x37xi1>
    %26 = tensor.empty() : tensor<5x37xf32>
    %27 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%25 : tensor<5x37xi1>) outs(%26 : tensor<5x37xf32>) {
    ^bb0(%in: i1, %out: f32):
      %35 = arith.uitofp %in : i1 to f32
      linalg.yield %35 : f32
    } -> tensor<5x37xf32>
    %28 = tensor.empty() : tensor<5x37xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%17, %27 : tensor<5x37xf32>, tensor<5x37xf32>) outs(%28 : tensor<5x37xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %35 = arith.mulf %in, %in_1 : f32
      linalg.yield %35 : f32
    } -> tensor<5x37xf32>
    %30 = tensor.empty() : tensor<5xf32>
    %31 = linalg.fill ins(%cst : f32) outs(%30 : tensor<5xf32>) -> tensor<5xf32>
    %32 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%29 : tensor<5x37xf32>) outs(%31 : tensor<5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.addf %out, %in : f32
      linalg.yield %35 : f32
    } -> tensor<5xf32>
    %33 = tensor.empty() : tensor<5xf32>
    %34 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%32 : tensor<5xf32>) outs(%33 : tensor<5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.negf %in : f32
      linalg.yield %35 : f32
    } -> tensor<5xf32>
    return %34 : tensor<5xf32>
  }
}
