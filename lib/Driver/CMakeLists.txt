softmax_library(SoftmaxDriver
  Derivation.cpp
  Files.cpp
  Lowered.cpp
  Signature.cpp
  SizeProgram.cpp
  Source.cpp
  Status.cpp
  Text.cpp
  LINK SoftmaxPipelines SoftmaxReference SoftmaxRuntime
)
set_source_files_properties(Status.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)
