# The headers in this folder are a small JIT-EE interface, shaped like the runtime's.
target_compile_definitions(derive_test PRIVATE DERIVE_FIXTURES="${CMAKE_CURRENT_LIST_DIR}")
