// Ops that stay upstream's, with sizes and indices that only a call can settle.

!v = tensor<?xf32>
!m = tensor<?x?xf32>

func.func @product(%x: !m, %start: !v) -> !v {
  %y = linalg.reduce {arith.mulf} ins(%x : !m) outs(%start : !v) dimensions = [1]
  return %y : !v
}

// y[i] is the product over k of x[2i + k] * w[k].
#window = {iterator_types = ["parallel", "reduction"], indexing_maps = [
  affine_map<(i, k) -> (2 * i + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>]}
func.func @window(%x: !v, %w: !v, %start: !v) -> !v {
  %y = linalg.generic #window ins(%x, %w : !v, !v) outs(%start : !v) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %ab = arith.mulf %a, %b : f32
    %abc = arith.mulf %ab, %c : f32
    linalg.yield %abc : f32
  } -> !v
  return %y : !v
}

// y[(9 - i) mod 4] and z[2 - i floordiv 2] both sum x[i].
#scatter = {iterator_types = ["reduction"], indexing_maps = [
  affine_map<(i) -> (i)>, affine_map<(i) -> ((9 - i) mod 4)>, affine_map<(i) -> (2 - i floordiv 2)>]}
func.func @scatter(%x: !v, %y0: !v, %z0: !v) -> !v {
  %y, %z = linalg.generic #scatter ins(%x : !v) outs(%y0, %z0 : !v, !v) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %ab = arith.addf %a, %b : f32
    %ac = arith.addf %a, %c : f32
    linalg.yield %ab, %ac : f32, f32
  } -> (!v, !v)
  %both = tensor.concat dim(0) %y, %z : (!v, !v) -> !v
  return %both : !v
}

func.func @diagonal(%x: !v, %square: !m) -> !m {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
                       iterator_types = ["parallel"]} ins(%x : !v) outs(%square : !m) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> !m
  return %y : !m
}

func.func @slice(%x: !v, %first: index, %count: index, %step: index) -> !v {
  %y = tensor.extract_slice %x[%first] [%count] [%step] : !v to !v
  return %y : !v
}

func.func @insert_row(%row: !v, %x: !m, %at: index, %count: index) -> !m {
  %y = tensor.insert_slice %row into %x[%at, 1] [1, %count] [1, 1] : !v into !m
  return %y : !m
}

func.func @fill_with_element(%x: !v, %at: index) -> tensor<2xf32> {
  %value = tensor.extract %x[%at] : !v
  %empty = tensor.empty() : tensor<2xf32>
  %y = linalg.fill ins(%value : f32) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

func.func @set_element(%x: !v, %at: index, %value: f32) -> !v {
  %y = tensor.insert %value into %x[%at] : !v
  return %y : !v
}

func.func @fours(%x: !v, %rows: index) -> tensor<?x4xf32> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 4] : !v into tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

func.func @pad(%x: !v, %before: index) -> tensor<6xf32> {
  %zero = arith.constant 0.0 : f32
  %y = tensor.pad %x low[%before] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : !v to tensor<6xf32>
  return %y : tensor<6xf32>
}

func.func @stack(%x: !m, %y: !m) -> tensor<3x?xf32> {
  %z = tensor.concat dim(0) %x, %y : (!m, !m) -> tensor<3x?xf32>
  return %z : tensor<3x?xf32>
}

// y[i] = x[i + 1] for each i below `count` but 1.
func.func @shift_in_loop(%x: !v, %start: !v, %count: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %count step %c1 iter_args(%z = %start) -> !v {
    %next = arith.addi %i, %c1 : index
    %skips = arith.cmpi eq, %i, %c1 : index
    %after = scf.if %skips -> !v {
      scf.yield %z : !v
    } else {
      %value = tensor.extract %x[%next] : !v
      %new = tensor.insert %value into %z[%i] : !v
      scf.yield %new : !v
    }
    scf.yield %after : !v
  }
  return %y : !v
}

