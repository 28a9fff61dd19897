add_subdirectory(cuda-sim)
add_subdirectory(softmax-opt)
add_subdirectory(softmax-run)

option(SOFTMAX_BUILD_FUZZERS "Build the libFuzzer targets; see the `fuzz` preset" OFF)
if(SOFTMAX_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
