include(TableGen)

# What every part of the compiler is built against. The shared MLIR and LLVM link in a fraction of
# a second; MLIR's imported static targets would pull them in as well, and so a second copy.
add_library(SoftmaxMLIR INTERFACE)
target_include_directories(SoftmaxMLIR INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(SoftmaxMLIR SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/include ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_options(SoftmaxMLIR INTERFACE -fno-exceptions)

option(SOFTMAX_STATIC_LLVM "Link LLVM into libsoftmax.so, so that it and the tools need none" OFF)
if(SOFTMAX_STATIC_LLVM)
  # The linker takes from the archives only what is used.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  list(JOIN archives , archives)
  target_link_libraries(SoftmaxMLIR INTERFACE "$<LINK_GROUP:RESCAN,${archives}>" z zstd)
  target_link_options(SoftmaxMLIR INTERFACE LINKER:--gc-sections,-z,defs)
else()
  target_link_libraries(SoftmaxMLIR INTERFACE MLIR LLVM)
endif()

# Parsing MLIR's headers is most of each file's compile time, so they are parsed once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(SoftmaxPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(SoftmaxPrecompiled PRIVATE SoftmaxMLIR)
target_precompile_headers(SoftmaxPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h>)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # A timestamp would defeat ccache.
  target_compile_options(SoftmaxPrecompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
endif()

# softmax_library(NAME sources... [LINK libraries...])
function(softmax_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK} SoftmaxMLIR)
  target_precompile_headers(${name} REUSE_FROM SoftmaxPrecompiled)
  add_dependencies(${name} SoftmaxGenerated)
  # LLVM's and MLIR's names clash, so these files stay out of the units that the lint preset joins.
  foreach(source IN LISTS ARG_UNPARSED_ARGUMENTS)
    file(STRINGS ${source} directive REGEX "^using namespace llvm;")
    if(directive)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

# softmax_tablegen(SOURCE.td OUTPUT flags...) adds OUTPUT to the list `generated`.
macro(softmax_tablegen source output)
  set(LLVM_TARGET_DEFINITIONS ${source})
  set(TABLEGEN_OUTPUT)
  get_filename_component(directory ${CMAKE_CURRENT_BINARY_DIR}/${output} DIRECTORY)
  file(MAKE_DIRECTORY ${directory})
  tablegen(MLIR ${output} ${ARGN} EXTRA_INCLUDES ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
  list(APPEND generated ${TABLEGEN_OUTPUT})
endmacro()

# softmax_tool(NAME SoftmaxXyz) makes a program of the function softmaxXyzMain in that library.
# With a static LLVM, libsoftmax.so holds every tool, so that there is one copy of the compiler.
function(softmax_tool name library)
  string(REPLACE Softmax softmax main ${library}Main)
  file(CONFIGURE OUTPUT Launcher.c CONTENT [[
int @main@(int argc, char **argv);
int main(int argc, char **argv) { return @main@(argc, argv); }
]])
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/Launcher.c)
  if(SOFTMAX_STATIC_LLVM)
    target_link_libraries(Softmax PRIVATE ${library})
    target_link_options(Softmax PRIVATE LINKER:--undefined=${main})
    target_link_libraries(${name} PRIVATE Softmax)
  else()
    target_link_libraries(${name} PRIVATE ${library})
  endif()
  set_target_properties(${name} PROPERTIES
    INSTALL_RPATH $ORIGIN/../lib INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${name} COMPONENT Runtime)
endfunction()
