// The table of targets. Code elsewhere tests these fields, never the architecture itself.
#include "jitiface/target.h"

#include <strings.h>

const struct target_info target_infos[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_UNKNOWN] = {.name = "unknown",
                              .other_name = "unknown",
                              .constant = "",
                              .pe_machine = UINT32_MAX,
                              .pointer_size = 8,
                              .instruction_set_prefix = "Enable"},
    [ARCHITECTURE_X64] = {.name = "x64",
                          .other_name = "amd64",
                          .source_macro = "TARGET_AMD64",
                          .constant = "CORINFO_ARCH_X64",
                          .pe_machine = 0x8664,
                          .pointer_size = 8,
                          .instruction_set_prefix = "Enable",
                          .unwind_format = UNWIND_FORMAT_X64,
                          .has_instruction_sets = true,
                          .pointers_are_literal = true,
                          .corrects_jumps = true,
                          .hints_relative32 = true},
    [ARCHITECTURE_ARM64] = {.name = "arm64",
                            .other_name = "aarch64",
                            .source_macro = "TARGET_ARM64",
                            .constant = "CORINFO_ARCH_ARM64",
                            .pe_machine = 0xaa64,
                            .pointer_size = 8,
                            .instruction_set_prefix = "EnableArm64",
                            .unwind_format = UNWIND_FORMAT_ARM,
                            .has_instruction_sets = true,
                            .fixed_length = true,
                            .addresses_by_page = true,
                            .data_in_hot_block = true},
    [ARCHITECTURE_ARM32] = {.name = "arm",
                            .other_name = "arm32",
                            .source_macro = "TARGET_ARM",
                            .constant = "CORINFO_ARCH_ARM",
                            .pe_machine = 0x01c4,
                            .pointer_size = 4,
                            .instruction_set_prefix = "Enable",
                            .unwind_format = UNWIND_FORMAT_ARM,
                            .thumb_bit = 1,
                            .rebase_span = UINT64_C(3) << 30}, // Code must lie above its handles and below 4 GB.
};

const char *architecture_name(enum architecture architecture)
{
    return target_infos[architecture].name;
}

enum architecture architecture_named(const char *name)
{
    for (enum architecture i = 0; i < ARCHITECTURE_COUNT; i++)
        if (strcasecmp(name, target_infos[i].name) == 0 || strcasecmp(name, target_infos[i].other_name) == 0)
            return i;
    return ARCHITECTURE_UNKNOWN;
}

const char *target_os_name(enum target_os os)
{
    static const char *const names[TARGET_OS_COUNT] = {"windows", "linux", "osx"};
    return names[os];
}
