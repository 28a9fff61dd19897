find_package(GTest REQUIRED CONFIG)

add_executable(softmax-unit-tests
  Concurrency.cpp
  Cores.cpp
  CudaRuntime.cpp
  Elements.cpp
  Guards.cpp
  Threads.cpp
)
target_compile_definitions(softmax-unit-tests PRIVATE
  SIMULATOR_PATH="$<TARGET_FILE:SoftmaxCudaSim>")
target_link_libraries(softmax-unit-tests PRIVATE SoftmaxRun GTest::gmock_main)
add_dependencies(check softmax-unit-tests)
