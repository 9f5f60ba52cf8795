# Installs and packages the command. It finds its recorder in ../lib/replay, so the tree can be moved as a whole.
install(TARGETS replay RUNTIME DESTINATION bin)
install(TARGETS recorder recorder_audit LIBRARY DESTINATION lib/replay)
include(cmake/audit.cmake)
install(PROGRAMS scripts/replay-shards DESTINATION bin)
add_custom_command(OUTPUT replay.1 COMMAND ${PROJECT_SOURCE_DIR}/scripts/manual.sh $<TARGET_FILE:replay> replay.1
                   DEPENDS replay scripts/manual.sh VERBATIM)
add_custom_target(manual ALL DEPENDS replay.1)
install(FILES ${PROJECT_BINARY_DIR}/replay.1 DESTINATION share/man/man1)
install(FILES scripts/replay.bash DESTINATION share/bash-completion/completions RENAME replay)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/replay)
install(DIRECTORY docs DESTINATION share/doc/replay)

# Without root, ./dev unpacks the libraries that the system lacks into CMAKE_BUILD_RPATH. The install takes those along.
if(CMAKE_BUILD_RPATH)
  set_target_properties(replay PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/replay")
  set_target_properties(recorder PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(CODE "set(unpacked [[${CMAKE_BUILD_RPATH}]])")
  install(CODE [[
    execute_process(COMMAND ldd "$<TARGET_FILE:replay>" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "lib[^ /]+ =>" libraries "${listing}")
    list(TRANSFORM libraries REPLACE " =>" "")
    foreach(library IN LISTS libraries)
      if(EXISTS "${unpacked}/${library}")
        file(REAL_PATH "${unpacked}/${library}" file)
        file(INSTALL "${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/replay" RENAME "${library}")
      endif()
    endforeach()]])
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The replay authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Record, replay and asmdiffs harness for the .NET JIT")
set(CPACK_PACKAGE_DESCRIPTION "Records what RyuJIT asks the runtime, replays it to any build of the JIT,
and reports how the generated code of two builds differs.")
set(CPACK_PACKAGE_FILE_NAME replay-${PROJECT_VERSION}-linux-x64)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# dpkg-shlibdeps knows only installed libraries, and a build without root links against unpacked ones.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc_version)
string(REGEX MATCH "[0-9.]+" libc_version "${libc_version}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6 (>= ${libc_version}), libgcc-s1, libstdc++6, libffi8, libsqlite3-0, libzstd1, zlib1g, libdw1, libelf1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, g++, parallel, rsync, sqlite3")
include(CPack)
