# A fixture JIT that takes memory from the host itself, so it stands in front of the wrapper's jitStartup.
add_library(dependent_wrapper OBJECT ${PROJECT_SOURCE_DIR}/tests/fixtures/wrapper.c)
target_compile_definitions(dependent_wrapper PRIVATE jitStartup=start_wrapper)
target_link_libraries(dependent_wrapper PUBLIC unsanitized)
add_library(dependent_jit MODULE ${CMAKE_CURRENT_LIST_DIR}/dependent.c)
target_link_libraries(dependent_jit dependent_wrapper unsanitized)
