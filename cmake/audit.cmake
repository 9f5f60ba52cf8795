# The rest of the audit module, and the names that it goes by. LD_AUDIT names audit-${PLATFORM}.so, and each process's
# loader fills that in, so that a 32-bit process finds a module that it can load.
target_sources(recorder_audit PRIVATE collections/recorder/static_tls.c collections/spool/status.c)

add_library(recorder_audit_32 MODULE collections/recorder/audit_32.c)
target_compile_options(recorder_audit_32 PRIVATE -m32)
target_link_options(recorder_audit_32 PRIVATE -m32 -nostdlib)
add_dependencies(replay recorder_audit_32)
install(TARGETS recorder_audit_32 LIBRARY DESTINATION lib/replay)

function(name_audit_module file)
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  foreach(platform ${ARGN})
    file(CREATE_LINK ${file} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/audit-${platform}.so SYMBOLIC)
    install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/audit-${platform}.so DESTINATION lib/replay)
  endforeach()
endfunction()
name_audit_module(librecorder_audit.so x86_64 haswell xeon_phi)
name_audit_module(librecorder_audit_32.so i686 i586)
