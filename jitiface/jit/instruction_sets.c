// Turns instruction sets off by the tables in the description.
#include "jitiface/jit/instruction_sets.h"

#include "jitiface/context/marshal.h"

#include <stdio.h>
#include <strings.h>

static const struct abi_instruction_set *find_set(const struct interface *interface, enum architecture architecture,
                                                  const char *name)
{
    return vector_find(set, &interface->abi.instruction_sets,
                       set->architecture == architecture && strcmp(set->name, name) == 0);
}

static void add_bit(uint64_t *bits, const struct abi_instruction_set *set)
{
    if (set)
        bits[set->bit / 64] |= UINT64_C(1) << set->bit % 64;
}

static void disable(const struct interface *interface, const struct abi_instruction_set *set, uint64_t *bits)
{
    add_bit(bits, set);
    for (size_t i = 0; set && i < set->dependents.count; i++)
        add_bit(bits, find_set(interface, set->architecture, set->dependents.items[i]));
}

static bool is_off(struct setting_sources sources, const char *prefix, const char *name)
{
    char setting[128];
    (void)snprintf(setting, sizeof setting, "%s%s", prefix, name);
    enum setting_source source;
    const char *value = setting_value(sources, setting, &source);
    uint32_t number;
    // The recorded flags already show whatever a recorded value did.
    return value && source != SETTING_RECORDED && setting_number(value, &number) && number == 0;
}

void instruction_sets_disabled(const struct interface *interface, enum architecture architecture,
                               struct setting_sources sources, uint64_t bits[INSTRUCTION_SET_WORDS])
{
    memset(bits, 0, INSTRUCTION_SET_WORDS * sizeof *bits);
    const char *prefix = target_infos[architecture].instruction_set_prefix;
    vector_each (set, &interface->abi.instruction_sets)
        if (set->architecture == architecture && is_off(sources, prefix, set->name))
            disable(interface, set, bits);
    vector_each (setting, &interface->meaning.instruction_set_settings)
        vector_each (name, &setting->sets)
            if (is_off(sources, "", setting->name))
                disable(interface, find_set(interface, architecture, *name), bits);
}

// The sets that the setting names, without those that depend on them. Returns whether there are any.
static bool switched_by(const struct process *process, const char *name, uint64_t bits[INSTRUCTION_SET_WORDS])
{
    const struct interface *interface = process->interface;
    enum architecture architecture = process->target.architecture;
    const char *prefix = target_infos[architecture].instruction_set_prefix;
    memset(bits, 0, INSTRUCTION_SET_WORDS * sizeof *bits);
    vector_each (set, &interface->abi.instruction_sets)
        if (set->architecture == architecture && strncasecmp(name, prefix, strlen(prefix)) == 0 &&
            strcasecmp(name + strlen(prefix), set->name) == 0)
            add_bit(bits, set);
    vector_each (setting, &interface->meaning.instruction_set_settings)
        vector_each (set, &setting->sets)
            if (strcasecmp(name, setting->name) == 0)
                add_bit(bits, find_set(interface, architecture, *set));
    return !same_bytes(bits, (uint64_t[INSTRUCTION_SET_WORDS]){0}, INSTRUCTION_SET_WORDS * sizeof *bits);
}

bool instruction_sets_have_switch(const struct process *process, const char *name)
{
    return switched_by(process, name, (uint64_t[INSTRUCTION_SET_WORDS]){0});
}

uint8_t *read_jit_flags(const struct interface *interface, const struct entry *entry, uint64_t *frame,
                        struct arena *arena)
{
    struct call call = {interface, interface->known.getJitFlags, frame, NULL};
    ARGUMENT(&call, size) = interface->fields.CORJIT_FLAGS_instructionSetFlags.owner_size;
    ARGUMENT(&call, flags) = as_word(arena_allocate(arena, ARGUMENT(&call, size), 1));
    bool found = entry && entry->status == ENTRY_ANSWERED && call_answer(&call, entry, arena);
    return found ? POINTER_ARGUMENT(&call, flags) : NULL;
}

bool instruction_set_is_lacking(const struct context *context, const struct setting *setting)
{
    uint64_t wanted[INSTRUCTION_SET_WORDS], recorded[INSTRUCTION_SET_WORDS] = {0}, lacking = 0, present = 0;
    uint32_t number;
    const struct interface *interface = context->process->interface;
    LOCAL_ARENA(arena);
    const uint8_t *flags = read_jit_flags(interface, context_find(context, interface->known.getJitFlags),
                                          (uint64_t[FRAME_WORDS]){0}, &arena);
    if (!flags || !setting_number(setting->value, &number) || !switched_by(context->process, setting->name, wanted))
        return false;
    struct known_field field = interface->fields.CORJIT_FLAGS_instructionSetFlags;
    memcpy(recorded, flags + field.offset, MIN(field.width, sizeof recorded));
    for (size_t i = 0; i < INSTRUCTION_SET_WORDS; i++) {
        lacking |= wanted[i] & ~recorded[i];
        present |= wanted[i] & recorded[i];
    }
    return number ? lacking != 0 : !present;
}

bool instruction_sets_apply(const struct interface *interface, enum architecture architecture,
                            const uint64_t bits[INSTRUCTION_SET_WORDS], void *flags)
{
    struct known_field field = interface->fields.CORJIT_FLAGS_instructionSetFlags;
    size_t size = MIN(field.width, INSTRUCTION_SET_WORDS * sizeof *bits);
    uint64_t words[INSTRUCTION_SET_WORDS] = {0}, lost[INSTRUCTION_SET_WORDS], any_lost = 0;
    memcpy(words, (char *)flags + field.offset, size);
    for (size_t i = 0; i < INSTRUCTION_SET_WORDS; i++) {
        lost[i] = words[i] & bits[i];
        words[i] &= ~bits[i];
        any_lost |= lost[i];
    }
    if (!any_lost)
        return false;
    bool narrower = false;
    vector_each (set, &interface->abi.instruction_sets)
        narrower |= set->architecture == architecture && starts_with(set->name, "VectorT") &&
                    lost[set->bit / 64] >> set->bit % 64 & 1;
    const struct abi_instruction_set *narrowest = find_set(interface, architecture, "VectorT128");
    if (narrower && narrowest && !(bits[narrowest->bit / 64] >> narrowest->bit % 64 & 1))
        add_bit(words, narrowest);
    memcpy((char *)flags + field.offset, words, size);
    return narrower;
}
