#map = affine_map<(d0, d1, d2) -> (d0, d2, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1) -> (d1)>
#map6 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map7 = affine_map<(d0, d1, d2) -> (d0, d1)>
module @jit_attention {
  func.func public @main(%arg0: tensor<2x5x8xf32>, %arg1: tensor<2x7x8xf32>, %arg2: tensor<2x7x4xf32>) -> tensor<2x5x4xf32> {
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant 2.82842708 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x8x7xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg1 : tensor<2x7x8xf32>) outs(%0 : tensor<2x8x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x8x7xf32>
    %2 = tensor.empty() : tensor<2x5x7xf32>
    %3 = linalg.fill ins(%cst_1 : f32) outs(%2 : tensor<2x5x7xf32>) -> tensor<2x5x7xf32>
    %4 = linalg.batch_matmul ins(%arg0, %1 : tensor<2x5x8xf32>, tensor<2x8x7xf32>) outs(%3 : tensor<2x5x7xf32>) -> tensor<2x5x7xf32>
    %5 = tensor.empty() : tensor<2x5x7xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4 : tensor<2x5x7xf32>) outs(%5 : tensor<2x5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %40 = arith.divf %in, %cst_0 : f32
      linalg.yield %40 : f32
    } -> tensor<2x5x7xf32>
    %7 = tensor.empty() : tensor<5xi32>
    %8 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%7 : tensor<5xi32>) {
    ^bb0(%out: i32):
      %40 = linalg.index 0 : index
      %41 = arith.index_cast %40 : index to i32
      linalg.yield %41 : i32
    } -> tensor<5xi32>
    %9 = tensor.empty() : tensor<7xi32>
    %10 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%9 : tensor<7xi32>) {
    ^bb0(%out: i32):
      %40 = linalg.index 0 : index
      %41 = arith.index_cast %40 : index to i32
      linalg.yield %41 : i32
    } -> tensor<7xi32>
    %11 = tensor.empty() : tensor<5x7xi32>
    %12 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<5xi32>) outs(%11 : tensor<5x7xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<5x7xi32>
    %13 = tensor.empty() : tensor<5x7xi32>
    %14 = linalg.generic {indexing_maps = [#map5, #map4], iterator_types = ["parallel", "parallel"]} ins(%10 : tensor<7xi32>) outs(%13 : tensor<5x7xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<5x7xi32>
    %15 = tensor.empty() : tensor<5x7xi1>
    %16 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%12, %14 : tensor<5x7xi32>, tensor<5x7xi32>) outs(%15 : tensor<5x7xi1>) {
    ^bb0(%in: i32, %in_2: i32, %out: i1):
      %40 = arith.cmpi sge, %in, %in_2 : i32
      linalg.yield %40 : i1
    } -> tensor<5x7xi1>
    %17 = tensor.empty() : tensor<2x5x7xi1>
    %18 = linalg.generic {indexing_maps = [#map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16 : tensor<5x7xi1>) outs(%17 : tensor<2x5x7xi1>) {
    ^bb0(%in: i1, %out: i1):
      linalg.yield %in : i1
    } -> tensor<2x5x7xi1>
    %19 = tensor.empty() : tensor<2x5x7xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18, %6 : tensor<2x5x7xi1>, tensor<2x5x7xf32>) outs(%19 : tensor<2x5x7xf32>) {
    ^bb0(%in: i1, %in_2: f32, %out: f32):
      %40 = arith.select %in, %in_2, %cst : f32
      linalg.yield %40 : f32
    } -> tensor<2x5x7xf32>
    %21 = tensor.empty() : tensor<2x5xf32>
    %22 = linalg.fill ins(%cst : f32) outs(%21 : tensor<2x5xf32>) -> tensor<2x5xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map7], iterator_types = ["parallel", "parallel", "reduction"]} ins(%20 : tensor<2x5x7xf32>) outs(%22 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %40 = arith.maximumf %out, %in : f32
      linalg.yield %40 : f32
    } -> tensor<2x5xf32>
    %24 = tensor.empty() : tensor<2x5x7xf32>
    %25 = linalg.generic {indexing_maps = [#map7, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%23 : tensor<2x5xf32>) outs(%24 : tensor<2x5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x5x7xf32>
    %26 = tensor.empty() : tensor<2x5x7xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20, %25 : tensor<2x5x7xf32>, tensor<2x5x7xf32>) outs(%26 : tensor<2x5x7xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %40 = arith.subf %in, %in_2 : f32
      linalg.yield %40 : f32
    } -> tensor<2x5x7xf32>
    %28 = tensor.empty() : tensor<2x5x7xf32>
    %29 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%27 : tensor<2x5x7xf32>) outs(%28 : tensor<2x5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %40 = math.exp %in : f32
      linalg.yield %40 : f32
    } -> tensor<2x5x7xf32>
    %30 = tensor.empty() : tensor<2x5xf32>
    %31 = linalg.fill ins(%cst_1 : f32) outs(%30 : tensor<2x5xf32>) -> tensor<2x5xf32>
    %32 = linalg.generic {indexing_maps = [#map1, #map7], iterator_types = ["parallel", "parallel", "reduction"]} ins(%29 : tensor<2x5x7xf32>) outs(%31 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %40 = arith.addf %out, %in : f32
      linalg.yield %40 : f32
    } -> tensor<2x5xf32>
    %33 = tensor.empty() : tensor<2x5x7xf32>
    %34 = linalg.generic {indexing_maps = [#map7, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%32 : tensor<2x5xf32>) outs(%33 : tensor<2x5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x5x7xf32>
    %35 = tensor.empty() : tensor<2x5x7xf32>
    %36 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%29, %34 : tensor<2x5x7xf32>, tensor<2x5x7xf32>) outs(%35 : tensor<2x5x7xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %40 = arith.divf %in, %in_2 : f32
      linalg.yield %40 : f32
    } -> tensor<2x5x7xf32>
    %37 = tensor.empty() : tensor<2x5x4xf32>
    %38 = linalg.fill ins(%cst_1 : f32) outs(%37 : tensor<2x5x4xf32>) -> tensor<2x5x4xf32>
    %39 = linalg.batch_matmul ins(%36, %arg2 : tensor<2x5x7xf32>, tensor<2x7x4xf32>) outs(%38 : tensor<2x5x4xf32>) -> tensor<2x5x4xf32>
    return %39 : tensor<2x5x4xf32>
  }
}