// y[to[i]] = x[from[i]]
func.func @indexed_by_data(%x: !v, %start: !v, %from: tensor<3xindex>, %to: tensor<3xindex>) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%z = %start) -> !v {
    %source = tensor.extract %from[%i] : tensor<3xindex>
    %target = tensor.extract %to[%i] : tensor<3xindex>
    %value = tensor.extract %x[%source] : !v
    %new = tensor.insert %value into %z[%target] : !v
    scf.yield %new : !v
  }
  return %y : !v
}

func.func @slice_at_data(%x: !v, %at: tensor<index>) -> tensor<2xf32> {
  %first = tensor.extract %at[] : tensor<index>
  %y = tensor.extract_slice %x[%first] [2] [1] : !v to tensor<2xf32>
  return %y : tensor<2xf32>
}

func.func @softmax_in_loop(%x: !m, %turns: index) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %turns step %c1 iter_args(%z = %x) -> !m {
    %p = softmax.softmax %z axis(-1) : !m
    scf.yield %p : !m
  }
  return %y : !m
}

// (a, b) becomes (b, softmax(a)) at each turn.
func.func @swap_in_loop(%x: tensor<5xf32>, %y: tensor<5xf32>, %turns: index) -> tensor<10xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %turns step %c1 iter_args(%a = %x, %b = %y)
      -> (tensor<5xf32>, tensor<5xf32>) {
    %p = softmax.softmax %a axis(0) : tensor<5xf32>
    scf.yield %b, %p : tensor<5xf32>, tensor<5xf32>
  }
  %both = tensor.concat dim(0) %r#0, %r#1 : (tensor<5xf32>, tensor<5xf32>) -> tensor<10xf32>
  return %both : tensor<10xf32>
}

func.func @replace_in_loop(%x: !v, %other: !v, %turns: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %turns step %c1 iter_args(%z = %x) -> !v {
    %p = softmax.softmax %other axis(0) : !v
    scf.yield %p : !v
  }
  return %y : !v
}

func.func @softmax_in_while(%x: tensor<5xf32>, %turns: index) -> tensor<5xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y:2 = scf.while (%z = %x, %left = %turns) : (tensor<5xf32>, index) -> (tensor<5xf32>, index) {
    %more = arith.cmpi sgt, %left, %c0 : index
    scf.condition(%more) %z, %left : tensor<5xf32>, index
  } do {
  ^bb0(%z: tensor<5xf32>, %left: index):
    %p = softmax.softmax %z axis(0) : tensor<5xf32>
    %fewer = arith.subi %left, %c1 : index
    scf.yield %p, %fewer : tensor<5xf32>, index
  }
  return %y#0 : tensor<5xf32>
}

// These two become kernels.
func.func @convolve(%x: !v, %w: !v, %start: !v) -> !v {
  %y = linalg.conv_1d ins(%x, %w : !v, !v) outs(%start : !v) -> !v
  return %y : !v
}

func.func @reverse(%x: !v, %like: !v) -> !v {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (4 - i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x : !v) outs(%like : !v) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> !v
  return %y : !v
}

func.func @softmax_in_if(%x: !v, %wanted: i1) -> !v {
  %y = scf.if %wanted -> !v {
    %p = softmax.softmax %x axis(0) : !v
    scf.yield %p : !v
  } else {
    scf.yield %x : !v
  }
  return %y : !v
}

func.func @softmax_in_affine_for(%x: !v) -> !v {
  %y = affine.for %turn = 0 to 3 iter_args(%last = %x) -> !v {
    %p = softmax.softmax %last axis(0) : !v
    affine.yield %p : !v
  }
  return %y : !v
}

func.func @pack(%x: tensor<4x8xf32>, %tiles: tensor<2x2x2x4xf32>) -> tensor<2x2x2x4xf32> {
  %y = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %tiles
      : tensor<4x8xf32> -> tensor<2x2x2x4xf32>
  return %y : tensor<2x2x2x4xf32>
}

func.func @gather(%x: tensor<4x8xf32>, %rows: tensor<3x1xindex>) -> tensor<3x8xf32> {
  %y = tensor.gather %x[%rows] gather_dims([0])
      : (tensor<4x8xf32>, tensor<3x1xindex>) -> tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}
