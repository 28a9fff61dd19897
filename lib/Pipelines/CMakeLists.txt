softmax_library(SoftmaxPipelines
  Registration.cpp
  LINK SoftmaxDialect SoftmaxReference SoftmaxTransforms
)
