# The libFuzzer targets, one for each file in targets/. This is a project of its own, since it needs clang.
# tests/bench/fuzz.py builds and runs it.
cmake_minimum_required(VERSION 3.20)
project(fuzz LANGUAGES C)
set(CMAKE_C_STANDARD 11)
get_filename_component(PROJECT_SOURCE_DIR ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)

find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET libffi libzstd libxxhash sqlite3)
include(${PROJECT_SOURCE_DIR}/cmake/descriptions.cmake)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined -Wl,--gc-sections)
add_compile_options(-ffunction-sections)

set(patterns support/*.c jitiface/*.c jitiface/context/*.c jitiface/description/*.c jitiface/il/*.c replay/minimize/il/*.c jitiface/capture/*.c
             collections/spool/reader.c collections/store/pack*.c diff/profile/*.c collections/selection/index_list.c
             collections/tools/dump*.c collections/tools/handle_names.c tests/fuzz/*.c)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
add_library(parsers STATIC ${sources} ${builtin_descriptions})
target_link_libraries(parsers PUBLIC PkgConfig::libraries m)

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} parsers)
endforeach()
