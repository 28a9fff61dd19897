softmax_library(SoftmaxSchedule
  Choose.cpp
  ChooseForCPU.cpp
  ChooseForGPU.cpp
  Fields.cpp
  KernelProfile.cpp
  Legality.cpp
  Machine.cpp
  Peaks.cpp
  LINK SoftmaxDialect
)
