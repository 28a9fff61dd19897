find_package(Threads REQUIRED)
find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h REQUIRED)
find_library(PTHREADPOOL_LIBRARY pthreadpool REQUIRED)

add_library(SoftmaxRuntime STATIC
  lib/Call.cpp
  lib/CompilerSupport.cpp
  lib/CudaDevice.cpp
  lib/CudaDriver.cpp
  lib/CudaLaunch.cpp
  lib/CudaStreams.cpp
  lib/Memory.cpp
  lib/Threads.cpp
)
target_include_directories(SoftmaxRuntime PUBLIC include PRIVATE ${PTHREADPOOL_INCLUDE_DIR})
target_compile_options(SoftmaxRuntime PRIVATE -O2 -fno-exceptions)
target_link_libraries(SoftmaxRuntime PRIVATE ${PTHREADPOOL_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
