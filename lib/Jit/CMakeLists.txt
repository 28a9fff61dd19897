softmax_library(SoftmaxJit
  Buffers.cpp
  Compiler.cpp
  Devices.cpp
  ForkGuard.cpp
  Linker.cpp
  Program.cpp
  Signature.cpp
  SizeProgram.cpp
  Source.cpp
  Specializer.cpp
  Status.cpp
  LINK SoftmaxPipelines SoftmaxReference SoftmaxRuntime ${CMAKE_DL_LIBS}
)
set_source_files_properties(Status.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)
