#map = affine_map<(d0, d1, d2, d3) -> (d1, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map3 = affine_map<()[s0] -> (s0 + 1)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<?x?x?x?xf32>, %arg1: tensor<?xf32>) -> tensor<?x?x?x?xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c-1 = arith.constant -1 : index
    %c3 = arith.constant 3 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %dim_1 = tensor.dim %arg0, %c2 : tensor<?x?x?x?xf32>
    %1 = arith.index_cast %dim_1 : index to i64
    %dim_2 = tensor.dim %arg1, %c0 : tensor<?xf32>
    %2 = arith.cmpi slt, %0, %c0_i64 : i64
    %3 = arith.select %2, %c1, %dim : index
    %4 = arith.cmpi slt, %1, %c0_i64 : i64
    %5 = arith.select %4, %c1, %dim_1 : index
    %6 = tensor.empty(%3, %dim_2, %5) : tensor<?x?x?x1xf32>
    %expanded = tensor.expand_shape %arg1 [[0, 1]] output_shape [%dim_2, 1] : tensor<?xf32> into tensor<?x1xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<?x1xf32>) outs(%6 : tensor<?x?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x?x?x1xf32>
    %concat = tensor.concat dim(3) %arg0, %7 : (tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) -> tensor<?x?x?x?xf32>
    %dim_3 = tensor.dim %arg0, %c1 : tensor<?x?x?x?xf32>
    %8 = tensor.empty(%dim, %dim_3, %dim_1) : tensor<?x?x?xi64>
    %9 = linalg.fill ins(%c0_i64 : i64) outs(%8 : tensor<?x?x?xi64>) -> tensor<?x?x?xi64>
    %10 = tensor.empty(%dim, %dim_3, %dim_1) : tensor<?x?x?xf32>
    %11 = linalg.fill ins(%cst : f32) outs(%10 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %12:2 = linalg.generic {indexing_maps = [#map1, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%concat : tensor<?x?x?x?xf32>) outs(%11, %9 : tensor<?x?x?xf32>, tensor<?x?x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_7: i64):
      %32 = linalg.index 3 : index
      %33 = arith.index_cast %32 : index to i64
      %34 = arith.maximumf %in, %out : f32
      %35 = arith.cmpf ogt, %in, %out : f32
      %36 = arith.select %35, %33, %out_7 : i64
      linalg.yield %34, %36 : f32, i64
    } -> (tensor<?x?x?xf32>, tensor<?x?x?xi64>)
    %expanded_4 = tensor.expand_shape %12#0 [[0], [1], [2, 3]] output_shape [%dim, %dim_3, %dim_1, 1] : tensor<?x?x?xf32> into tensor<?x?x?x1xf32>
    %dim_5 = tensor.dim %arg0, %c3 : tensor<?x?x?x?xf32>
    %13 = affine.apply #map3()[%dim_5]
    %14 = tensor.empty(%dim, %dim_3, %dim_1, %13) : tensor<?x?x?x?xf32>
    %15 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat, %expanded_4 : tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) outs(%14 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %32 = arith.subf %in, %in_7 : f32
      linalg.yield %32 : f32
    } -> tensor<?x?x?x?xf32>
    %16:2 = linalg.generic {indexing_maps = [#map1, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%15 : tensor<?x?x?x?xf32>) outs(%11, %9 : tensor<?x?x?xf32>, tensor<?x?x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_7: i64):
      %32 = linalg.index 3 : index
      %33 = arith.index_cast %32 : index to i64
      %34 = arith.maximumf %in, %out : f32
      %35 = arith.cmpf ogt, %in, %out : f32
      %36 = arith.select %35, %33, %out_7 : i64
      linalg.yield %34, %36 : f32, i64
    } -> (tensor<?x?x?xf32>, tensor<?x?x?xi64>)
    %expanded_6 = tensor.expand_shape %16#0 [[0], [1], [2, 3]] output_shape [%dim, %dim_3, %dim_1, 1] : tensor<?x?x?xf32> into tensor<?x?x?x1xf32>
    %17 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15, %expanded_6 : tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) outs(%14 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %32 = arith.subf %in, %in_7 : f32
      linalg.yield %32 : f32
    } -> tensor<?x?x?x?xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%17 : tensor<?x?x?x?xf32>) outs(%14 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %32 = math.exp %in : f32
      linalg.yield %32 : f32
    } -> tensor<?x?x?x?xf32>
    %19 = tensor.empty(%dim, %dim_3, %dim_1) : tensor<?x?x?x1xf32>
    %20 = linalg.fill ins(%cst_0 : f32) outs(%19 : tensor<?x?x?x1xf32>) -> tensor<?x?x?x1xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map4], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%18 : tensor<?x?x?x?xf32>) outs(%20 : tensor<?x?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %32 = arith.addf %in, %out : f32
      linalg.yield %32 : f32
    } -> tensor<?x?x?x1xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18, %21 : tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) outs(%14 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %32 = arith.divf %in, %in_7 : f32
      linalg.yield %32 : f32
    } -> tensor<?x?x?x?xf32>
    %23 = arith.index_cast %13 : index to i64
    %24 = arith.minsi %23, %c0_i64 : i64
    %25 = arith.index_cast %24 : i64 to index
    %26 = arith.addi %13, %c-1 : index
    %27 = arith.cmpi slt, %26, %c0 : index
    %28 = arith.select %27, %c-1, %26 : index
    %29 = arith.minsi %28, %13 : index
    %30 = arith.subi %29, %25 : index
    %31 = arith.maxsi %30, %c0 : index
    %extracted_slice = tensor.extract_slice %22[0, 0, 0, %25] [%dim, %dim_3, %dim_1, %31] [1, 1, 1, 1] : tensor<?x?x?x?xf32> to tensor<?x?x?x?xf32>
    return %extracted_slice : tensor<?x?x?x?xf32>
  }
}
