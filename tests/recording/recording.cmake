# Native programs and libraries that must run under `replay record` as they do alone.
set(here ${CMAKE_CURRENT_LIST_DIR})

function(add_tls_library name size alignment)
  add_library(${name} SHARED ${here}/tls_library.c)
  target_compile_definitions(${name} PRIVATE SIZE=${size} ALIGNMENT=${alignment})
endfunction()
add_tls_library(tls_small 3000 16)
add_tls_library(tls_large 1000000 64)
add_tls_library(tls_aligned 64 4096)

add_executable(show_process ${here}/show_process.c)
add_executable(show_process_static ${here}/show_process.c)
target_link_options(show_process_static PRIVATE -static)

add_executable(exit_32 ${here}/exit_32.c)
target_compile_options(exit_32 PRIVATE -m32)
target_link_options(exit_32 PRIVATE -m32 -nostdlib -pie)

add_executable(start_jits ${here}/start_jits.c)
target_link_libraries(start_jits ${CMAKE_DL_LIBS})
add_library(empty_jit MODULE ${here}/empty_jit.c)
add_library(scarce_memory MODULE ${here}/scarce_memory.c)
