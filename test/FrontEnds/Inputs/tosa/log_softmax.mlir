module {
  func.func @main(%arg0: tensor<5x37xf32>) -> tensor<5x37xf32> {
    %0 = tosa.reduce_max %arg0 {axis = 1 : i32} : (tensor<5x37xf32>) -> tensor<5x1xf32>
    %1 = tosa.sub %arg0, %0 : (tensor<5x37xf32>, tensor<5x1xf32>) -> tensor<5x37xf32>
    %2 = tosa.exp %1 : (tensor<5x37xf32>) -> tensor<5x37xf32>
    %3 = tosa.reduce_sum %2 {axis = 1 : i32} : (tensor<5x37xf32>) -> tensor<5x1xf32>
    %4 = tosa.log %3 : (tensor<5x1xf32>) -> tensor<5x1xf32>
    %5 = tosa.sub %1, %4 : (tensor<5x37xf32>, tensor<5x1xf32>) -> tensor<5x37xf32>
    return %5 : tensor<5x37xf32>
  }
}
