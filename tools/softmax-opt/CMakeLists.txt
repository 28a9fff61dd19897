softmax_library(SoftmaxOpt Main.cpp LINK SoftmaxPipelines SoftmaxRegistry)
softmax_tool(softmax-opt SoftmaxOpt)
