softmax_library(SoftmaxSchedule
  Choose.cpp
  ChooseAlignment.cpp
  ChooseForCPU.cpp
  ChooseForGPU.cpp
  ChooseForProduct.cpp
  Fields.cpp
  KernelProfile.cpp
  Legality.cpp
  Machine.cpp
  Peaks.cpp
  Product.cpp
  LINK SoftmaxDialect
)
