cmake_minimum_required(VERSION 3.20)
project(replay VERSION 0.1.0 LANGUAGES C CXX)

option(REPLAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

include(cmake/libraries.cmake)

add_compile_definitions(_GNU_SOURCE REPLAY_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})
# The runtime's and the JIT's exceptions unwind through our frames.
add_compile_options(-fexceptions -Werror -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wundef -Wvla
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")

# What is linked with this is sanitized in a sanitized build. Libraries that a .NET process loads cannot be.
add_library(sanitizers INTERFACE)
if(REPLAY_SANITIZE)
  set(flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(sanitizers INTERFACE ${flags})
  target_link_options(sanitizers INTERFACE ${flags})
endif()

include(cmake/descriptions.cmake)
include(cmake/report.cmake)
include_directories(SYSTEM ${xxhash_INCLUDE_DIRS})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/replay)
# The build ID is part of the cache's key.
add_link_options(LINKER:--as-needed LINKER:--build-id)

include(cmake/layers.cmake)
add_layers(core sanitizers)
add_executable(replay ${verb_sources})
target_link_libraries(replay core)

# A library that runs inside a .NET process cannot be sanitized.
set(plain core)
if(REPLAY_SANITIZE)
  set(plain plain)
  add_layers(plain)
endif()
add_library(unsanitized INTERFACE)
target_link_libraries(unsanitized INTERFACE ${plain}_collections_recorder ${plain}_diff ${plain}_jitiface_il)
target_link_options(unsanitized INTERFACE LINKER:--no-undefined)

add_library(recorder MODULE replay/recorder_entry.c)
target_link_libraries(recorder unsanitized)
add_library(recorder_audit MODULE collections/recorder/audit.c)
target_link_libraries(recorder_audit ${CMAKE_DL_LIBS})
add_dependencies(replay recorder recorder_audit)

include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_subdirectory(tests)
endif()
