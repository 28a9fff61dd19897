# A stand-in for libcuda.so.1 that interprets PTX. See docs/simulator.md.
add_library(SoftmaxCudaSim SHARED
  Driver/Contexts.cpp
  Driver/Copies.cpp
  Driver/Device.cpp
  Driver/Entry.cpp
  Driver/Memory.cpp
  Driver/Modules.cpp
  Driver/Streams.cpp
  Machine/Access.cpp
  Machine/Chip.cpp
  Machine/Cluster.cpp
  Machine/Footprint.cpp
  Machine/GlobalMemory.cpp
  Machine/History.cpp
  Machine/MBarrier.cpp
  Machine/TensorCore.cpp
  Machine/Warp.cpp
  Ops/Addresses.cpp
  Ops/AsyncCopyOps.cpp
  Ops/BitOps.cpp
  Ops/CompareOps.cpp
  Ops/ControlOps.cpp
  Ops/ConvertOps.cpp
  Ops/FloatFormats.cpp
  Ops/FloatOps.cpp
  Ops/IntegerOps.cpp
  Ops/MatrixOps.cpp
  Ops/MemoryOps.cpp
  Ops/MoveOps.cpp
  Ptx/Decoder.cpp
  Ptx/Kernel.cpp
  Ptx/Lexer.cpp
  Ptx/Parser.cpp
  Ptx/Symbols.cpp
)
set_target_properties(SoftmaxCudaSim PROPERTIES
  OUTPUT_NAME softmax-cuda-sim
  CXX_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
)
target_include_directories(SoftmaxCudaSim PRIVATE .)

# -Bsymbolic keeps calls between entry points away from a real driver in the same
# process. With nodelete, the device outlives a client's dlclose.
target_link_options(SoftmaxCudaSim PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic,-z,nodelete
)

# Optimised in every build type, as tests run billions of instructions. The host
# must round exactly where the PTX does, so nothing may be contracted.
target_compile_options(SoftmaxCudaSim PRIVATE
  -O2 -fexceptions -ffp-contract=off -fno-math-errno
)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(SoftmaxCudaSim PRIVATE -march=x86-64-v3)
endif()
