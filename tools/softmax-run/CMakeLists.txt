# What reads the user's values. It stands apart so that the fuzzers can link it.
softmax_library(SoftmaxRunInputs
  Elements.cpp
  HostMemory.cpp
  Input.cpp
  Layout.cpp
  Literal.cpp
  Messages.cpp
  Npy.cpp
  NpyHeader.cpp
  Placement.cpp
  Random.cpp
  Tensor.cpp
  LINK SoftmaxJit SoftmaxRuntime
)
target_include_directories(SoftmaxRunInputs INTERFACE .)

softmax_library(SoftmaxRun
  CallPlan.cpp
  Check.cpp
  Device.cpp
  Faults.cpp
  Options.cpp
  OutputFiles.cpp
  Report.cpp
  Run.cpp
  Timing.cpp
  LINK SoftmaxRunInputs
)

add_executable(softmax-run Main.cpp)
target_compile_definitions(softmax-run PRIVATE SOFTMAX_VERSION="${PROJECT_VERSION}")
target_link_libraries(softmax-run PRIVATE SoftmaxRun)
add_dependencies(softmax-run SoftmaxCudaSim)
