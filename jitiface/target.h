// The machine and operating system that a JIT makes code for.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum architecture {
    ARCHITECTURE_UNKNOWN,
    ARCHITECTURE_X64,
    ARCHITECTURE_ARM64,
    ARCHITECTURE_ARM32,
    ARCHITECTURE_COUNT,
};

// The values are CORINFO_OS's.
enum target_os {
    TARGET_OS_WINDOWS,
    TARGET_OS_UNIX,
    TARGET_OS_APPLE,
    TARGET_OS_COUNT,
};

struct target {
    enum architecture architecture;
    enum target_os os;
};

// "x64", "arm64", "arm" or "unknown".
const char *architecture_name(enum architecture architecture);
// Ignores letter case, and also takes "amd64" and "arm32".
enum architecture architecture_named(const char *name);
unsigned architecture_pointer_size(enum architecture architecture);

// What getExpectedTargetArchitecture answers is a constant of this name where a release has one, or else the PE number.
const char *architecture_constant(enum architecture architecture);
uint32_t architecture_machine(enum architecture architecture);

// "windows", "linux" or "osx".
const char *target_os_name(enum target_os os);
