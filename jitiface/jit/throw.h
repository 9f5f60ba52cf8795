// Leaves a compile early. A C++ exception is the only way out that lets the JIT clean up behind it.
#pragma once

enum unwinding {
    UNWINDING_NONE,
    UNWINDING_THROW,   // Stands for an exception of the runtime's.
    UNWINDING_MISS,    // The context has no answer.
    UNWINDING_ASSERT,  // The JIT asserted.
    UNWINDING_FOREIGN, // An exception that is not ours.
};

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((noreturn)) void unwind_start(enum unwinding reason);

// Calls the function, and tells what ended it.
enum unwinding unwind_catch(void (*function)(void *), void *argument);

#ifdef __cplusplus
}
#endif
