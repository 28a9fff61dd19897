softmax_library(SoftmaxJit
  Buffers.cpp
  Compiler.cpp
  Linker.cpp
  Program.cpp
  Signature.cpp
  SizeProgram.cpp
  Source.cpp
  Specializer.cpp
  LINK SoftmaxPipelines SoftmaxReference SoftmaxRuntime
)
