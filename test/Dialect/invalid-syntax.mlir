// RUN: softmax-opt %s --split-input-file --verify-diagnostics

func.func @no_extent(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{expected '<'}}
  %r = softmax.kernel (%j) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

// expected-note @below {{prior use here}}
func.func @extent_type(%n: i32, %X: tensor<?xf32>) {
  // expected-error @below {{expects different type than prior uses: 'index' vs 'i32'}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @unknown_axis(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{'%n' is not one of this kernel's axes}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%n] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @element_as_index(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{'%x' is not one of this kernel's axes}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%x] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @no_index(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{expected SSA operand}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @huge_index(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{integer value too large}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[99999999999999999999] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @constant_divisor(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{expected SSA operand}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j floordiv 2] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @no_equals(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{expected '='}}
  %r = softmax.kernel (%j < %n) ins(%X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @scalar_buffer(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{invalid kind of type specified}}
  %r = softmax.kernel (%j < %n) ins(%x = %n[] : index) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @no_outs(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{expected 'outs'}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @bare_schedule(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>)
      // expected-error @below {{invalid kind of attribute specified}}
      schedule #softmax.schedule<> {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @unknown_kind(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{expected string or keyword containing one of the following enum values}}
    %m = softmax.reduce mean %x over %j : f32
    softmax.yield %x : f32
  }
  return
}
