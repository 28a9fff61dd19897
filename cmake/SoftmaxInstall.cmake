# The component `Runtime` is what runs, and `Development` what a C project builds against. The
# prefix can be moved. Libraries go to lib/ on every system, where the tools look for them.

include(CMakePackageConfigHelpers)

# A shared MLIR lies outside the loader's usual folders.
set_target_properties(Softmax PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET SoftmaxRuntime PROPERTY EXPORT_NAME Runtime)
install(TARGETS Softmax SoftmaxRuntime EXPORT SoftmaxTargets
  LIBRARY DESTINATION lib COMPONENT Runtime
  ARCHIVE DESTINATION lib COMPONENT Development
  INCLUDES DESTINATION include)
install(TARGETS SoftmaxCudaSim LIBRARY DESTINATION lib COMPONENT Runtime)
install(FILES
  include/softmax/softmax.h runtime/include/softmax/Runtime.h runtime/include/softmax/Streams.h
  DESTINATION include/softmax COMPONENT Development)

if(SOFTMAX_STATIC_LLVM)
  # The terms of what is passed on, from where Debian keeps them.
  foreach(package libeigen3-dev llvm-${LLVM_VERSION_MAJOR}-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION share/licenses/softmax
      RENAME ${package} COMPONENT Runtime OPTIONAL)
  endforeach()
endif()

write_basic_package_version_file(SoftmaxConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/SoftmaxConfig.cmake ${PROJECT_BINARY_DIR}/SoftmaxConfigVersion.cmake
  DESTINATION lib/cmake/Softmax COMPONENT Development)
install(EXPORT SoftmaxTargets NAMESPACE Softmax:: DESTINATION lib/cmake/Softmax
  COMPONENT Development)
