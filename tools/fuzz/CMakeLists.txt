add_executable(fuzz-input FuzzInput.cpp SanitizerOptions.cpp)
target_link_libraries(fuzz-input PRIVATE SoftmaxRunInputs)
target_link_options(fuzz-input PRIVATE -fsanitize=fuzzer)

add_executable(fuzz-program FuzzProgram.cpp SanitizerOptions.cpp)
target_link_libraries(fuzz-program PRIVATE SoftmaxJit)
target_link_options(fuzz-program PRIVATE -fsanitize=fuzzer)
