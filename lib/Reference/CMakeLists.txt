softmax_library(SoftmaxReference
  Bounds.cpp
  ContractForms.cpp
  KernelLoops.cpp
  LoopBuilder.cpp
  Precision.cpp
  Reference.cpp
  WidenToF64.cpp
  LINK SoftmaxDialect
)
