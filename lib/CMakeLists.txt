add_subdirectory(Dialect)
add_subdirectory(Pipelines)
add_subdirectory(Reference)
add_subdirectory(Transforms)
