module {
  func.func @logsumexp(%arg0: memref<?x?xf32>, %arg1: memref<?xf32>) {
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant dense<0.000000e+00> : vector<4xf32>
    %c64_i32 = arith.constant 64 : i32
    %c64 = arith.constant 64 : index
    %c0_i32 = arith.constant 0 : i32
    %c128 = arith.constant 128 : index
    %c16 = arith.constant 16 : index
    %c7 = arith.constant 7 : index
    %c8 = arith.constant 8 : index
    %c129 = arith.constant 129 : index
    %c4 = arith.constant 4 : index
    %c-1 = arith.constant -1 : index
    %cst_1 = arith.constant 0x7F800000 : f32
    %cst_2 = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
    %dim_3 = memref.dim %arg0, %c1 : memref<?x?xf32>
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %0 = arith.addi %sizes#0, %c-1 : index
    %1 = arith.muli %0, %strides#0 : index
    %2 = arith.maxsi %1, %c0 : index
    %3 = arith.addi %sizes#1, %c-1 : index
    %4 = arith.maxsi %3, %c0 : index
    %5 = arith.addi %2, %4 : index
    %6 = arith.addi %5, %c1 : index
    %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%6], strides: [1] : memref<?x?xf32> to memref<?xf32, strided<[1]>>
    %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<?x?xf32> -> index
    %7 = arith.divui %intptr, %c4 : index
    %base_buffer_4, %offset_5, %sizes_6, %strides_7 = memref.extract_strided_metadata %arg1 : memref<?xf32> -> memref<f32>, index, index, index
    %8 = arith.addi %sizes_6, %c-1 : index
    %9 = arith.maxsi %8, %c0 : index
    %10 = arith.addi %9, %c1 : index
    %reinterpret_cast_8 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [%10], strides: [1] : memref<?xf32> to memref<?xf32, strided<[1]>>
    %11 = arith.remui %dim_3, %c4 : index
    %12 = arith.cmpi eq, %11, %c0 : index
    %13 = arith.cmpi sgt, %dim, %c1 : index
    %14 = arith.select %13, %strides#0, %c0 : index
    %15 = arith.remui %14, %c4 : index
    %16 = arith.cmpi eq, %15, %c0 : index
    %17 = arith.andi %12, %16 : i1
    %18 = arith.remui %7, %c4 : index
    %19 = arith.cmpi eq, %18, %c0 : index
    %20 = arith.andi %17, %19 : i1
    %21 = arith.cmpi slt, %dim_3, %c129 : index
    %22 = arith.andi %20, %21 : i1
    softmax.require %22, "{0} rows of length {1} do not meet the schedule's conditions on size, strides and alignment"(%dim, %dim_3)
    %23 = arith.addi %dim, %c7 : index
    %24 = arith.divui %23, %c8 : index
    softmax.launch %24 cost(%dim_3) scratch(%c0) {
    ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
      scf.for %arg2 = %first to %end step %c1 {
        %25 = arith.divui %worker, %c16 : index
        %26 = arith.remui %worker, %c16 : index
        %27 = arith.muli %arg2, %c8 : index
        %28 = arith.addi %27, %25 : index
        %29 = arith.cmpi slt, %28, %dim : index
        %30 = arith.select %29, %28, %c0 : index
        %31 = arith.select %29, %dim_3, %c0 : index
        %32 = arith.muli %26, %c4 : index
        %33 = arith.subi %31, %32 : index
        %34 = arith.minsi %33, %c128 : index
        %35 = arith.maxsi %34, %c0 : index
        %36 = arith.index_cast %35 : index to i32
        %37 = arith.cmpi sgt, %36, %c0_i32 : i32
        %38 = arith.addi %32, %c64 : index
        %39 = arith.cmpi sgt, %36, %c64_i32 : i32
        %40 = arith.muli %30, %strides#0 : index
        %41 = arith.addi %40, %32 : index
        %42 = vector.broadcast %37 : i1 to vector<4xi1>
        %43 = vector.maskedload %reinterpret_cast[%41], %42, %cst_0 {alignment = 16 : i64} : memref<?xf32, strided<[1]>>, vector<4xi1>, vector<4xf32> into vector<4xf32>
        %44 = vector.extract_strided_slice %43 {offsets = [0], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
        %45 = vector.extract_strided_slice %43 {offsets = [2], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
        %46 = arith.maximumf %44, %45 fastmath<nsz> : vector<2xf32>
        %47 = vector.extract %46[0] : f32 from vector<2xf32>
        %48 = vector.extract %46[1] : f32 from vector<2xf32>
        %49 = arith.maximumf %47, %48 fastmath<nsz> : f32
        %50 = arith.select %37, %49, %cst : f32
        %51 = arith.addi %40, %38 : index
        %52 = vector.broadcast %39 : i1 to vector<4xi1>
        %53 = vector.maskedload %reinterpret_cast[%51], %52, %cst_0 {alignment = 16 : i64} : memref<?xf32, strided<[1]>>, vector<4xi1>, vector<4xf32> into vector<4xf32>
        %54 = vector.extract_strided_slice %53 {offsets = [0], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
        %55 = vector.extract_strided_slice %53 {offsets = [2], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
        %56 = arith.maximumf %54, %55 fastmath<nsz> : vector<2xf32>
        %57 = vector.extract %56[0] : f32 from vector<2xf32>
        %58 = vector.extract %56[1] : f32 from vector<2xf32>
        %59 = arith.maximumf %57, %58 fastmath<nsz> : f32
        %60 = arith.select %39, %59, %cst : f32
        %61 = arith.maximumf %50, %60 fastmath<nsz> : f32
        %62 = arith.cmpf oeq, %61, %cst : f32
        %63 = arith.select %62, %cst_2, %61 : f32
        %64 = vector.broadcast %63 : f32 to vector<4xf32>
        %65 = arith.subf %43, %64 : vector<4xf32>
        %66 = softmax.decay %65 : vector<4xf32>
        %67 = vector.extract_strided_slice %66 {offsets = [0], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
        %68 = vector.extract_strided_slice %66 {offsets = [2], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
        %69 = arith.addf %67, %68 : vector<2xf32>
        %70 = vector.extract %69[0] : f32 from vector<2xf32>
        %71 = vector.extract %69[1] : f32 from vector<2xf32>
        %72 = arith.addf %70, %71 : f32
        %73 = arith.select %37, %72, %cst_2 : f32
        %74 = arith.subf %53, %64 : vector<4xf32>
        %75 = softmax.decay %74 : vector<4xf32>
        %76 = vector.extract_strided_slice %75 {offsets = [0], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
        %77 = vector.extract_strided_slice %75 {offsets = [2], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
        %78 = arith.addf %76, %77 : vector<2xf32>
        %79 = vector.extract %78[0] : f32 from vector<2xf32>
        %80 = vector.extract %78[1] : f32 from vector<2xf32>
        %81 = arith.addf %79, %80 : f32
        %82 = arith.select %39, %81, %cst_2 : f32
        %83 = arith.addf %73, %82 : f32
        %84 = arith.cmpf olt, %61, %cst_1 : f32
        %85 = arith.select %84, %83, %61 : f32
        %86:2 = softmax.all_reduce %61, %85 workers 16 stride 1 : f32, f32 {
        ^bb0(%arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32):
          %99:2 = softmax.merge (%arg3, %arg4), (%arg5, %arg6) : f32
          softmax.yield %99#0, %99#1 : f32, f32
        }
        %87 = arith.cmpi eq, %26, %c0 : index
        %88 = arith.andi %29, %87 : i1
        %89 = math.absf %86#0 : f32
        %90 = arith.cmpf oeq, %89, %cst_1 : f32
        %91 = arith.select %90, %cst_2, %86#0 : f32
        %92 = arith.cmpi eq, %dim_3, %c0 : index
        %93 = arith.subf %86#0, %91 : f32
        %94 = math.exp %93 : f32
        %95 = arith.mulf %94, %86#1 : f32
        %96 = arith.select %92, %cst_2, %95 : f32
        %97 = math.log %96 : f32
        %98 = arith.addf %91, %97 : f32
        scf.if %88 {
          memref.store %98, %reinterpret_cast_8[%30] : memref<?xf32, strided<[1]>>
        }
      }
      softmax.yield
    } {threads = 128 : i64}
    return
  }
}
