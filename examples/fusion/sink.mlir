// Softmax with a sink: a logit for each row that adds to the denominator but has no column. The
// max starts from the sink, and the sum from its exponential.
//
//   ./dev run examples/fusion/sink.mlir --input=4x50xf32=random --input=4xf32=-100,0,5,100

!rows = tensor<4x50xf32>
!column = tensor<4xf32>

func.func @sink(%x: !rows, %sink: !column) -> !rows {
  %empty = tensor.empty() : !rows
  %max = linalg.reduce { arith.maximumf } ins(%x : !rows) outs(%sink : !column) dimensions = [1]
  %maxima = linalg.broadcast ins(%max : !column) outs(%empty : !rows) dimensions = [1]
  %shifted = arith.subf %x, %maxima : !rows
  %exp = math.exp %shifted : !rows
  %shifted_sink = arith.subf %sink, %max : !column
  %exp_sink = math.exp %shifted_sink : !column
  %sum = linalg.reduce { arith.addf } ins(%exp : !rows) outs(%exp_sink : !column) dimensions = [1]
  %sums = linalg.broadcast ins(%sum : !column) outs(%empty : !rows) dimensions = [1]
  %p = arith.divf %exp, %sums : !rows
  return %p : !rows
}
