// Spellings of a softmax along the last axis that no tool at hand emits.

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!rows = tensor<5x37xf32>
!column = tensor<5xf32>

// IREE's: the subtraction and the exponential stand twice, and the max passes over NaNs.
func.func @repeated_exp(%x: !rows) -> !rows {
  %lowest = arith.constant dense<-3.40282347E+38> : !column
  %zeros = arith.constant dense<0.0> : !column
  %max = linalg.reduce { arith.maxnumf } ins(%x : !rows) outs(%lowest : !column) dimensions = [1]
  %sum = linalg.generic {indexing_maps = [#all, #row, #row],
                         iterator_types = ["parallel", "reduction"]}
      ins(%x, %max : !rows, !column) outs(%zeros : !column) {
  ^bb0(%s: f32, %m: f32, %total: f32):
    %t = arith.subf %s, %m : f32
    %e = math.exp %t : f32
    %next = arith.addf %e, %total : f32
    linalg.yield %next : f32
  } -> !column
  %p = linalg.generic {indexing_maps = [#all, #row, #row, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x, %max, %sum : !rows, !column, !column) outs(%x : !rows) {
  ^bb0(%s: f32, %m: f32, %d: f32, %unused: f32):
    %t = arith.subf %s, %m : f32
    %e = math.exp %t : f32
    %q = arith.divf %e, %d : f32
    linalg.yield %q : f32
  } -> !rows
  return %p : !rows
}

func.func private @spread(%column: !column) -> !rows {
  %thin = tensor.empty() : tensor<5x1xf32>
  %once = linalg.broadcast ins(%column : !column) outs(%thin : tensor<5x1xf32>) dimensions = [1]
  %flat = tensor.collapse_shape %once [[0, 1]] : tensor<5x1xf32> into !column
  %empty = tensor.empty() : !rows
  %twice = linalg.broadcast ins(%flat : !column) outs(%empty : !rows) dimensions = [1]
  return %twice : !rows
}

// Named ops, a private function, two broadcasts in a row, a further max with -inf, and a sum from
// -0.0.
func.func @named_ops(%x: !rows) -> !rows {
  %minus_inf = arith.constant dense<0xFF800000> : !column
  %zeros = arith.constant dense<-0.0> : !column
  %empty = tensor.empty() : !rows
  %peak = linalg.reduce { arith.maximumf } ins(%x : !rows) outs(%minus_inf : !column)
      dimensions = [1]
  %max = linalg.max ins(%minus_inf, %peak : !column, !column) outs(%zeros : !column) -> !column
  %maxima = func.call @spread(%max) : (!column) -> !rows
  %shifted = linalg.sub ins(%x, %maxima : !rows, !rows) outs(%empty : !rows) -> !rows
  %exp = linalg.elementwise kind=#linalg.elementwise_kind<exp>
      ins(%shifted : !rows) outs(%empty : !rows) -> !rows
  %sum = linalg.reduce { arith.addf } ins(%exp : !rows) outs(%zeros : !column) dimensions = [1]
  %sums = func.call @spread(%sum) : (!column) -> !rows
  %p = linalg.div ins(%exp, %sums : !rows, !rows) outs(%empty : !rows) -> !rows
  return %p : !rows
}

func.func @one_op(%x: !rows) -> !rows {
  %empty = tensor.empty() : !rows
  %p = linalg.softmax dimension(1) ins(%x : !rows) outs(%empty : !rows) -> !rows
  return %p : !rows
}
