#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
#map3 = affine_map<(d0, d1) -> (d1)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map6 = affine_map<(d0, d1, d2, d3) -> ()>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<?x?x?x?xf32>, %arg1: tensor<?x?x?x?xf32>, %arg2: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %c8_i64 = arith.constant 8 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_2 = arith.constant 2.8284271247461903 : f64
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %dim_3 = tensor.dim %arg0, %c2 : tensor<?x?x?x?xf32>
    %1 = arith.index_cast %dim_3 : index to i64
    %dim_4 = tensor.dim %arg2, %c1 : tensor<?x?x?x?xf32>
    %2 = arith.index_cast %dim_4 : index to i64
    %dim_5 = tensor.dim %arg2, %c2 : tensor<?x?x?x?xf32>
    %3 = arith.index_cast %dim_5 : index to i64
    %dim_6 = tensor.dim %arg2, %c3 : tensor<?x?x?x?xf32>
    %4 = arith.index_cast %dim_6 : index to i64
    %dim_7 = tensor.dim %arg1, %c0 : tensor<?x?x?x?xf32>
    %dim_8 = tensor.dim %arg1, %c1 : tensor<?x?x?x?xf32>
    %dim_9 = tensor.dim %arg1, %c2 : tensor<?x?x?x?xf32>
    %5 = tensor.empty(%dim_7, %dim_8, %dim_9) : tensor<?x?x8x?xf32>
    %cast = tensor.cast %arg1 : tensor<?x?x?x?xf32> to tensor<?x?x?x8xf32>
    %transposed = linalg.transpose ins(%cast : tensor<?x?x?x8xf32>) outs(%5 : tensor<?x?x8x?xf32>) permutation = [0, 1, 3, 2] 
    %6 = arith.muli %0, %2 : i64
    %7 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %7, "unimplemented: dynamic negative broadcast sizes"
    %8 = arith.cmpi sge, %2, %c0_i64 : i64
    cf.assert %8, "unimplemented: dynamic negative broadcast sizes"
    %9 = arith.cmpi sge, %1, %c0_i64 : i64
    cf.assert %9, "unimplemented: dynamic negative broadcast sizes"
    %10 = tensor.empty(%dim, %dim_4, %dim_3) : tensor<?x?x?x8xf32>
    %11 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%10 : tensor<?x?x?x8xf32>) {
    ^bb0(%out: f32):
      %149 = linalg.index 0 : index
      %150 = linalg.index 1 : index
      %151 = linalg.index 2 : index
      %152 = linalg.index 3 : index
      %153 = arith.cmpi eq, %dim, %c1 : index
      %154 = arith.select %153, %c0, %149 : index
      %dim_21 = tensor.dim %arg0, %c1 : tensor<?x?x?x?xf32>
      %155 = arith.cmpi eq, %dim_21, %c1 : index
      %156 = arith.select %155, %c0, %150 : index
      %157 = arith.cmpi eq, %dim_3, %c1 : index
      %158 = arith.select %157, %c0, %151 : index
      %dim_22 = tensor.dim %arg0, %c3 : tensor<?x?x?x?xf32>
      %159 = arith.cmpi eq, %dim_22, %c1 : index
      %160 = arith.select %159, %c0, %152 : index
      %extracted = tensor.extract %arg0[%154, %156, %158, %160] : tensor<?x?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?x8xf32>
    %12 = arith.cmpi slt, %6, %c0_i64 : i64
    %13 = arith.select %12, %c1_i64, %6 : i64
    %14 = arith.extui %12 : i1 to i64
    %15 = arith.muli %13, %1 : i64
    %16 = arith.addi %14, %c1_i64 : i64
    %17 = arith.cmpi slt, %1, %c0_i64 : i64
    %18 = arith.select %17, %13, %15 : i64
    %19 = arith.select %17, %16, %14 : i64
    %20 = arith.muli %18, %c8_i64 : i64
    %21 = arith.cmpi sle, %19, %c1_i64 : i64
    cf.assert %21, "must have at most one inferred (negative) dimension"
    %22 = arith.muli %6, %1 : i64
    %23 = arith.muli %22, %c8_i64 : i64
    %24 = arith.divsi %23, %20 : i64
    %25 = arith.select %12, %24, %6 : i64
    %26 = arith.select %17, %24, %1 : i64
    %from_elements = tensor.from_elements %25, %26, %c8_i64 : tensor<3xi64>
    %reshape = tensor.reshape %11(%from_elements) : (tensor<?x?x?x8xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    cf.assert %7, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %8, "unimplemented: dynamic negative broadcast sizes"
    %27 = arith.cmpi sge, %3, %c0_i64 : i64
    cf.assert %27, "unimplemented: dynamic negative broadcast sizes"
    %28 = tensor.empty(%dim, %dim_4, %dim_5) : tensor<?x?x8x?xf32>
    %29 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%28 : tensor<?x?x8x?xf32>) {
    ^bb0(%out: f32):
      %149 = linalg.index 0 : index
      %150 = linalg.index 1 : index
      %151 = linalg.index 2 : index
      %152 = linalg.index 3 : index
      %153 = arith.cmpi eq, %dim_7, %c1 : index
      %154 = arith.select %153, %c0, %149 : index
      %155 = arith.cmpi eq, %dim_8, %c1 : index
      %156 = arith.select %155, %c0, %150 : index
      %157 = arith.cmpi eq, %dim_9, %c1 : index
      %158 = arith.select %157, %c0, %152 : index
      %extracted = tensor.extract %transposed[%154, %156, %151, %158] : tensor<?x?x8x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x8x?xf32>
    %30 = arith.muli %13, %c8_i64 : i64
    %31 = arith.muli %30, %3 : i64
    %32 = arith.cmpi slt, %3, %c0_i64 : i64
    %33 = arith.select %32, %30, %31 : i64
    %34 = arith.select %32, %16, %14 : i64
    %35 = arith.cmpi sle, %34, %c1_i64 : i64
    cf.assert %35, "must have at most one inferred (negative) dimension"
    %36 = arith.muli %6, %c8_i64 : i64
    %37 = arith.muli %36, %3 : i64
    %38 = arith.divsi %37, %33 : i64
    %39 = arith.select %12, %38, %6 : i64
    %40 = arith.select %32, %38, %3 : i64
    %from_elements_10 = tensor.from_elements %39, %c8_i64, %40 : tensor<3xi64>
    %reshape_11 = tensor.reshape %29(%from_elements_10) : (tensor<?x?x8x?xf32>, tensor<3xi64>) -> tensor<?x8x?xf32>
    %41 = arith.index_cast %25 : i64 to index
    %42 = arith.index_cast %26 : i64 to index
    %43 = arith.index_cast %40 : i64 to index
    %44 = arith.cmpi eq, %25, %39 : i64
    cf.assert %44, "mismatching contracting dimension"
    %45 = tensor.empty(%41, %42, %43) : tensor<?x?x?xf32>
    %46 = linalg.fill ins(%cst : f32) outs(%45 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %47 = linalg.batch_matmul ins(%reshape, %reshape_11 : tensor<?x?x8xf32>, tensor<?x8x?xf32>) outs(%46 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %48 = arith.cmpi slt, %0, %c0_i64 : i64
    %49 = arith.select %48, %c1_i64, %0 : i64
    %50 = arith.extui %48 : i1 to i64
    %51 = arith.muli %49, %2 : i64
    %52 = arith.addi %50, %c1_i64 : i64
    %53 = arith.cmpi slt, %2, %c0_i64 : i64
    %54 = arith.select %53, %49, %51 : i64
    %55 = arith.select %53, %52, %50 : i64
    %56 = arith.muli %54, %1 : i64
    %57 = arith.addi %55, %c1_i64 : i64
    %58 = arith.select %17, %54, %56 : i64
    %59 = arith.select %17, %57, %55 : i64
    %60 = arith.muli %58, %3 : i64
    %61 = arith.addi %59, %c1_i64 : i64
    %62 = arith.select %32, %58, %60 : i64
    %63 = arith.select %32, %61, %59 : i64
    %64 = arith.cmpi sle, %63, %c1_i64 : i64
    cf.assert %64, "must have at most one inferred (negative) dimension"
    %65 = arith.muli %25, %26 : i64
    %66 = arith.muli %65, %40 : i64
    %67 = arith.divsi %66, %62 : i64
    %68 = arith.select %48, %67, %0 : i64
    %69 = arith.select %53, %67, %2 : i64
    %70 = arith.select %17, %67, %1 : i64
    %71 = arith.select %32, %67, %3 : i64
    %from_elements_12 = tensor.from_elements %68, %69, %70, %71 : tensor<4xi64>
    %reshape_13 = tensor.reshape %47(%from_elements_12) : (tensor<?x?x?xf32>, tensor<4xi64>) -> tensor<?x?x?x?xf32>
    %72 = arith.index_cast %68 : i64 to index
    %73 = arith.index_cast %69 : i64 to index
    %74 = arith.index_cast %70 : i64 to index
    %75 = arith.index_cast %71 : i64 to index
    %76 = tensor.empty(%72, %73, %74, %75) : tensor<?x?x?x?xf32>
    %77 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%reshape_13 : tensor<?x?x?x?xf32>) outs(%76 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %149 = arith.truncf %cst_2 : f64 to f32
      %150 = arith.divf %in, %149 : f32
      linalg.yield %150 : f32
    } -> tensor<?x?x?x?xf32>
    %78 = tensor.empty(%dim_3) : tensor<?xi64>
    %79 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel"]} outs(%78 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %149 = linalg.index 0 : index
      %150 = arith.index_cast %149 : index to i64
      linalg.yield %150 : i64
    } -> tensor<?xi64>
    %expanded = tensor.expand_shape %79 [[0, 1]] output_shape [%dim_3, 1] : tensor<?xi64> into tensor<?x1xi64>
    %80 = tensor.empty(%dim_5) : tensor<?xi64>
    %81 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel"]} outs(%80 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %149 = linalg.index 0 : index
      %150 = arith.index_cast %149 : index to i64
      linalg.yield %150 : i64
    } -> tensor<?xi64>
    %82 = tensor.empty(%dim_3, %dim_5) : tensor<?x?xi64>
    %83 = linalg.generic {indexing_maps = [#map2, #map3, #map4], iterator_types = ["parallel", "parallel"]} ins(%expanded, %81 : tensor<?x1xi64>, tensor<?xi64>) outs(%82 : tensor<?x?xi64>) {
    ^bb0(%in: i64, %in_21: i64, %out: i64):
      %149 = arith.subi %in, %in_21 : i64
      linalg.yield %149 : i64
    } -> tensor<?x?xi64>
    %84 = tensor.empty(%dim_3, %dim_5) : tensor<?x?xi1>
    %85 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%83 : tensor<?x?xi64>) outs(%84 : tensor<?x?xi1>) {
    ^bb0(%in: i64, %out: i1):
      %149 = arith.cmpi slt, %in, %c0_i64 : i64
      linalg.yield %149 : i1
    } -> tensor<?x?xi1>
    %86 = arith.cmpi eq, %dim_3, %74 : index
    cf.assert %86, "mismatched size for broadcast"
    %87 = arith.cmpi eq, %dim_5, %75 : index
    cf.assert %87, "mismatched size for broadcast"
    %88 = tensor.empty(%72, %73, %dim_3, %dim_5) : tensor<?x?x?x?xf32>
    %89 = linalg.generic {indexing_maps = [#map5, #map6, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%85, %cst_1, %77 : tensor<?x?xi1>, tensor<f32>, tensor<?x?x?x?xf32>) outs(%88 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: i1, %in_21: f32, %in_22: f32, %out: f32):
      %149 = arith.select %in, %in_21, %in_22 : f32
      linalg.yield %149 : f32
    } -> tensor<?x?x?x?xf32>
    %90 = tensor.empty(%72, %73, %dim_3) : tensor<?x?x?xi64>
    %91 = linalg.fill ins(%c0_i64 : i64) outs(%90 : tensor<?x?x?xi64>) -> tensor<?x?x?xi64>
    %92 = tensor.empty(%72, %73, %dim_3) : tensor<?x?x?xf32>
    %93 = linalg.fill ins(%cst_0 : f32) outs(%92 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %94:2 = linalg.generic {indexing_maps = [#map, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%89 : tensor<?x?x?x?xf32>) outs(%93, %91 : tensor<?x?x?xf32>, tensor<?x?x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_21: i64):
      %149 = linalg.index 3 : index
      %150 = arith.index_cast %149 : index to i64
      %151 = arith.maximumf %in, %out : f32
      %152 = arith.cmpf ogt, %in, %out : f32
      %153 = arith.select %152, %150, %out_21 : i64
      linalg.yield %151, %153 : f32, i64
    } -> (tensor<?x?x?xf32>, tensor<?x?x?xi64>)
    %expanded_14 = tensor.expand_shape %94#0 [[0], [1], [2, 3]] output_shape [%72, %73, %dim_3, 1] : tensor<?x?x?xf32> into tensor<?x?x?x1xf32>
    %95 = linalg.generic {indexing_maps = [#map, #map8, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%89, %expanded_14 : tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) outs(%88 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %in_21: f32, %out: f32):
      %149 = arith.subf %in, %in_21 : f32
      linalg.yield %149 : f32
    } -> tensor<?x?x?x?xf32>
    %96 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%95 : tensor<?x?x?x?xf32>) outs(%88 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %149 = math.exp %in : f32
      linalg.yield %149 : f32
    } -> tensor<?x?x?x?xf32>
    %97 = tensor.empty(%72, %73, %dim_3) : tensor<?x?x?x1xf32>
    %98 = linalg.fill ins(%cst : f32) outs(%97 : tensor<?x?x?x1xf32>) -> tensor<?x?x?x1xf32>
    %99 = linalg.generic {indexing_maps = [#map, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%96 : tensor<?x?x?x?xf32>) outs(%98 : tensor<?x?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %149 = arith.addf %in, %out : f32
      linalg.yield %149 : f32
    } -> tensor<?x?x?x1xf32>
    %100 = linalg.generic {indexing_maps = [#map, #map8, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%96, %99 : tensor<?x?x?x?xf32>, tensor<?x?x?x1xf32>) outs(%88 : tensor<?x?x?x?xf32>) {
    ^bb0(%in: f32, %in_21: f32, %out: f32):
      %149 = arith.divf %in, %in_21 : f32
      linalg.yield %149 : f32
    } -> tensor<?x?x?x?xf32>
    cf.assert %7, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %8, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %9, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %27, "unimplemented: dynamic negative broadcast sizes"
    %101 = tensor.empty(%dim, %dim_4, %dim_3, %dim_5) : tensor<?x?x?x?xf32>
    %102 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%101 : tensor<?x?x?x?xf32>) {
    ^bb0(%out: f32):
      %149 = linalg.index 0 : index
      %150 = linalg.index 1 : index
      %151 = linalg.index 2 : index
      %152 = linalg.index 3 : index
      %153 = arith.cmpi eq, %72, %c1 : index
      %154 = arith.select %153, %c0, %149 : index
      %155 = arith.cmpi eq, %73, %c1 : index
      %156 = arith.select %155, %c0, %150 : index
      %157 = arith.cmpi eq, %dim_3, %c1 : index
      %158 = arith.select %157, %c0, %151 : index
      %159 = arith.cmpi eq, %dim_5, %c1 : index
      %160 = arith.select %159, %c0, %152 : index
      %extracted = tensor.extract %100[%154, %156, %158, %160] : tensor<?x?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?x?xf32>
    %103 = arith.muli %18, %3 : i64
    %104 = arith.addi %19, %c1_i64 : i64
    %105 = arith.select %32, %18, %103 : i64
    %106 = arith.select %32, %104, %19 : i64
    %107 = arith.cmpi sle, %106, %c1_i64 : i64
    cf.assert %107, "must have at most one inferred (negative) dimension"
    %108 = arith.muli %22, %3 : i64
    %109 = arith.divsi %108, %105 : i64
    %110 = arith.select %12, %109, %6 : i64
    %111 = arith.select %17, %109, %1 : i64
    %112 = arith.select %32, %109, %3 : i64
    %from_elements_15 = tensor.from_elements %110, %111, %112 : tensor<3xi64>
    %reshape_16 = tensor.reshape %102(%from_elements_15) : (tensor<?x?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    cf.assert %7, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %8, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %27, "unimplemented: dynamic negative broadcast sizes"
    %113 = arith.cmpi sge, %4, %c0_i64 : i64
    cf.assert %113, "unimplemented: dynamic negative broadcast sizes"
    %114 = tensor.empty(%dim, %dim_4, %dim_5, %dim_6) : tensor<?x?x?x?xf32>
    %115 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%114 : tensor<?x?x?x?xf32>) {
    ^bb0(%out: f32):
      %149 = linalg.index 0 : index
      %150 = linalg.index 1 : index
      %151 = linalg.index 2 : index
      %152 = linalg.index 3 : index
      %dim_21 = tensor.dim %arg2, %c0 : tensor<?x?x?x?xf32>
      %153 = arith.cmpi eq, %dim_21, %c1 : index
      %154 = arith.select %153, %c0, %149 : index
      %155 = arith.cmpi eq, %dim_4, %c1 : index
      %156 = arith.select %155, %c0, %150 : index
      %157 = arith.cmpi eq, %dim_5, %c1 : index
      %158 = arith.select %157, %c0, %151 : index
      %159 = arith.cmpi eq, %dim_6, %c1 : index
      %160 = arith.select %159, %c0, %152 : index
      %extracted = tensor.extract %arg2[%154, %156, %158, %160] : tensor<?x?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?x?xf32>
    %116 = arith.muli %13, %3 : i64
    %117 = arith.select %32, %13, %116 : i64
    %118 = arith.muli %117, %4 : i64
    %119 = arith.addi %34, %c1_i64 : i64
    %120 = arith.cmpi slt, %4, %c0_i64 : i64
    %121 = arith.select %120, %117, %118 : i64
    %122 = arith.select %120, %119, %34 : i64
    %123 = arith.cmpi sle, %122, %c1_i64 : i64
    cf.assert %123, "must have at most one inferred (negative) dimension"
    %124 = arith.muli %6, %3 : i64
    %125 = arith.muli %124, %4 : i64
    %126 = arith.divsi %125, %121 : i64
    %127 = arith.select %12, %126, %6 : i64
    %128 = arith.select %32, %126, %3 : i64
    %129 = arith.select %120, %126, %4 : i64
    %from_elements_17 = tensor.from_elements %127, %128, %129 : tensor<3xi64>
    %reshape_18 = tensor.reshape %115(%from_elements_17) : (tensor<?x?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    %130 = arith.index_cast %110 : i64 to index
    %131 = arith.index_cast %111 : i64 to index
    %132 = arith.index_cast %129 : i64 to index
    %133 = arith.cmpi eq, %110, %127 : i64
    cf.assert %133, "mismatching contracting dimension"
    %134 = arith.cmpi eq, %112, %128 : i64
    cf.assert %134, "mismatching contracting dimension"
    %135 = tensor.empty(%130, %131, %132) : tensor<?x?x?xf32>
    %136 = linalg.fill ins(%cst : f32) outs(%135 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %137 = linalg.batch_matmul ins(%reshape_16, %reshape_18 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%136 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %138 = arith.muli %58, %4 : i64
    %139 = arith.select %120, %58, %138 : i64
    %140 = arith.select %120, %61, %59 : i64
    %141 = arith.cmpi sle, %140, %c1_i64 : i64
    cf.assert %141, "must have at most one inferred (negative) dimension"
    %142 = arith.muli %110, %111 : i64
    %143 = arith.muli %142, %129 : i64
    %144 = arith.divsi %143, %139 : i64
    %145 = arith.select %48, %144, %0 : i64
    %146 = arith.select %53, %144, %2 : i64
    %147 = arith.select %17, %144, %1 : i64
    %148 = arith.select %120, %144, %4 : i64
    %from_elements_19 = tensor.from_elements %145, %146, %147, %148 : tensor<4xi64>
    %reshape_20 = tensor.reshape %137(%from_elements_19) : (tensor<?x?x?xf32>, tensor<4xi64>) -> tensor<?x?x?x?xf32>
    return %reshape_20 : tensor<?x?x?x?xf32>
  }
}
