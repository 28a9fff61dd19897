#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d1, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map3 = affine_map<()[s0] -> (s0 + 1)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<?x?x?x?xf32>, %arg1: tensor<?x?x?x?xf32>, %arg2: tensor<?x?x?x?xf32>, %arg3: tensor<?xf32>) -> tensor<?x?x?x?xf32> {
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %c-1 = arith.constant -1 : index
    %cst_1 = arith.constant 3.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %dim_2 = tensor.dim %arg0, %c2 : tensor<?x?x?x?xf32>
    %1 = arith.index_cast %dim_2 : index to i64
    %dim_3 = tensor.dim %arg1, %c3 : tensor<?x?x?x?xf32>
    %2 = arith.index_cast %dim_3 : index to i64
    %dim_4 = tensor.dim %arg2, %c1 : tensor<?x?x?x?xf32>
    %3 = arith.index_cast %dim_4 : index to i64
    %dim_5 = tensor.dim %arg2, %c2 : tensor<?x?x?x?xf32>
    %4 = arith.index_cast %dim_5 : index to i64
    %dim_6 = tensor.dim %arg2, %c3 : tensor<?x?x?x?xf32>
    %5 = arith.index_cast %dim_6 : index to i64
    %dim_7 = tensor.dim %arg1, %c0 : tensor<?x?x?x?xf32>
    %dim_8 = tensor.dim %arg1, %c1 : tensor<?x?x?x?xf32>
    %dim_9 = tensor.dim %arg1, %c2 : tensor<?x?x?x?xf32>
    %6 = tensor.empty(%dim_7, %dim_8, %dim_3, %dim_9) : tensor<?x?x?x?xf32>
    %transposed = linalg.transpose ins(%arg1 : tensor<?x?x?x?xf32>) outs(%6 : tensor<?x?x?x?xf32>) permutation = [0, 1, 3, 2] 
    %7 = arith.muli %0, %3 : i64
    %8 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %8, "unimplemented: dynamic negative broadcast sizes"
    %9 = arith.cmpi sge, %3, %c0_i64 : i64
    cf.assert %9, "unimplemented: dynamic negative broadcast sizes"
    %10 = arith.cmpi sge, %1, %c0_i64 : i64
    cf.assert %10, "unimplemented: dynamic negative broadcast sizes"
    %11 = arith.cmpi sge, %2, %c0_i64 : i64
    cf.assert %11, "unimplemented: dynamic negative broadcast sizes"
    %12 = tensor.empty(%dim, %dim_4, %dim_2, %dim_3) : tensor<?x?x?x?xf32>
    %13 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%12 : tensor<?x?x?x?xf32>) {
    ^bb0(%out: f32):
      %166 = linalg.index 0 : index
      %167 = linalg.index 1 : index
      %168 = linalg.index 2 : index
      %169 = linalg.index 3 : index
      %170 = arith.cmpi eq, %dim, %c1 : index
      %171 = arith.select %170, %c0, %166 : index
      %dim_27 = tensor.dim %arg0, %c1 : tensor<?x?x?x?xf32>
      %172 = arith.cmpi eq, %dim_27, %c1 : index
      %173 = arith.select %172, %c0, %167 : index
      %174 = arith.cmpi eq, %dim_2, %c1 : index
      %175 = arith.select %174, %c0, %168 : index
      %dim_28 = tensor.dim %arg0, %c3 : tensor<?x?x?x?xf32>
      %176 = arith.cmpi eq, %dim_28, %c1 : index
      %177 = arith.select %176, %c0, %169 : index
      %extracted = tensor.extract %arg0[%171, %173, %175, %177] : tensor<?x?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?x?xf32>
    %14 = arith.cmpi slt, %7, %c0_i64 : i64
    %15 = arith.select %14, %c1_i64, %7 : i64
    %16 = arith.extui %14 : i1 to i64
    %17 = arith.muli %15, %1 : i64
    %18 = arith.addi %16, %c1_i64 : i64
    %19 = arith.cmpi slt, %1, %c0_i64 : i64
    %20 = arith.select %19, %15, %17 : i64
    %21 = arith.select %19, %18, %16 : i64
    %22 = arith.muli %20, %2 : i64
    %23 = arith.addi %21, %c1_i64 : i64
    %24 = arith.cmpi slt, %2, %c0_i64 : i64
    %25 = arith.select %24, %20, %22 : i64
    %26 = arith.select %24, %23, %21 : i64
    %27 = arith.cmpi sle, %26, %c1_i64 : i64
    cf.assert %27, "must have at most one inferred (negative) dimension"
    %28 = arith.muli %7, %1 : i64
    %29 = arith.muli %28, %2 : i64
    %30 = arith.divsi %29, %25 : i64
    %31 = arith.select %14, %30, %7 : i64
    %32 = arith.select %19, %30, %1 : i64
    %33 = arith.select %24, %30, %2 : i64
    %from_elements = tensor.from_elements %31, %32, %33 : tensor<3xi64>
    %reshape = tensor.reshape %13(%from_elements) : (tensor<?x?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    cf.assert %8, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %9, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %11, "unimplemented: dynamic negative broadcast sizes"
    %34 = arith.cmpi sge, %4, %c0_i64 : i64
    cf.assert %34, "unimplemented: dynamic negative broadcast sizes"
    %35 = tensor.empty(%dim, %dim_4, %dim_3, %dim_5) : tensor<?x?x?x?xf32>
    %36 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%35 : tensor<?x?x?x?xf32>) {
    ^bb0(%out: f32):
      %166 = linalg.index 0 : index
      %167 = linalg.index 1 : index
      %168 = linalg.index 2 : index
      %169 = linalg.index 3 : index
      %170 = arith.cmpi eq, %dim_7, %c1 : index
      %171 = arith.select %170, %c0, %166 : index
      %172 = arith.cmpi eq, %dim_8, %c1 : index
      %173 = arith.select %172, %c0, %167 : index
      %174 = arith.cmpi eq, %dim_3, %c1 : index
      %175 = arith.select %174, %c0, %168 : index
      %176 = arith.cmpi eq, %dim_9, %c1 : index
      %177 = arith.select %176, %c0, %169 : index
      %extracted = tensor.extract %transposed[%171, %173, %175, %177] : tensor<?x?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?x?xf32>
    %37 = arith.muli %15, %2 : i64
    %38 = arith.select %24, %15, %37 : i64
    %39 = arith.select %24, %18, %16 : i64
    %40 = arith.muli %38, %4 : i64
    %41 = arith.addi %39, %c1_i64 : i64
    %42 = arith.cmpi slt, %4, %c0_i64 : i64
    %43 = arith.select %42, %38, %40 : i64
    %44 = arith.select %42, %41, %39 : i64
    %45 = arith.cmpi sle, %44, %c1_i64 : i64
    cf.assert %45, "must have at most one inferred (negative) dimension"
    %46 = arith.muli %7, %2 : i64
    %47 = arith.muli %46, %4 : i64
    %48 = arith.divsi %47, %43 : i64
    %49 = arith.select %14, %48, %7 : i64
    %50 = arith.select %24, %48, %2 : i64
    %51 = arith.select %42, %48, %4 : i64
    %from_elements_10 = tensor.from_elements %49, %50, %51 : tensor<3xi64>
    %reshape_11 = tensor.reshape %36(%from_elements_10) : (tensor<?x?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    %52 = arith.index_cast %31 : i64 to index
    %53 = arith.index_cast %32 : i64 to index
    %54 = arith.index_cast %51 : i64 to index
    %55 = arith.cmpi eq, %31, %49 : i64
    cf.assert %55, "mismatching contracting dimension"
    %56 = arith.cmpi eq, %33, %50 : i64
    cf.assert %56, "mismatching contracting dimension"
    %57 = tensor.empty(%52, %53, %54) : tensor<?x?x?xf32>
    %58 = linalg.fill ins(%cst : f32) outs(%57 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %59 = linalg.batch_matmul ins(%reshape, %reshape_11 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%58 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %60 = arith.cmpi slt, %0, %c0_i64 : i64
    %61 = arith.select %60, %c1_i64, %0 : i64
    %62 = arith.extui %60 : i1 to i64
    %63 = arith.muli %61, %3 : i64
    %64 = arith.addi %62, %c1_i64 : i64
    %65 = arith.cmpi slt, %3, %c0_i64 : i64
    %66 = arith.select %65, %61, %63 : i64
    %67 = arith.select %65, %64, %62 : i64
    %68 = arith.muli %66, %1 : i64
    %69 = arith.addi %67, %c1_i64 : i64
    %70 = arith.select %19, %66, %68 : i64
    %71 = arith.select %19, %69, %67 : i64
    %72 = arith.muli %70, %4 : i64
    %73 = arith.addi %71, %c1_i64 : i64
    %74 = arith.select %42, %70, %72 : i64
    %75 = arith.select %42, %73, %71 : i64
    %76 = arith.cmpi sle, %75, %c1_i64 : i64
    cf.assert %76, "must have at most one inferred (negative) dimension"
    %77 = arith.muli %31, %32 : i64
    %78 = arith.muli %77, %51 : i64
    %79 = arith.divsi %78, %74 : i64
    %80 = arith.select %60, %79, %0 : i64
    %81 = arith.select %65, %79, %3 : i64
    %82 = arith.select %19, %79, %1 : i64
    %83 = arith.select %42, %79, %4 : i64
    %from_elements_12 = tensor.from_elements %80, %81, %82, %83 : tensor<4xi64>
    %reshape_13 = tensor.reshape %59(%from_elements_12) : (tensor<?x?x?xf32>, tensor<4xi64>) -> tensor<?x?x?x?xf32>
    %84 = arith.index_cast %80 : i64 to index
    %85 = arith.index_cast %81 : i64 to index
    %86 = arith.index_cast %82 : i64 to index
    %87 = arith.index_cast %83 : i64 to index
    %88 = tensor.empty(%84, %85, %86, %87) : tensor<?x?x?x?xf32>
    %89 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%reshape_13 : tensor<?x?x?x?xf32>) outs(%88 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %166 = arith.divf %in, %cst_1 : f32
      linalg.yield %166 : f32
    } -> tensor<?x?x?x?xf32>
    %dim_14 = tensor.dim %arg3, %c0 : tensor<?xf32>
    %90 = arith.select %60, %c1, %dim : index
    %91 = arith.select %19, %c1, %dim_2 : index
    %92 = tensor.empty(%90, %dim_14, %91) : tensor<?x?x?x1xf32>
    %expanded = tensor.expand_shape %arg3 [[0, 1]] output_shape [%dim_14, 1] : tensor<?xf32> into tensor<?x1xf32>
    %93 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<?x1xf32>) outs(%92 : tensor<?x?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x?x?x1xf32>
    %concat = tensor.concat dim(3) %89, %93 : (tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) -> tensor<?x?x?x?xf32>
    %dim_15 = tensor.dim %89, %c0 : tensor<?x?x?x?xf32>
    %dim_16 = tensor.dim %89, %c1 : tensor<?x?x?x?xf32>
    %dim_17 = tensor.dim %89, %c2 : tensor<?x?x?x?xf32>
    %94 = tensor.empty(%dim_15, %dim_16, %dim_17) : tensor<?x?x?xi64>
    %95 = linalg.fill ins(%c0_i64 : i64) outs(%94 : tensor<?x?x?xi64>) -> tensor<?x?x?xi64>
    %96 = tensor.empty(%dim_15, %dim_16, %dim_17) : tensor<?x?x?xf32>
    %97 = linalg.fill ins(%cst_0 : f32) outs(%96 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %98:2 = linalg.generic {indexing_maps = [#map, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%concat : tensor<?x?x?x?xf32>) outs(%97, %95 : tensor<?x?x?xf32>, tensor<?x?x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_27: i64):
      %166 = linalg.index 3 : index
      %167 = arith.index_cast %166 : index to i64
      %168 = arith.maximumf %in, %out : f32
      %169 = arith.cmpf ogt, %in, %out : f32
      %170 = arith.select %169, %167, %out_27 : i64
      linalg.yield %168, %170 : f32, i64
    } -> (tensor<?x?x?xf32>, tensor<?x?x?xi64>)
    %expanded_18 = tensor.expand_shape %98#0 [[0], [1], [2, 3]] output_shape [%dim_15, %dim_16, %dim_17, 1] : tensor<?x?x?xf32> into tensor<?x?x?x1xf32>
    %dim_19 = tensor.dim %89, %c3 : tensor<?x?x?x?xf32>
    %99 = affine.apply #map3()[%dim_19]
    %100 = tensor.empty(%dim_15, %dim_16, %dim_17, %99) : tensor<?x?x?x?xf32>
    %101 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat, %expanded_18 : tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) outs(%100 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %166 = arith.subf %in, %in_27 : f32
      linalg.yield %166 : f32
    } -> tensor<?x?x?x?xf32>
    %102:2 = linalg.generic {indexing_maps = [#map, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%101 : tensor<?x?x?x?xf32>) outs(%97, %95 : tensor<?x?x?xf32>, tensor<?x?x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_27: i64):
      %166 = linalg.index 3 : index
      %167 = arith.index_cast %166 : index to i64
      %168 = arith.maximumf %in, %out : f32
      %169 = arith.cmpf ogt, %in, %out : f32
      %170 = arith.select %169, %167, %out_27 : i64
      linalg.yield %168, %170 : f32, i64
    } -> (tensor<?x?x?xf32>, tensor<?x?x?xi64>)
    %expanded_20 = tensor.expand_shape %102#0 [[0], [1], [2, 3]] output_shape [%dim_15, %dim_16, %dim_17, 1] : tensor<?x?x?xf32> into tensor<?x?x?x1xf32>
    %103 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%101, %expanded_20 : tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) outs(%100 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %166 = arith.subf %in, %in_27 : f32
      linalg.yield %166 : f32
    } -> tensor<?x?x?x?xf32>
    %104 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%103 : tensor<?x?x?x?xf32>) outs(%100 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %166 = math.exp %in : f32
      linalg.yield %166 : f32
    } -> tensor<?x?x?x?xf32>
    %105 = tensor.empty(%dim_15, %dim_16, %dim_17) : tensor<?x?x?x1xf32>
    %106 = linalg.fill ins(%cst : f32) outs(%105 : tensor<?x?x?x1xf32>) -> tensor<?x?x?x1xf32>
    %107 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%104 : tensor<?x?x?x?xf32>) outs(%106 : tensor<?x?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %166 = arith.addf %in, %out : f32
      linalg.yield %166 : f32
    } -> tensor<?x?x?x1xf32>
    %108 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%104, %107 : tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) outs(%100 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %166 = arith.divf %in, %in_27 : f32
      linalg.yield %166 : f32
    } -> tensor<?x?x?x?xf32>
    %109 = arith.index_cast %99 : index to i64
    %110 = arith.minsi %109, %c0_i64 : i64
    %111 = arith.index_cast %110 : i64 to index
    %112 = arith.addi %99, %c-1 : index
    %113 = arith.cmpi slt, %112, %c0 : index
    %114 = arith.select %113, %c-1, %112 : index
    %115 = arith.minsi %114, %99 : index
    %116 = arith.subi %115, %111 : index
    %117 = arith.maxsi %116, %c0 : index
    %extracted_slice = tensor.extract_slice %108[0, 0, 0, %111] [%dim_15, %dim_16, %dim_17, %117] [1, 1, 1, 1] : tensor<?x?x?x?xf32> to tensor<?x?x?x?xf32>
    cf.assert %8, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %9, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %10, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %34, "unimplemented: dynamic negative broadcast sizes"
    %118 = tensor.empty(%dim, %dim_4, %dim_2, %dim_5) : tensor<?x?x?x?xf32>
    %119 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%118 : tensor<?x?x?x?xf32>) {
    ^bb0(%out: f32):
      %166 = linalg.index 0 : index
      %167 = linalg.index 1 : index
      %168 = linalg.index 2 : index
      %169 = linalg.index 3 : index
      %170 = arith.cmpi eq, %dim_15, %c1 : index
      %171 = arith.select %170, %c0, %166 : index
      %172 = arith.cmpi eq, %dim_16, %c1 : index
      %173 = arith.select %172, %c0, %167 : index
      %174 = arith.cmpi eq, %dim_17, %c1 : index
      %175 = arith.select %174, %c0, %168 : index
      %176 = arith.cmpi eq, %117, %c1 : index
      %177 = arith.select %176, %c0, %169 : index
      %extracted = tensor.extract %extracted_slice[%171, %173, %175, %177] : tensor<?x?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?x?xf32>
    %120 = arith.muli %20, %4 : i64
    %121 = arith.select %42, %20, %120 : i64
    %122 = arith.select %42, %23, %21 : i64
    %123 = arith.cmpi sle, %122, %c1_i64 : i64
    cf.assert %123, "must have at most one inferred (negative) dimension"
    %124 = arith.muli %28, %4 : i64
    %125 = arith.divsi %124, %121 : i64
    %126 = arith.select %14, %125, %7 : i64
    %127 = arith.select %19, %125, %1 : i64
    %128 = arith.select %42, %125, %4 : i64
    %from_elements_21 = tensor.from_elements %126, %127, %128 : tensor<3xi64>
    %reshape_22 = tensor.reshape %119(%from_elements_21) : (tensor<?x?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    cf.assert %8, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %9, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %34, "unimplemented: dynamic negative broadcast sizes"
    %129 = arith.cmpi sge, %5, %c0_i64 : i64
    cf.assert %129, "unimplemented: dynamic negative broadcast sizes"
    %130 = tensor.empty(%dim, %dim_4, %dim_5, %dim_6) : tensor<?x?x?x?xf32>
    %131 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%130 : tensor<?x?x?x?xf32>) {
    ^bb0(%out: f32):
      %166 = linalg.index 0 : index
      %167 = linalg.index 1 : index
      %168 = linalg.index 2 : index
      %169 = linalg.index 3 : index
      %dim_27 = tensor.dim %arg2, %c0 : tensor<?x?x?x?xf32>
      %170 = arith.cmpi eq, %dim_27, %c1 : index
      %171 = arith.select %170, %c0, %166 : index
      %172 = arith.cmpi eq, %dim_4, %c1 : index
      %173 = arith.select %172, %c0, %167 : index
      %174 = arith.cmpi eq, %dim_5, %c1 : index
      %175 = arith.select %174, %c0, %168 : index
      %176 = arith.cmpi eq, %dim_6, %c1 : index
      %177 = arith.select %176, %c0, %169 : index
      %extracted = tensor.extract %arg2[%171, %173, %175, %177] : tensor<?x?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?x?xf32>
    %132 = arith.muli %15, %4 : i64
    %133 = arith.select %42, %15, %132 : i64
    %134 = arith.select %42, %18, %16 : i64
    %135 = arith.muli %133, %5 : i64
    %136 = arith.addi %134, %c1_i64 : i64
    %137 = arith.cmpi slt, %5, %c0_i64 : i64
    %138 = arith.select %137, %133, %135 : i64
    %139 = arith.select %137, %136, %134 : i64
    %140 = arith.cmpi sle, %139, %c1_i64 : i64
    cf.assert %140, "must have at most one inferred (negative) dimension"
    %141 = arith.muli %7, %4 : i64
    %142 = arith.muli %141, %5 : i64
    %143 = arith.divsi %142, %138 : i64
    %144 = arith.select %14, %143, %7 : i64
    %145 = arith.select %42, %143, %4 : i64
    %146 = arith.select %137, %143, %5 : i64
    %from_elements_23 = tensor.from_elements %144, %145, %146 : tensor<3xi64>
    %reshape_24 = tensor.reshape %131(%from_elements_23) : (tensor<?x?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    %147 = arith.index_cast %126 : i64 to index
    %148 = arith.index_cast %127 : i64 to index
    %149 = arith.index_cast %146 : i64 to index
    %150 = arith.cmpi eq, %126, %144 : i64
    cf.assert %150, "mismatching contracting dimension"
    %151 = arith.cmpi eq, %128, %145 : i64
    cf.assert %151, "mismatching contracting dimension"
    %152 = tensor.empty(%147, %148, %149) : tensor<?x?x?xf32>
    %153 = linalg.fill ins(%cst : f32) outs(%152 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %154 = linalg.batch_matmul ins(%reshape_22, %reshape_24 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%153 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %155 = arith.muli %70, %5 : i64
    %156 = arith.select %137, %70, %155 : i64
    %157 = arith.select %137, %73, %71 : i64
    %158 = arith.cmpi sle, %157, %c1_i64 : i64
    cf.assert %158, "must have at most one inferred (negative) dimension"
    %159 = arith.muli %126, %127 : i64
    %160 = arith.muli %159, %146 : i64
    %161 = arith.divsi %160, %156 : i64
    %162 = arith.select %60, %161, %0 : i64
    %163 = arith.select %65, %161, %3 : i64
    %164 = arith.select %19, %161, %1 : i64
    %165 = arith.select %137, %161, %5 : i64
    %from_elements_25 = tensor.from_elements %162, %163, %164, %165 : tensor<4xi64>
    %reshape_26 = tensor.reshape %154(%from_elements_25) : (tensor<?x?x?xf32>, tensor<4xi64>) -> tensor<?x?x?x?xf32>
    return %reshape_26 : tensor<?x?x?x?xf32>
  }
}
