softmax_library(SoftmaxPipelines
  Pipelines.cpp
  Registration.cpp
  LINK SoftmaxConversion SoftmaxReference SoftmaxTransforms
)
