add_subdirectory(softmax-opt)
