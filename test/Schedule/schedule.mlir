// RUN: softmax-opt %s --softmax-expand --canonicalize --softmax-online -o %t 2>/dev/null
// RUN: softmax-opt %t --softmax-schedule=processor=x86-64-v3 | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: softmax-opt %t --softmax-schedule=target=cuda | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: softmax-opt %t --softmax-schedule='target=cuda fields={workers=64,residency=streaming}' \
// RUN:   | FileCheck %s --check-prefix=PINNED
// RUN: softmax-opt %t --softmax-schedule=target=cuda | softmax-opt --softmax-schedule \
// RUN:   | FileCheck %s --check-prefixes=CHECK,GPU

// RUN: not softmax-opt %t --softmax-schedule=target=tpu 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not softmax-opt %t --softmax-schedule=processor=z80 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not softmax-opt %t --softmax-schedule='target=cuda processor=sm_70' 2>&1 | FileCheck %s --check-prefix=CHIP
// RUN: not softmax-opt %t --softmax-schedule=fields=lanes=4 2>&1 | FileCheck %s --check-prefix=FIELD
// RUN: not softmax-opt %t --softmax-schedule=fields=residency=disk 2>&1 | FileCheck %s --check-prefix=WORD
// RUN: not softmax-opt %t --softmax-schedule=fields=width=3 2>&1 | FileCheck %s --check-prefix=RANGE
// TARGET: error: unknown target 'tpu'; the targets are cpu and cuda
// NAME: error: unknown CPU 'z80'
// CHIP: error: unknown chip 'sm_70'; the chips are sm_80,
// FIELD: error: a schedule has no field 'lanes' to set; the fields are residency, workers,
// WORD: error: the schedule's 'residency' must be one of streaming, registers, scratch, but is 'disk'
// RANGE: cannot take its schedule: 'width' must be a power of two

// Static sizes get one schedule, in which the leading axes are walked as one.
// CHECK-LABEL: @static
// CPU: schedule [#softmax.plan<when = <{{[^>]*}}merged = 1{{[^#]*}}simd = 8{{[^#]*}}residency = scratch{{[^#]*$}}
// GPU: schedule [#softmax.plan<when = <merged = 1, alignment = whole>, tiles = <width = 4{{[^#]*}}residency = registers{{[^#]*$}}
// PINNED-LABEL: @static
// PINNED: workers = 64
// PINNED-NOT: residency
// PINNED: softmax.online
func.func @static(%x: tensor<64x64x1024xf32>) -> tensor<64x64x1024xf32> {
  %y = softmax.softmax %x axis(-1) : tensor<64x64x1024xf32>
  return %y : tensor<64x64x1024xf32>
}

// CHECK-LABEL: @other_axis
// CHECK: #softmax.plan<when = <{{[^>]*}}merged = 4{{.*}}across = 3,
func.func @other_axis(%x: tensor<8x19x64x64xf32>) -> tensor<8x19x64x64xf32> {
  %y = softmax.softmax %x axis(1) : tensor<8x19x64x64xf32>
  return %y : tensor<8x19x64x64xf32>
}

// A dynamic length gets buckets, and last a schedule with no condition.
// CHECK-LABEL: @dynamic
// CPU: capacity = 1024{{.*}}#softmax.plan<tiles{{[^#]*$}}
// GPU: residency = registers{{.*}}cluster = {{.*}}max_rows = 8{{.*}}#softmax.plan<tiles{{[^#]*$}}
func.func @dynamic(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = softmax.softmax %x axis(-1) : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// A static length with any number of rows gets one schedule for few, and one for many.
// CHECK-LABEL: @vocabulary
// CPU: max_rows = 8{{.*}}nontemporal
// GPU: max_rows = 8{{[^#]*}}cluster = 16{{.*}}cluster = 8
func.func @vocabulary(%x: tensor<?x128256xf32>) -> tensor<?x128256xf32> {
  %y = softmax.softmax %x axis(-1) : tensor<?x128256xf32>
  return %y : tensor<?x128256xf32>
}

// CHECK-LABEL: @dynamic_other_axis
// CHECK: schedule [#softmax.plan<{{[^#]*}}across = 2,
func.func @dynamic_other_axis(%x: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %y = softmax.softmax %x axis(1) : tensor<?x?x?xf32>
  return %y : tensor<?x?x?xf32>
}
