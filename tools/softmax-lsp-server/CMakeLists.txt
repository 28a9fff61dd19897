softmax_library(SoftmaxLspServer Main.cpp LINK SoftmaxPipelines SoftmaxRegistry)
softmax_tool(softmax-lsp-server SoftmaxLspServer)
