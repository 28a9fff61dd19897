module {
  func.func @main(%arg0: tensor<2x2x5x8xf32>, %arg1: tensor<2x2x7x8xf32>, %arg2: tensor<2x2x7x4xf32>) -> tensor<2x2x5x4xf32> {
    %0 = tosa.const_shape  {values = dense<[4, 5, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %1 = tosa.const_shape  {values = dense<[4, 8, 7]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %2 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %3 = tosa.const_shape  {values = dense<[2, 2, 5, 7]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %5 = "tosa.const"() <{values = dense<[0, 1, 2, 3, 4, 5, 6]> : tensor<7xi64>}> : () -> tensor<7xi64>
    %6 = tosa.const_shape  {values = dense<[1, 7]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %7 = tosa.const_shape  {values = dense<[1, 1, 5, 7]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %8 = tosa.const_shape  {values = dense<[4, 5, 7]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %9 = tosa.const_shape  {values = dense<[4, 7, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %10 = tosa.const_shape  {values = dense<[2, 2, 5, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %11 = "tosa.const"() <{values = dense<0.353553385> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %12 = "tosa.const"() <{values = dense<[[0], [1], [2], [3], [4]]> : tensor<5x1xi64>}> : () -> tensor<5x1xi64>
    %13 = "tosa.const"() <{values = dense<0> : tensor<1x1xi64>}> : () -> tensor<1x1xi64>
    %14 = "tosa.const"() <{values = dense<0xFF800000> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %15 = tosa.transpose %arg1 {perms = array<i32: 0, 1, 3, 2>} : (tensor<2x2x7x8xf32>) -> tensor<2x2x8x7xf32>
    %16 = tosa.reshape %arg0, %0 : (tensor<2x2x5x8xf32>, !tosa.shape<3>) -> tensor<4x5x8xf32>
    %17 = tosa.reshape %15, %1 : (tensor<2x2x8x7xf32>, !tosa.shape<3>) -> tensor<4x8x7xf32>
    %18 = tosa.matmul %16, %17, %2, %2 : (tensor<4x5x8xf32>, tensor<4x8x7xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<4x5x7xf32>
    %19 = tosa.reshape %18, %3 : (tensor<4x5x7xf32>, !tosa.shape<4>) -> tensor<2x2x5x7xf32>
    %20 = tosa.mul %19, %11, %4 : (tensor<2x2x5x7xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<2x2x5x7xf32>
    %21 = tosa.cast %5 : (tensor<7xi64>) -> tensor<7xi32>
    %22 = tosa.reshape %21, %6 : (tensor<7xi32>, !tosa.shape<2>) -> tensor<1x7xi32>
    %23 = tosa.cast %12 : (tensor<5x1xi64>) -> tensor<5x1xi32>
    %24 = tosa.sub %23, %22 : (tensor<5x1xi32>, tensor<1x7xi32>) -> tensor<5x7xi32>
    %25 = tosa.cast %24 : (tensor<5x7xi32>) -> tensor<5x7xi64>
    %26 = tosa.greater %13, %25 : (tensor<1x1xi64>, tensor<5x7xi64>) -> tensor<5x7xi1>
    %27 = tosa.reshape %26, %7 : (tensor<5x7xi1>, !tosa.shape<4>) -> tensor<1x1x5x7xi1>
    %28 = tosa.select %27, %14, %20 : (tensor<1x1x5x7xi1>, tensor<1x1x1x1xf32>, tensor<2x2x5x7xf32>) -> tensor<2x2x5x7xf32>
    %29 = tosa.reduce_max %28 {axis = 3 : i32} : (tensor<2x2x5x7xf32>) -> tensor<2x2x5x1xf32>
    %30 = tosa.sub %28, %29 : (tensor<2x2x5x7xf32>, tensor<2x2x5x1xf32>) -> tensor<2x2x5x7xf32>
    %31 = tosa.exp %30 : (tensor<2x2x5x7xf32>) -> tensor<2x2x5x7xf32>
    %32 = tosa.reduce_sum %31 {axis = 3 : i32} : (tensor<2x2x5x7xf32>) -> tensor<2x2x5x1xf32>
    %33 = tosa.reciprocal %32 : (tensor<2x2x5x1xf32>) -> tensor<2x2x5x1xf32>
    %34 = tosa.mul %31, %33, %4 : (tensor<2x2x5x7xf32>, tensor<2x2x5x1xf32>, tensor<1xi8>) -> tensor<2x2x5x7xf32>
    %35 = tosa.reshape %34, %8 : (tensor<2x2x5x7xf32>, !tosa.shape<3>) -> tensor<4x5x7xf32>
    %36 = tosa.reshape %arg2, %9 : (tensor<2x2x7x4xf32>, !tosa.shape<3>) -> tensor<4x7x4xf32>
    %37 = tosa.matmul %35, %36, %2, %2 : (tensor<4x5x7xf32>, tensor<4x7x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<4x5x4xf32>
    %38 = tosa.reshape %37, %10 : (tensor<4x5x4xf32>, !tosa.shape<4>) -> tensor<2x2x5x4xf32>
    return %38 : tensor<2x2x5x4xf32>
  }
}
