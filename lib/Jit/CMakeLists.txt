softmax_library(SoftmaxJit
  Buffers.cpp
  Compiler.cpp
  Devices.cpp
  ForkGuard.cpp
  Linker.cpp
  ObjectCache.cpp
  Program.cpp
  Specializer.cpp
  TuningFile.cpp
  TuningKeys.cpp
  LINK SoftmaxDriver ${CMAKE_DL_LIBS}
)
# The disk cache tells builds of the compiler apart by this.
target_link_options(SoftmaxJit INTERFACE LINKER:--build-id=sha1)
