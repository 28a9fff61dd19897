find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED CONFIG)

add_library(SoftmaxRuntime STATIC
  lib/AheadOfTime.cpp
  lib/Call.cpp
  lib/CompilerSupport.cpp
  lib/Cores.cpp
  lib/CudaDevice.cpp
  lib/CudaDriver.cpp
  lib/CudaLaunch.cpp
  lib/CudaMemory.cpp
  lib/CudaStreams.cpp
  lib/Memory.cpp
  lib/Pool.cpp
  lib/Threads.cpp
  lib/Workspace.cpp
)
target_include_directories(SoftmaxRuntime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_options(SoftmaxRuntime PRIVATE -O2 -fno-exceptions)

# A project with no C++ of its own does not link the standard library unless told.
target_link_libraries(SoftmaxRuntime PRIVATE Threads::Threads ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:Eigen3::Eigen> $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)
