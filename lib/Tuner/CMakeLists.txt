softmax_library(SoftmaxTuner Tuner.cpp LINK SoftmaxJit)
