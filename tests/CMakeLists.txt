# Each tests/unit/*_test.c is a cmocka program. All of them, and the tools, can use tests/unit/helpers.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
file(GLOB unit_helpers CONFIGURE_DEPENDS unit/helpers/*.c)
add_library(unit_helpers STATIC ${unit_helpers})
target_link_libraries(unit_helpers PUBLIC core PkgConfig::cmocka)

foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} unit_helpers)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Each tests/tools/NAME.c is a program that end-to-end tests and benchmarks run.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tools})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} unit_helpers)
endforeach()

# Targets with needs of their own.
file(GLOB extras CONFIGURE_DEPENDS */*.cmake fixtures/*/*.cmake)
foreach(extra ${extras})
  include(${extra})
endforeach()
