// RUN: softmax-run %examples/sample.mlir --input=8x50000xf32=0 --input=8xf32=0 --input=f32=0.9 \
// RUN:   --target=cuda --chip=sm_90 --emit=distribute | FileCheck %s --check-prefix=GPU
// RUN: softmax-run %examples/sample.mlir --input=8x50000xf32=0 --input=8xf32=0 --input=f32=0.9 \
// RUN:   --cpu=x86-64-v3 --emit=launch | FileCheck %s --check-prefix=CPU

// A round reads the row again, and its workers meet as after any sum.
// GPU-NOT: softmax.threshold
// GPU: scf.for {{.*}} iter_args
// GPU-NEXT: scf.if
// GPU: softmax.range {{.*}} worker
// GPU-COUNT-4: softmax.reduce add
// GPU: softmax.all_reduce
// GPU: cluster = 16

// A CPU reads only the chunks whose top reaches the bracket.
// CPU: %[[TOPS:.+]] = memref.alloca() {{.*}} : memref<256xf32>
// CPU: memref.load %[[TOPS]]
// CPU: scf.if
// CPU: softmax.range
// CPU: softmax.reduce add {{.*}} {sparse}
// CPU: memref.store {{.*}}, %[[TOPS]]
