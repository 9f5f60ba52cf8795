# A fixed address lets llvm-profgen read the trace without mmap events.
target_link_options(profile_steps PRIVATE -no-pie)
add_test(NAME profile_steps COMMAND profile_steps)
