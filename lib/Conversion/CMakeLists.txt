softmax_library(SoftmaxConversion
  HostToLLVM/HostToLLVM.cpp
  HostToLLVM/RuntimeCalls.cpp
  Prepare/Bufferize.cpp
  Prepare/CheckShapes.cpp
  SoftmaxToCPU/Avx512.cpp
  SoftmaxToCPU/SoftmaxToCPU.cpp
  SoftmaxToNVVM/AllReduce.cpp
  SoftmaxToNVVM/EmitPTX.cpp
  SoftmaxToNVVM/Mailbox.cpp
  SoftmaxToNVVM/PredicatedAccess.cpp
  SoftmaxToNVVM/SoftmaxToGPU.cpp
  SoftmaxToNVVM/TensorCores.cpp
  Support/CodeGen.cpp
  Support/Leftovers.cpp
  Support/MathPatterns.cpp
  Support/Outlining.cpp
  Support/UpstreamToLLVM.cpp
  LINK SoftmaxLowering
)
target_include_directories(SoftmaxConversion PRIVATE . ${PROJECT_SOURCE_DIR}/runtime/include)
