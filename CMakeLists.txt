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

add_compile_definitions(_GNU_SOURCE)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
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

# The sources under some folders.
function(sources_of variable)
  set(patterns)
  foreach(folder ${ARGN})
    list(APPEND patterns ${PROJECT_SOURCE_DIR}/${folder}/*.c ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  endforeach()
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

sources_of(core_sources support jitiface collections diff replay)
add_library(core STATIC ${core_sources})
target_link_libraries(core PUBLIC sanitizers PkgConfig::ffi PkgConfig::sqlite PkgConfig::zstd PkgConfig::dw capstone
                                  ${CMAKE_DL_LIBS} m)
target_include_directories(core SYSTEM PUBLIC ${xxhash_INCLUDE_DIRS})

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
