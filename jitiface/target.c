// The table of targets.
#include "jitiface/target.h"

#include <strings.h>

static const struct {
    const char *name, *other_name, *constant;
    uint32_t pe_number;
    unsigned pointer_size;
} architectures[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_UNKNOWN] = {"unknown", "unknown", "", UINT32_MAX, 8},
    [ARCHITECTURE_X64] = {"x64", "amd64", "CORINFO_ARCH_X64", 0x8664, 8},
    [ARCHITECTURE_ARM64] = {"arm64", "aarch64", "CORINFO_ARCH_ARM64", 0xaa64, 8},
    [ARCHITECTURE_ARM32] = {"arm", "arm32", "CORINFO_ARCH_ARM", 0x01c4, 4},
};

const char *architecture_name(enum architecture architecture)
{
    return architectures[architecture].name;
}

enum architecture architecture_named(const char *name)
{
    for (enum architecture i = 0; i < ARCHITECTURE_COUNT; i++)
        if (strcasecmp(name, architectures[i].name) == 0 || strcasecmp(name, architectures[i].other_name) == 0)
            return i;
    return ARCHITECTURE_UNKNOWN;
}

unsigned architecture_pointer_size(enum architecture architecture)
{
    return architectures[architecture].pointer_size;
}

const char *architecture_constant(enum architecture architecture)
{
    return architectures[architecture].constant;
}

uint32_t architecture_machine(enum architecture architecture)
{
    return architectures[architecture].pe_number;
}

const char *target_os_name(enum target_os os)
{
    static const char *const names[TARGET_OS_COUNT] = {"windows", "linux", "osx"};
    return names[os];
}
