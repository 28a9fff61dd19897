# A project of its own, built against an installed Softmax. See docs/c-api.md.

cmake_minimum_required(VERSION 3.20)
project(softmax-examples LANGUAGES C)
find_package(Softmax 0.1 REQUIRED)

set(source ${PROJECT_SOURCE_DIR}/../softmax.mlir)
add_custom_command(OUTPUT kernel.o kernel.h DEPENDS ${source} VERBATIM
  COMMAND ${SOFTMAX_COMPILE} ${source} --name=kernel -o kernel.o --header=kernel.h)
add_executable(replace replace.c kernel.o)
target_include_directories(replace PRIVATE ${PROJECT_BINARY_DIR})
target_compile_options(replace PRIVATE -O2)
target_link_libraries(replace PRIVATE Softmax::Runtime m)

add_executable(jit jit.c)
target_link_libraries(jit PRIVATE Softmax::Softmax)
