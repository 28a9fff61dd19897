#map = affine_map<(d0, d1) -> (0, d1)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<?x?xf32>) -> tensor<?x?xf32> {
    %cst = arith.constant dense<0> : tensor<1xi8>
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf32>
    %0 = tensor.empty(%dim) : tensor<?xf32>
    %cst_0 = arith.constant -3.40282347E+38 : f32
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<?xf32>) -> tensor<?xf32>
    %reduced = linalg.reduce ins(%arg0 : tensor<?x?xf32>) outs(%1 : tensor<?xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %26 = arith.maximumf %in, %init : f32
        linalg.yield %26 : f32
      }
    %c0_1 = arith.constant 0 : index
    %dim_2 = tensor.dim %reduced, %c0_1 : tensor<?xf32>
    %c1 = arith.constant 1 : index
    %expanded = tensor.expand_shape %reduced [[0, 1]] output_shape [%dim_2, 1] : tensor<?xf32> into tensor<?x1xf32>
    %c0_3 = arith.constant 0 : index
    %dim_4 = tensor.dim %arg0, %c0_3 : tensor<?x?xf32>
    %dim_5 = tensor.dim %expanded, %c0_3 : tensor<?x1xf32>
    %2 = arith.maxui %dim_4, %dim_5 : index
    %c1_6 = arith.constant 1 : index
    %dim_7 = tensor.dim %arg0, %c1_6 : tensor<?x?xf32>
    %dim_8 = tensor.dim %arg0, %c0_3 : tensor<?x?xf32>
    %3 = arith.cmpi eq, %dim_8, %c1_6 : index
    %4 = scf.if %3 -> (tensor<?x?xf32>) {
      %c1_33 = arith.constant 1 : index
      %dim_34 = tensor.dim %arg0, %c1_33 : tensor<?x?xf32>
      %26 = tensor.empty(%2, %dim_34) : tensor<?x?xf32>
      %27 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<?x?xf32>) outs(%26 : tensor<?x?xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<?x?xf32>
      scf.yield %27 : tensor<?x?xf32>
    } else {
      scf.yield %arg0 : tensor<?x?xf32>
    }
    %dim_9 = tensor.dim %4, %c1_6 : tensor<?x?xf32>
    %5 = arith.cmpi eq, %dim_9, %c1_6 : index
    %6 = scf.if %5 -> (tensor<?x?xf32>) {
      %c0_33 = arith.constant 0 : index
      %dim_34 = tensor.dim %4, %c0_33 : tensor<?x?xf32>
      %26 = tensor.empty(%dim_34, %dim_7) : tensor<?x?xf32>
      %27 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%4 : tensor<?x?xf32>) outs(%26 : tensor<?x?xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<?x?xf32>
      scf.yield %27 : tensor<?x?xf32>
    } else {
      scf.yield %4 : tensor<?x?xf32>
    }
    %dim_10 = tensor.dim %expanded, %c0_3 : tensor<?x1xf32>
    %7 = arith.cmpi eq, %dim_10, %c1_6 : index
    %8 = scf.if %7 -> (tensor<?x1xf32>) {
      %26 = tensor.empty(%2) : tensor<?x1xf32>
      %27 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%expanded : tensor<?x1xf32>) outs(%26 : tensor<?x1xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<?x1xf32>
      scf.yield %27 : tensor<?x1xf32>
    } else {
      scf.yield %expanded : tensor<?x1xf32>
    }
    %9 = tensor.empty(%2, %dim_7) : tensor<?x?xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%6, %8 : tensor<?x?xf32>, tensor<?x1xf32>) outs(%9 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_33: f32, %out: f32):
      %26 = arith.subf %in, %in_33 : f32
      linalg.yield %26 : f32
    } -> tensor<?x?xf32>
    %c0_11 = arith.constant 0 : index
    %dim_12 = tensor.dim %10, %c0_11 : tensor<?x?xf32>
    %c1_13 = arith.constant 1 : index
    %dim_14 = tensor.dim %10, %c1_13 : tensor<?x?xf32>
    %11 = tensor.empty(%dim_12, %dim_14) : tensor<?x?xf32>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%10 : tensor<?x?xf32>) outs(%11 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %26 = math.exp %in : f32
      linalg.yield %26 : f32
    } -> tensor<?x?xf32>
    %c0_15 = arith.constant 0 : index
    %dim_16 = tensor.dim %12, %c0_15 : tensor<?x?xf32>
    %13 = tensor.empty(%dim_16) : tensor<?xf32>
    %cst_17 = arith.constant 0.000000e+00 : f32
    %14 = linalg.fill ins(%cst_17 : f32) outs(%13 : tensor<?xf32>) -> tensor<?xf32>
    %reduced_18 = linalg.reduce ins(%12 : tensor<?x?xf32>) outs(%14 : tensor<?xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %26 = arith.addf %in, %init : f32
        linalg.yield %26 : f32
      }
    %c0_19 = arith.constant 0 : index
    %dim_20 = tensor.dim %reduced_18, %c0_19 : tensor<?xf32>
    %c1_21 = arith.constant 1 : index
    %expanded_22 = tensor.expand_shape %reduced_18 [[0, 1]] output_shape [%dim_20, 1] : tensor<?xf32> into tensor<?x1xf32>
    %c0_23 = arith.constant 0 : index
    %dim_24 = tensor.dim %expanded_22, %c0_23 : tensor<?x1xf32>
    %15 = tensor.empty(%dim_24) : tensor<?x1xf32>
    %16 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%expanded_22 : tensor<?x1xf32>) outs(%15 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %cst_33 = arith.constant 1.000000e+00 : f32
      %26 = arith.divf %cst_33, %in : f32
      linalg.yield %26 : f32
    } -> tensor<?x1xf32>
    %c0_25 = arith.constant 0 : index
    %dim_26 = tensor.dim %12, %c0_25 : tensor<?x?xf32>
    %dim_27 = tensor.dim %16, %c0_25 : tensor<?x1xf32>
    %17 = arith.maxui %dim_26, %dim_27 : index
    %c1_28 = arith.constant 1 : index
    %dim_29 = tensor.dim %12, %c1_28 : tensor<?x?xf32>
    %dim_30 = tensor.dim %12, %c0_25 : tensor<?x?xf32>
    %18 = arith.cmpi eq, %dim_30, %c1_28 : index
    %19 = scf.if %18 -> (tensor<?x?xf32>) {
      %c1_33 = arith.constant 1 : index
      %dim_34 = tensor.dim %12, %c1_33 : tensor<?x?xf32>
      %26 = tensor.empty(%17, %dim_34) : tensor<?x?xf32>
      %27 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%12 : tensor<?x?xf32>) outs(%26 : tensor<?x?xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<?x?xf32>
      scf.yield %27 : tensor<?x?xf32>
    } else {
      scf.yield %12 : tensor<?x?xf32>
    }
    %dim_31 = tensor.dim %19, %c1_28 : tensor<?x?xf32>
    %20 = arith.cmpi eq, %dim_31, %c1_28 : index
    %21 = scf.if %20 -> (tensor<?x?xf32>) {
      %c0_33 = arith.constant 0 : index
      %dim_34 = tensor.dim %19, %c0_33 : tensor<?x?xf32>
      %26 = tensor.empty(%dim_34, %dim_29) : tensor<?x?xf32>
      %27 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%19 : tensor<?x?xf32>) outs(%26 : tensor<?x?xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<?x?xf32>
      scf.yield %27 : tensor<?x?xf32>
    } else {
      scf.yield %19 : tensor<?x?xf32>
    }
    %dim_32 = tensor.dim %16, %c0_25 : tensor<?x1xf32>
    %22 = arith.cmpi eq, %dim_32, %c1_28 : index
    %23 = scf.if %22 -> (tensor<?x1xf32>) {
      %26 = tensor.empty(%17) : tensor<?x1xf32>
      %27 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%16 : tensor<?x1xf32>) outs(%26 : tensor<?x1xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<?x1xf32>
      scf.yield %27 : tensor<?x1xf32>
    } else {
      scf.yield %16 : tensor<?x1xf32>
    }
    %24 = tensor.empty(%17, %dim_29) : tensor<?x?xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%21, %23 : tensor<?x?xf32>, tensor<?x1xf32>) outs(%24 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_33: f32, %out: f32):
      %26 = arith.mulf %in, %in_33 : f32
      linalg.yield %26 : f32
    } -> tensor<?x?xf32>
    return %25 : tensor<?x?xf32>
  }
}
