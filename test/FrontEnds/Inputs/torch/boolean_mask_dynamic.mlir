#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> ()>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<?x?xf32>, %arg1: tensor<?x?xi1>) -> tensor<?x?xf32> {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %true = arith.constant true
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %dim = tensor.dim %arg1, %c0 : tensor<?x?xi1>
    %dim_2 = tensor.dim %arg1, %c1 : tensor<?x?xi1>
    %0 = tensor.empty(%dim, %dim_2) : tensor<?x?xi1>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<?x?xi1>) outs(%0 : tensor<?x?xi1>) {
    ^bb0(%in: i1, %out: i1):
      %17 = arith.xori %in, %true : i1
      linalg.yield %17 : i1
    } -> tensor<?x?xi1>
    %dim_3 = tensor.dim %arg0, %c0 : tensor<?x?xf32>
    %2 = arith.cmpi eq, %dim, %dim_3 : index
    cf.assert %2, "mismatched size for broadcast"
    %dim_4 = tensor.dim %arg0, %c1 : tensor<?x?xf32>
    %3 = arith.cmpi eq, %dim_2, %dim_4 : index
    cf.assert %3, "mismatched size for broadcast"
    %4 = tensor.empty(%dim, %dim_2) : tensor<?x?xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map1, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%1, %cst_1, %arg0 : tensor<?x?xi1>, tensor<f32>, tensor<?x?xf32>) outs(%4 : tensor<?x?xf32>) {
    ^bb0(%in: i1, %in_5: f32, %in_6: f32, %out: f32):
      %17 = arith.select %in, %in_5, %in_6 : f32
      linalg.yield %17 : f32
    } -> tensor<?x?xf32>
    %6 = tensor.empty(%dim) : tensor<?xi64>
    %7 = linalg.fill ins(%c0_i64 : i64) outs(%6 : tensor<?xi64>) -> tensor<?xi64>
    %8 = tensor.empty(%dim) : tensor<?xf32>
    %9 = linalg.fill ins(%cst : f32) outs(%8 : tensor<?xf32>) -> tensor<?xf32>
    %10:2 = linalg.generic {indexing_maps = [#map, #map2, #map2], iterator_types = ["parallel", "reduction"]} ins(%5 : tensor<?x?xf32>) outs(%9, %7 : tensor<?xf32>, tensor<?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_5: i64):
      %17 = linalg.index 1 : index
      %18 = arith.index_cast %17 : index to i64
      %19 = arith.maximumf %in, %out : f32
      %20 = arith.cmpf ogt, %in, %out : f32
      %21 = arith.select %20, %18, %out_5 : i64
      linalg.yield %19, %21 : f32, i64
    } -> (tensor<?xf32>, tensor<?xi64>)
    %expanded = tensor.expand_shape %10#0 [[0, 1]] output_shape [%dim, 1] : tensor<?xf32> into tensor<?x1xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel"]} ins(%5, %expanded : tensor<?x?xf32>, tensor<?x1xf32>) outs(%4 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %17 = arith.subf %in, %in_5 : f32
      linalg.yield %17 : f32
    } -> tensor<?x?xf32>
    %12 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%11 : tensor<?x?xf32>) outs(%4 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %17 = math.exp %in : f32
      linalg.yield %17 : f32
    } -> tensor<?x?xf32>
    %13 = tensor.empty(%dim) : tensor<?x1xf32>
    %14 = linalg.fill ins(%cst_0 : f32) outs(%13 : tensor<?x1xf32>) -> tensor<?x1xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map3], iterator_types = ["parallel", "reduction"]} ins(%12 : tensor<?x?xf32>) outs(%14 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %17 = arith.addf %in, %out : f32
      linalg.yield %17 : f32
    } -> tensor<?x1xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel"]} ins(%12, %15 : tensor<?x?xf32>, tensor<?x1xf32>) outs(%4 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %17 = arith.divf %in, %in_5 : f32
      linalg.yield %17 : f32
    } -> tensor<?x?xf32>
    return %16 : tensor<?x?xf32>
  }
}
