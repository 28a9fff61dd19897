softmax_library(SoftmaxImport
  Assertions.cpp
  Constants.cpp
  Import.cpp
  LinalgOps.cpp
  Reductions.cpp
  ShapeCode.cpp
  Views.cpp
  LINK SoftmaxTransforms
)
