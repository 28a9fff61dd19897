// Each form can be read in the loops.

// DEFINE: %{loops} = softmax-run %s --cpu=x86-64-v3 --threads=1 --input=16x4096xf32=0 --emit=loops
// RUN: %{loops} --form=safe --schedule=residency=streaming | FileCheck %s --check-prefix=SAFE
// RUN: %{loops} --form=online | FileCheck %s --check-prefix=ONLINE
// RUN: %{loops} --form=blocked --block-size=1024 --schedule=nontemporal=true,trailing=false \
// RUN:   | FileCheck %s --check-prefix=BLOCKED
// RUN: %{loops} --schedule=overlap=true,trailing=true | FileCheck %s --check-prefix=OVERLAP
// RUN: softmax-run %examples/naive_softmax.mlir --form=as-written --emit=loops \
// RUN:   | FileCheck %s --check-prefix=NAIVE --implicit-check-not=maximumf

func.func @softmax(%x: tensor<16x4096xf32>) -> tensor<16x4096xf32> {
  %y = softmax.softmax %x axis(1) : tensor<16x4096xf32>
  return %y : tensor<16x4096xf32>
}

// NAIVE: math.exp
// NAIVE: arith.addf
// NAIVE: arith.divf
// NAIVE: vector.store

// Three sweeps read the row, and nothing is merged.
// SAFE: vector.load
// SAFE: arith.maximumf
// SAFE: vector.load
// SAFE: softmax.decay
// SAFE: arith.addf
// SAFE-NOT: softmax.merge
// SAFE: arith.divf
// SAFE: vector.load
// SAFE: softmax.decay
// SAFE: vector.store

// Every element is merged into its lane's state.
// ONLINE: scf.for {{.*}} iter_args(%[[M:[a-z0-9]+]] = %{{.*}}, %[[D:[a-z0-9]+]] = %
// ONLINE: %[[S:.*]] = vector.load
// ONLINE: softmax.merge (%[[M]], %[[D]]), (%[[S]], %{{.*}}) : vector<8xf32>
// ONLINE: arith.divf
// ONLINE: softmax.decay
// ONLINE: vector.store

// A block finds its max and keeps its exponentials, and is merged once. The last
// sweep spends an exp on each block, and none on an element.
// BLOCKED: %[[KEPT:.*]] = memref.view %scratch
// BLOCKED: scf.for %{{.*}} = %c0 to %c4
// BLOCKED: arith.cmpf olt
// BLOCKED: %[[E:.*]] = softmax.decay
// BLOCKED: vector.store %[[E]], %[[KEPT]]
// BLOCKED: softmax.merge lazy {{.*}} : f32
// BLOCKED: scf.for %{{.*}} = %c0 to %c4
// BLOCKED: math.exp %{{.*}} : f32
// BLOCKED-NOT: softmax.decay
// BLOCKED: vector.load %[[KEPT]]
// BLOCKED-NOT: {{softmax.decay|math.exp}}

// Prefetches hide behind the exponentials. The max's loop has no time for them.
// OVERLAP-NOT: memref.prefetch
// OVERLAP: softmax.decay
// OVERLAP: memref.prefetch
