# find_package(Softmax) gives:
#   Softmax::Softmax  the JIT's C API, whose header needs <dlpack/dlpack.h>
#   Softmax::Runtime  all that an object from softmax-compile needs
#   SOFTMAX_COMPILE   the path of softmax-compile

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/SoftmaxTargets.cmake)
get_filename_component(SOFTMAX_COMPILE ${CMAKE_CURRENT_LIST_DIR}/../../../bin/softmax-compile ABSOLUTE)
