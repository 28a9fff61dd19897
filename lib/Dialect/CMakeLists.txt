softmax_library(SoftmaxDialect
  Axes.cpp
  AxisAnalysis.cpp
  Bufferization.cpp
  Collectives.cpp
  Dialect.cpp
  KernelCanonicalization.cpp
  KernelOp.cpp
  KernelSyntax.cpp
  Masks.cpp
  MomentsOp.cpp
  Monoid.cpp
  Ops.cpp
  Schedule.cpp
  SweepOps.cpp
  Tiling.cpp
  LINK SoftmaxSupport
)
