find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_program(SOFTMAX_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check
  COMMAND ${SOFTMAX_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)

add_dependencies(check Softmax)

# Tests may use anything that tools/ builds.
get_directory_property(tool_directories DIRECTORY ${PROJECT_SOURCE_DIR}/tools SUBDIRECTORIES)
foreach(directory ${tool_directories})
  get_directory_property(tools DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  if(tools)
    add_dependencies(check ${tools})
  endif()
endforeach()

add_subdirectory(Unit)
