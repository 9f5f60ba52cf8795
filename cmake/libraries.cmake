# Finds the libraries. CMAKE_PREFIX_PATH adds places to look.
find_package(PkgConfig REQUIRED)
pkg_check_modules(ffi REQUIRED IMPORTED_TARGET libffi)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED libxxhash)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)

# Capstone 4 fails on most of AVX-512 and on arm64 atomics. Few systems have 5, so it is linked statically if possible.
pkg_check_modules(capstone REQUIRED capstone>=5)
find_library(capstone_file NAMES libcapstone.a capstone HINTS ${capstone_LIBRARY_DIRS} REQUIRED)
add_library(capstone INTERFACE)
target_link_libraries(capstone INTERFACE ${capstone_file})
target_include_directories(capstone SYSTEM INTERFACE ${capstone_INCLUDEDIR})
