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
  Products.cpp
  Roles.cpp
  RowMaxima.cpp
  RowTiling.cpp
  SchedulePass.cpp
  LINK SoftmaxDialect
)
