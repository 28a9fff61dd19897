#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
#map2 = affine_map<(d0) -> ()>
#map3 = affine_map<(d0) -> (d0)>
module @jit_softmax {
  func.func public @main(%arg0: tensor<?x?xf32>) -> tensor<?x?xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %c1 = arith.constant 1 : index
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf32>
    %0 = arith.index_cast %dim : index to i32
    %dim_2 = tensor.dim %arg0, %c1 : tensor<?x?xf32>
    %1 = arith.index_cast %dim_2 : index to i32
    %dim_3 = tensor.dim %arg0, %c0 : tensor<?x?xf32>
    %2 = tensor.empty(%dim_3) : tensor<?xf32>
    %3 = linalg.fill ins(%cst_0 : f32) outs(%2 : tensor<?xf32>) -> tensor<?xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<?x?xf32>) outs(%3 : tensor<?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = arith.maximumf %out, %in : f32
      linalg.yield %29 : f32
    } -> tensor<?xf32>
    %5 = arith.index_cast %0 : i32 to index
    %6 = tensor.empty(%5) : tensor<?xf32>
    %7 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel"]} ins(%cst_1 : tensor<f32>) outs(%6 : tensor<?xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?xf32>
    %8 = tensor.empty(%5) : tensor<?xf32>
    %9 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel"]} ins(%7, %4 : tensor<?xf32>, tensor<?xf32>) outs(%8 : tensor<?xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %29 = arith.maximumf %in, %in_6 : f32
      linalg.yield %29 : f32
    } -> tensor<?xf32>
    %10 = arith.cmpi eq, %5, %c1 : index
    %11 = arith.index_cast %0 : i32 to index
    %12 = arith.index_cast %1 : i32 to index
    %13 = tensor.empty(%11, %12) : tensor<?x?xf32>
    %14 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel"]} outs(%13 : tensor<?x?xf32>) {
    ^bb0(%out: f32):
      %29 = linalg.index 0 : index
      %30 = arith.select %10, %c0, %29 : index
      %extracted = tensor.extract %9[%30] : tensor<?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?xf32>
    %dim_4 = tensor.dim %arg0, %c0 : tensor<?x?xf32>
    %dim_5 = tensor.dim %arg0, %c1 : tensor<?x?xf32>
    %15 = tensor.empty(%dim_4, %dim_5) : tensor<?x?xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %14 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%15 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %29 = arith.subf %in, %in_6 : f32
      linalg.yield %29 : f32
    } -> tensor<?x?xf32>
    %17 = tensor.empty(%dim_4, %dim_5) : tensor<?x?xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%16 : tensor<?x?xf32>) outs(%17 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = math.exp %in : f32
      linalg.yield %29 : f32
    } -> tensor<?x?xf32>
    %19 = tensor.empty(%dim_4) : tensor<?xf32>
    %20 = linalg.fill ins(%cst : f32) outs(%19 : tensor<?xf32>) -> tensor<?xf32>
    %21 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%18 : tensor<?x?xf32>) outs(%20 : tensor<?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = arith.addf %out, %in : f32
      linalg.yield %29 : f32
    } -> tensor<?xf32>
    %22 = arith.cmpi eq, %dim_4, %c1 : index
    %23 = arith.index_cast %0 : i32 to index
    %24 = arith.index_cast %1 : i32 to index
    %25 = tensor.empty(%23, %24) : tensor<?x?xf32>
    %26 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel"]} outs(%25 : tensor<?x?xf32>) {
    ^bb0(%out: f32):
      %29 = linalg.index 0 : index
      %30 = arith.select %22, %c0, %29 : index
      %extracted = tensor.extract %21[%30] : tensor<?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?xf32>
    %27 = tensor.empty(%dim_4, %dim_5) : tensor<?x?xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%18, %26 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%27 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %29 = arith.divf %in, %in_6 : f32
      linalg.yield %29 : f32
    } -> tensor<?x?xf32>
    return %28 : tensor<?x?xf32>
  }
}
