// RUN: softmax-opt %s --split-input-file --verify-diagnostics

// expected-note @below {{this value is not an axis}}
func.func @outside(%x: f32, %j: index) {
  // expected-error @below {{needs the axis of a kernel or of a range after 'over'}}
  %m = softmax.reduce max %x over %j : f32
  return
}

// -----

func.func @not_an_axis(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-note @below {{this value is not an axis}}
    %k = arith.addi %j, %j : index
    // expected-error @below {{needs one of its kernel's axes after 'over'}}
    %m = softmax.reduce max %x over %k : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @bitwise_floats(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{'or' needs integers, but the value is 'f32'}}
    %m = softmax.reduce or %x over %j : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @argmax_integers(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{'argmax' needs floats, but the value is 'index'}}
    %m = softmax.reduce argmax %j over %j : index
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @moving_pick(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{needs an index that does not vary along its axis}}
    %y = softmax.pick %x at %j over %j : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @no_weight(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{needs at least one weight, and one sum for each}}
    %m = softmax.online %x weights() over %j : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @missing_sum(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{needs at least one weight, and one sum for each}}
    %m:2 = "softmax.online"(%x, %x, %x, %j) : (f32, f32, f32, index) -> (f32, f32)
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @online_types(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{needs one type for its score, weights and results}}
    %m:2 = "softmax.online"(%x, %x, %j) : (f32, f32, index) -> (f32, f64)
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @empty_block(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{attribute 'block' failed to satisfy constraint}}
    %m:2 = softmax.online %x weights(%x) over %j block 0 : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @huge_block(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{attribute 'block' failed to satisfy constraint}}
    %m:2 = softmax.online %x weights(%x) over %j block 1073741825 : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @same_axis(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{needs different axes after 'over' and 'into'}}
    %t:2 = softmax.top_k %x over %j into %j : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @rank_not_an_axis(%n: index, %X: tensor<?xf32>) {
  // expected-note @below {{this value is not an axis}}
  %k = arith.constant 5 : index
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{needs one of its kernel's axes after 'into'}}
    %t:2 = softmax.top_k %x over %j into %k : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @varies_along_rank(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n, %k < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{needs a value that does not vary along the axis after 'into'}}
    %t:2 = softmax.top_k %x over %k into %j : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @moment_twice(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{has a value twice in one group}}
    %t:6 = softmax.moments %x below(%x, %x) over %j : f32
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @moment_without_results(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{needs one type for its values and results, and the results of each value}}
    %t:2 = "softmax.moments"(%x, %x, %j) <{operandSegmentSizes = array<i32: 1, 0, 0, 1, 0, 1>}> : (f32, f32, index) -> (f32, f32)
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @varying_amount(%X: tensor<4xf32>, %Y: tensor<f32>) -> tensor<f32> {
  %n = arith.constant 4 : index
  %y = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<4xf32>) outs(%Y[] : tensor<f32>) {
    // expected-error @+1 {{needs an amount that does not vary along its axis}}
    %found, %total = softmax.search %x exceeding %x over %j : f32
    softmax.yield %total : f32
  }
  return %y : tensor<f32>
}
