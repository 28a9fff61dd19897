#map = affine_map<(d0, d1, d2) -> (d0, d2, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> ()>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module @jit__lambda {
  func.func public @main(%arg0: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?xf32>
    %0 = arith.index_cast %dim : index to i32
    %dim_2 = tensor.dim %arg0, %c1 : tensor<?x?x?xf32>
    %1 = arith.index_cast %dim_2 : index to i32
    %dim_3 = tensor.dim %arg0, %c2 : tensor<?x?x?xf32>
    %2 = arith.index_cast %dim_3 : index to i32
    %dim_4 = tensor.dim %arg0, %c0 : tensor<?x?x?xf32>
    %dim_5 = tensor.dim %arg0, %c2 : tensor<?x?x?xf32>
    %3 = tensor.empty(%dim_4, %dim_5) : tensor<?x?xf32>
    %4 = linalg.fill ins(%cst_0 : f32) outs(%3 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0 : tensor<?x?x?xf32>) outs(%4 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.maximumf %out, %in : f32
      linalg.yield %35 : f32
    } -> tensor<?x?xf32>
    %6 = arith.index_cast %0 : i32 to index
    %7 = arith.index_cast %2 : i32 to index
    %8 = tensor.empty(%6, %7) : tensor<?x?xf32>
    %9 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel"]} ins(%cst_1 : tensor<f32>) outs(%8 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x?xf32>
    %10 = tensor.empty(%6, %7) : tensor<?x?xf32>
    %11 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%9, %5 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%10 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %35 = arith.maximumf %in, %in_9 : f32
      linalg.yield %35 : f32
    } -> tensor<?x?xf32>
    %12 = arith.cmpi eq, %6, %c1 : index
    %13 = arith.cmpi eq, %7, %c1 : index
    %14 = arith.index_cast %0 : i32 to index
    %15 = arith.index_cast %1 : i32 to index
    %16 = arith.index_cast %2 : i32 to index
    %17 = tensor.empty(%14, %15, %16) : tensor<?x?x?xf32>
    %18 = linalg.generic {indexing_maps = [#map4], iterator_types = ["parallel", "parallel", "parallel"]} outs(%17 : tensor<?x?x?xf32>) {
    ^bb0(%out: f32):
      %35 = linalg.index 0 : index
      %36 = arith.select %12, %c0, %35 : index
      %37 = linalg.index 2 : index
      %38 = arith.select %13, %c0, %37 : index
      %extracted = tensor.extract %11[%36, %38] : tensor<?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?xf32>
    %dim_6 = tensor.dim %arg0, %c0 : tensor<?x?x?xf32>
    %dim_7 = tensor.dim %arg0, %c1 : tensor<?x?x?xf32>
    %dim_8 = tensor.dim %arg0, %c2 : tensor<?x?x?xf32>
    %19 = tensor.empty(%dim_6, %dim_7, %dim_8) : tensor<?x?x?xf32>
    %20 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %18 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%19 : tensor<?x?x?xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %35 = arith.subf %in, %in_9 : f32
      linalg.yield %35 : f32
    } -> tensor<?x?x?xf32>
    %21 = tensor.empty(%dim_6, %dim_7, %dim_8) : tensor<?x?x?xf32>
    %22 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20 : tensor<?x?x?xf32>) outs(%21 : tensor<?x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = math.exp %in : f32
      linalg.yield %35 : f32
    } -> tensor<?x?x?xf32>
    %23 = tensor.empty(%dim_6, %dim_8) : tensor<?x?xf32>
    %24 = linalg.fill ins(%cst : f32) outs(%23 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %25 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%22 : tensor<?x?x?xf32>) outs(%24 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.addf %out, %in : f32
      linalg.yield %35 : f32
    } -> tensor<?x?xf32>
    %26 = arith.cmpi eq, %dim_6, %c1 : index
    %27 = arith.cmpi eq, %dim_8, %c1 : index
    %28 = arith.index_cast %0 : i32 to index
    %29 = arith.index_cast %1 : i32 to index
    %30 = arith.index_cast %2 : i32 to index
    %31 = tensor.empty(%28, %29, %30) : tensor<?x?x?xf32>
    %32 = linalg.generic {indexing_maps = [#map4], iterator_types = ["parallel", "parallel", "parallel"]} outs(%31 : tensor<?x?x?xf32>) {
    ^bb0(%out: f32):
      %35 = linalg.index 0 : index
      %36 = arith.select %26, %c0, %35 : index
      %37 = linalg.index 2 : index
      %38 = arith.select %27, %c0, %37 : index
      %extracted = tensor.extract %25[%36, %38] : tensor<?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?xf32>
    %33 = tensor.empty(%dim_6, %dim_7, %dim_8) : tensor<?x?x?xf32>
    %34 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22, %32 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%33 : tensor<?x?x?xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %35 = arith.divf %in, %in_9 : f32
      linalg.yield %35 : f32
    } -> tensor<?x?x?xf32>
    return %34 : tensor<?x?x?xf32>
  }
}
