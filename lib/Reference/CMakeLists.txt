softmax_library(SoftmaxReference
  Bounds.cpp
  ContractForms.cpp
  Definitions.cpp
  KernelLoops.cpp
  LoopBuilder.cpp
  Lowering.cpp
  Precision.cpp
  Reference.cpp
  Wide.cpp
  Widen.cpp
  LINK SoftmaxDialect
)
