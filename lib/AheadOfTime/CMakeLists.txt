softmax_library(SoftmaxAheadOfTime AheadOfTime.cpp CInterface.cpp LINK SoftmaxDriver)
