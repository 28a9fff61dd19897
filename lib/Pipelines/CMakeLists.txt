softmax_library(SoftmaxPipelines
  Pipelines.cpp
  Registration.cpp
  LINK SoftmaxConversion SoftmaxImport SoftmaxLowering SoftmaxReference SoftmaxTransforms
)
