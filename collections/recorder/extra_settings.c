// Checks an extra compile's setting. It has an effect if the JIT reads it, or if it turns an instruction set off.
#include "collections/recorder/extra_settings.h"

#include "jitiface/jit/instruction_sets.h"

static bool is_instruction_set(const char *name, const struct interface *interface)
{
    for (enum architecture architecture = ARCHITECTURE_UNKNOWN + 1; architecture < ARCHITECTURE_COUNT; architecture++)
        if (instruction_sets_have_switch(&(struct process){.interface = interface, .target.architecture = architecture},
                                         name))
            return true;
    return false;
}

bool extra_setting_check(const struct setting *setting, const setting_reads *reads, const struct interface *interface,
                         struct error *error)
{
    uint32_t number;
    if (is_instruction_set(setting->name, interface))
        return (setting_number(setting->value, &number) && !number) ||
               fail(error, "%s can only be 0, not \"%s\": an extra compile cannot turn an instruction set on",
                    setting->name, setting->value);
    if (!reads)
        return true;
    const struct setting_read *read = find_setting_read(reads, setting->name);
    if (!read)
        return fail(error, "the JIT never reads %s", setting->name);
    return !read->is_number || check_setting_number(read->name, setting->value, error);
}
