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
  GuardedScratch.cpp
  Main.cpp
  Options.cpp
  OutputFiles.cpp
  Report.cpp
  Run.cpp
  Timing.cpp
  Tune.cpp
  LINK SoftmaxRunInputs SoftmaxTuner
)

set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS SOFTMAX_VERSION="${PROJECT_VERSION}")

softmax_tool(softmax-run SoftmaxRun)
add_dependencies(softmax-run SoftmaxCudaSim)
