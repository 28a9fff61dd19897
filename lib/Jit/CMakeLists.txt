softmax_library(SoftmaxJit
  AheadOfTime.cpp
  Buffers.cpp
  CInterface.cpp
  Compiler.cpp
  Devices.cpp
  Files.cpp
  ForkGuard.cpp
  Linker.cpp
  ObjectCache.cpp
  Program.cpp
  Signature.cpp
  SizeProgram.cpp
  Source.cpp
  Specializer.cpp
  Status.cpp
  TuningFile.cpp
  TuningKeys.cpp
  LINK SoftmaxPipelines SoftmaxReference SoftmaxRuntime ${CMAKE_DL_LIBS}
)
# The disk cache tells builds of the compiler apart by this.
target_link_options(SoftmaxJit INTERFACE LINKER:--build-id=sha1)
set_source_files_properties(Status.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)
