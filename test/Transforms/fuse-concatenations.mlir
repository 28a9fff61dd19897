// RUN: softmax-opt %s --softmax-expand --softmax-fuse | FileCheck %s

!x = tensor<4x50xf32>
!sink = tensor<4x1xf32>
!both = tensor<4x51xf32>

// CHECK-LABEL: func.func @sink(
// CHECK-NOT: tensor.concat
// CHECK: %[[P:.*]] = softmax.kernel
// CHECK-NEXT: ins(%[[X:.*]] = %arg0[%i, %j] : {{.*}}, %[[SINK:.*]] = %arg1[%i, 0] :
// CHECK: %[[MAX:.*]] = softmax.reduce max %[[X]] over %j
// CHECK: arith.maximumf %[[MAX]], %[[SINK]]
// CHECK: return %[[P]]
func.func @sink(%x: !x, %sink: !sink) -> !x {
  %joined = tensor.concat dim(1) %x, %sink : (!x, !sink) -> !both
  %p = softmax.softmax %joined axis(1) : !both
  %kept = tensor.extract_slice %p[0, 0] [4, 50] [1, 1] : !both to !x
  return %kept : !x
}

// CHECK-LABEL: func.func @reduction(
// CHECK-NOT: tensor.concat
// CHECK: %[[SUM:.*]] = softmax.reduce add
// CHECK-NEXT: arith.addf %{{.*}}, %[[SUM]]
func.func @reduction(%x: !x, %sink: !sink) -> tensor<4xf32> {
  %joined = tensor.concat dim(1) %sink, %x : (!sink, !x) -> !both
  %c4 = arith.constant 4 : index
  %c51 = arith.constant 51 : index
  %empty = tensor.empty() : tensor<4xf32>
  %total = softmax.kernel (%i < %c4, %j < %c51) ins(%v = %joined[%i, %j] : !both)
             outs(%empty[%i] : tensor<4xf32>) {
    %sum = softmax.reduce add %v over %j : f32
    softmax.yield %sum : f32
  }
  return %total : tensor<4xf32>
}

// CHECK-LABEL: func.func @slice_alone(
// CHECK-NEXT: return %arg1
func.func @slice_alone(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %joined = tensor.concat dim(0) %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %start = tensor.dim %a, %c0 : tensor<?xf32>
  %end = tensor.dim %joined, %c0 : tensor<?xf32>
  %length = arith.subi %end, %start : index
  %second = tensor.extract_slice %joined[%start] [%length] [1] : tensor<?xf32> to tensor<?xf32>
  return %second : tensor<?xf32>
}

// CHECK-LABEL: func.func @dynamic_inserts(
// CHECK-NOT: tensor.insert_slice
// CHECK: %[[P:.*]] = softmax.kernel
// CHECK: return %[[P]]
func.func @dynamic_inserts(%x: tensor<?xf32>, %sinks: tensor<2xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %all = arith.addi %n, %c2 : index
  %empty = tensor.empty(%all) : tensor<?xf32>
  %front = tensor.insert_slice %x into %empty[0] [%n] [1] : tensor<?xf32> into tensor<?xf32>
  %joined = tensor.insert_slice %sinks into %front[%n] [2] [1] : tensor<2xf32> into tensor<?xf32>
  %p = softmax.softmax %joined axis(0) : tensor<?xf32>
  %kept = tensor.extract_slice %p[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  return %kept : tensor<?xf32>
}

// CHECK-LABEL: func.func @inserts_that_overlap(
// CHECK-COUNT-2: tensor.insert_slice
func.func @inserts_that_overlap(%x: !x, %sink: !sink, %base: !both) -> !x {
  %front = tensor.insert_slice %x into %base[0, 0] [4, 50] [1, 1] : !x into !both
  %joined = tensor.insert_slice %sink into %front[0, 49] [4, 1] [1, 1] : !sink into !both
  %p = softmax.softmax %joined axis(1) : !both
  %kept = tensor.extract_slice %p[0, 0] [4, 50] [1, 1] : !both to !x
  return %kept : !x
}

// CHECK-LABEL: func.func @slice_across_parts(
// CHECK: tensor.concat
func.func @slice_across_parts(%x: !x, %sink: !sink) -> !x {
  %joined = tensor.concat dim(1) %x, %sink : (!x, !sink) -> !both
  %p = softmax.softmax %joined axis(1) : !both
  %kept = tensor.extract_slice %p[0, 1] [4, 50] [1, 1] : !both to !x
  return %kept : !x
}

// CHECK-LABEL: func.func @whole_result(
// CHECK: tensor.concat
func.func @whole_result(%x: !x, %sink: !sink) -> !both {
  %joined = tensor.concat dim(1) %x, %sink : (!x, !sink) -> !both
  %p = softmax.softmax %joined axis(1) : !both
  return %p : !both
}

// CHECK-LABEL: func.func @two_long_parts(
// CHECK: tensor.concat
func.func @two_long_parts(%x: !x, %y: !x) -> !x {
  %joined = tensor.concat dim(1) %x, %y : (!x, !x) -> tensor<4x100xf32>
  %p = softmax.softmax %joined axis(1) : tensor<4x100xf32>
  %kept = tensor.extract_slice %p[0, 0] [4, 50] [1, 1] : tensor<4x100xf32> to !x
  return %kept : !x
}
