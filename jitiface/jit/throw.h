// Leaves a compile early. A C++ exception is the only way out that lets the JIT clean up behind it.
#pragma once

enum thrown {
    THROWN_NOTHING,
    THROWN_BY_RUNTIME, // Stands for an exception of the runtime's.
    THROWN_MISS,       // The context has no answer.
    THROWN_ASSERT,     // The JIT asserted.
    THROWN_FOREIGN,    // An exception that is not ours.
};

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((noreturn)) void throw_exception(enum thrown reason);

// Calls the function, and tells what ended it.
enum thrown catch_exception(void (*function)(void *), void *argument);

#ifdef __cplusplus
}
#endif
