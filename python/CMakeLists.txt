# The package is put together in build/python, which can go on PYTHONPATH.

find_package(Python 3.10 REQUIRED
  COMPONENTS Interpreter Development.Module NumPy OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(SoftmaxPython STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  native/Allocate.cpp
  native/ExitGuard.cpp
  native/Kernel.cpp
  native/Module.cpp
  native/NumPy.cpp
  native/Simulate.cpp
  native/Tensor.cpp
  native/TorchThreads.cpp
)
target_compile_options(SoftmaxPython PRIVATE -O2)
# Before Python's own headers, among which Debian puts those of its older NumPy.
target_include_directories(SoftmaxPython SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_link_libraries(SoftmaxPython PRIVATE Softmax ${CMAKE_DL_LIBS})
set_target_properties(SoftmaxPython PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/softmax_mlir
  INSTALL_RPATH $ORIGIN/lib)

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/softmax_mlir)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS softmax_mlir)
file(GLOB entries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} softmax_mlir/*)
list(FILTER entries EXCLUDE REGEX __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry}
    SYMBOLIC)
endforeach()

# As in the wheel.
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${CMAKE_CURRENT_BINARY_DIR}/softmax_mlir/lib
  SYMBOLIC)

# `torch.compile` finds its back ends among the installed packages' entry points.
file(STRINGS ${PROJECT_SOURCE_DIR}/pyproject.toml backend REGEX "^softmax_mlir = ")
string(REPLACE "\"" "" backend "${backend}")
set(info ${CMAKE_CURRENT_BINARY_DIR}/softmax_mlir.dist-info)
file(WRITE ${info}/METADATA "Name: softmax-mlir\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${info}/entry_points.txt "[torch_dynamo_backends]\n${backend}\n")

if(SKBUILD)
  install(TARGETS SoftmaxPython LIBRARY DESTINATION . COMPONENT Runtime)
endif()
