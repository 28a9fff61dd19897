softmax_library(SoftmaxImport
  Assertions.cpp
  Bounds.cpp
  Constants.cpp
  HostChecks.cpp
  Import.cpp
  LinalgOps.cpp
  Reductions.cpp
  ShapeCode.cpp
  Views.cpp
  LINK SoftmaxSupport SoftmaxTransforms
)
target_include_directories(SoftmaxImport PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
