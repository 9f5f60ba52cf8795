// The table of targets.
#include "jitiface/target.h"

#include <strings.h>

static const struct {
    const char *name, *other_name;
    uint32_t machine;
    unsigned pointer_size;
} architectures[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_UNKNOWN] = {"unknown", "unknown", 0, 8},
    [ARCHITECTURE_X64] = {"x64", "amd64", 0x8664, 8},
    [ARCHITECTURE_ARM64] = {"arm64", "aarch64", 0xaa64, 8},
    [ARCHITECTURE_ARM32] = {"arm", "arm32", 0x01c4, 4},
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

uint32_t architecture_machine(enum architecture architecture)
{
    return architectures[architecture].machine;
}

enum architecture architecture_of_machine(uint32_t machine)
{
    for (enum architecture i = 0; i < ARCHITECTURE_COUNT; i++)
        if (architectures[i].machine == machine)
            return i;
    return ARCHITECTURE_UNKNOWN;
}

const char *target_os_name(enum target_os os)
{
    static const char *const names[TARGET_OS_COUNT] = {"windows", "linux", "osx"};
    return names[os];
}
