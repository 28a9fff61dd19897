add_executable(softmax-opt Main.cpp)
target_link_libraries(softmax-opt PRIVATE SoftmaxPipelines)
