find_package(Threads REQUIRED)
find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h REQUIRED)
find_library(PTHREADPOOL_LIBRARY pthreadpool REQUIRED)

add_library(SoftmaxRuntime STATIC
  lib/AheadOfTime.cpp
  lib/Call.cpp
  lib/CompilerSupport.cpp
  lib/CudaDevice.cpp
  lib/CudaDriver.cpp
  lib/CudaLaunch.cpp
  lib/CudaMemory.cpp
  lib/CudaStreams.cpp
  lib/Memory.cpp
  lib/Threads.cpp
)
target_include_directories(SoftmaxRuntime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE ${PTHREADPOOL_INCLUDE_DIR})
target_compile_options(SoftmaxRuntime PRIVATE -O2 -fno-exceptions)

set(installed_pool ${PTHREADPOOL_LIBRARY})
if(SOFTMAX_STATIC_LLVM)
  set(installed_pool $<INSTALL_PREFIX>/lib/libpthreadpool.so.0)
endif()
# A project with no C++ of its own does not link the standard library unless told.
target_link_libraries(SoftmaxRuntime PRIVATE Threads::Threads ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:${PTHREADPOOL_LIBRARY}> $<INSTALL_INTERFACE:${installed_pool}>
  $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)
