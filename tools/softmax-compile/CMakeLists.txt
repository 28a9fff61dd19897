softmax_library(SoftmaxCompile Main.cpp LINK SoftmaxAheadOfTime)
target_compile_definitions(SoftmaxCompile PRIVATE SOFTMAX_VERSION="${PROJECT_VERSION}")
softmax_tool(softmax-compile SoftmaxCompile)
