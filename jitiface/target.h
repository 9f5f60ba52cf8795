// Targets: the architecture and operating system that a JIT generates code for.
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

enum unwind_format {
    UNWIND_FORMAT_X64, // UNWIND_INFO: each code starts with its offset in the prolog.
    UNWIND_FORMAT_ARM, // .xdata: a header, the epilog scopes, and then the codes.
};

// All that depends on the architecture, apart from its file in diff/relocation and its file in diff/listing.
struct target_info {
    const char *name, *other_name;
    const char *source_macro; // Selects the target in the runtime's headers.
    // getExpectedTargetArchitecture answers with the constant of this name, or in older releases with the PE number.
    const char *constant;
    uint32_t pe_machine;
    unsigned pointer_size;
    const char *instruction_set_prefix; // Of settings such as EnableAVX2.
    enum unwind_format unwind_format;
    uint32_t thumb_bit;   // Set in every pointer to code.
    uint64_t rebase_span; // Ahead-of-time code is moved by less than this. 0 for no limit.

    bool has_instruction_sets; // The runtime's headers list some.
    bool fixed_length;         // All instructions have one size.
    bool addresses_by_page;    // An address takes an ADRP and a second instruction.
    bool pointers_are_literal; // A pointer in JIT code is one immediate, and is never built from parts.
    bool data_in_hot_block;    // The JIT puts read-only data after the hot code, and asks for no block for it.
    bool corrects_jumps;       // The JIT reports a jump to cold code with an estimate, and later corrects the field.
    bool hints_relative32;     // The usual answer of getRelocTypeHint is RELOCATION_RELATIVE32.
};

extern const struct target_info target_infos[ARCHITECTURE_COUNT];

static inline const struct target_info *target_info_of(struct target target)
{
    return &target_infos[target.architecture];
}

// "x64", "arm64", "arm" or "unknown".
const char *architecture_name(enum architecture architecture);
// Ignores letter case, and also takes "amd64", "aarch64" and "arm32".
enum architecture architecture_named(const char *name);

// "windows", "linux" or "osx".
const char *target_os_name(enum target_os os);
