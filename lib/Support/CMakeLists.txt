softmax_library(SoftmaxSupport CodeBuilder.cpp)
