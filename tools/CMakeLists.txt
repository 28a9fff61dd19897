add_subdirectory(cuda-sim)
add_subdirectory(softmax-opt)
