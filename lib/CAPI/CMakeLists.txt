find_package(dlpack REQUIRED CONFIG)

softmax_library(SoftmaxCAPI
  Api.cpp
  Tensors.cpp
  LINK SoftmaxJit dlpack::dlpack
)
target_compile_definitions(SoftmaxCAPI PRIVATE SOFTMAX_VERSION="${PROJECT_VERSION}")

add_library(Softmax SHARED ${PROJECT_BINARY_DIR}/Precompiled.cpp)
set_target_properties(Softmax PROPERTIES
  OUTPUT_NAME softmax
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
)
target_include_directories(Softmax INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
)
target_link_libraries(Softmax PRIVATE SoftmaxCAPI INTERFACE $<BUILD_INTERFACE:dlpack::dlpack>)
# The first two pull in the API and the runtime's streams. With nodelete, the pool's threads outlive
# a client's dlclose.
target_link_options(Softmax PRIVATE
  LINKER:-u,softmaxCompile,-u,softmaxRtCreateStream
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic,-z,nodelete
)
add_dependencies(Softmax SoftmaxCudaSim)
