# A library with known instruction counts, and a stripped copy whose symbols are in a .dbg file.
add_library(counted MODULE ${CMAKE_CURRENT_LIST_DIR}/counted.cpp)
target_link_options(counted PRIVATE LINKER:--build-id)
add_custom_command(
  TARGET counted
  POST_BUILD
  COMMAND ${CMAKE_OBJCOPY} --strip-all $<TARGET_FILE:counted> $<TARGET_FILE:counted>.stripped
  COMMAND ${CMAKE_OBJCOPY} --only-keep-debug $<TARGET_FILE:counted> $<TARGET_FILE:counted>.stripped.dbg)
add_dependencies(counter_test counted)
target_compile_definitions(counter_test PRIVATE COUNTED="$<TARGET_FILE:counted>")
target_link_libraries(counter_test stdc++)
