// Lists and removes each kind of part. A removal gives the answer that a runtime without that part would give.
#include "replay/minimize/repro.h"

#include "jitiface/context/walk.h"
#include "jitiface/jit/instruction_sets.h"

#define NO_PROFILE UINT32_C(0x80004001) // E_NOTIMPL

struct parts parts_of(const struct part_kind *kind, const struct repro *repro, const struct usage *usage,
                      struct arena *arena)
{
    struct parts parts = {0};
    kind->list(repro, usage, &parts, arena);
    return parts;
}

static bool holds(struct parts parts, uint64_t part)
{
    return vector_find(item, &parts, *item == part);
}

static void add_numbers(struct parts *parts, size_t count, struct arena *arena)
{
    for (size_t i = 0; i < count; i++)
        arena_push(arena, parts, i);
}

// The parts are consecutive numbers, of which the vector's items have `first` and those after it.
#define REMOVE_NUMBERED(vector, parts, first, arena) \
    do { \
        __typeof__(*(vector)) all = *(vector); \
        memset(vector, 0, sizeof all); \
        for (size_t i = 0; i < all.count; i++) \
            if (i + (first) - (parts).items[0] >= (parts).count) \
                arena_push(arena, vector, all.items[i]); \
    } while (0)

static void list_earlier(const struct repro *repro, UNUSED const struct usage *usage, struct parts *parts,
                         struct arena *arena)
{
    add_numbers(parts, repro->earlier.count, arena);
}

static void remove_earlier(struct repro *repro, struct parts parts, struct arena *arena)
{
    REMOVE_NUMBERED(&repro->earlier, parts, 0, arena);
}

const struct part_kind earlier_contexts = {"earlier contexts", list_earlier, remove_earlier};

static void list_options(const struct repro *repro, UNUSED const struct usage *usage, struct parts *parts,
                         struct arena *arena)
{
    add_numbers(parts, repro->options[BASE].count + repro->options[DIFF].count, arena);
}

static void remove_options(struct repro *repro, struct parts parts, struct arena *arena)
{
    REMOVE_NUMBERED(&repro->options[DIFF], parts, repro->options[BASE].count, arena);
    REMOVE_NUMBERED(&repro->options[BASE], parts, 0, arena);
}

const struct part_kind user_options = {"options", list_options, remove_options};

// Contexts share a JIT only if they have the same settings, so earlier ones keep them all in place.
static void list_recorded(const struct repro *repro, UNUSED const struct usage *usage, struct parts *parts,
                          struct arena *arena)
{
    if (repro->earlier.count)
        return;
    add_numbers(parts, repro->context.process->settings.count, arena);
}

// Other settings make it another process, which a store must not confuse with that of an earlier context.
static void remove_recorded(struct repro *repro, struct parts parts, struct arena *arena)
{
    struct process *process = arena_copy(arena, repro->context.process, sizeof *process);
    REMOVE_NUMBERED(&process->settings, parts, 0, arena);
    process->identity = hash_more(process->identity, parts.items, parts.count * sizeof *parts.items);
    repro->context.process = process;
    repro_edit(repro, arena);
}

const struct part_kind recorded_settings = {"recorded settings", list_recorded, remove_recorded};

static bool is_query(const struct repro *repro, const struct entry *entry, size_t query)
{
    return entry->status == ENTRY_ANSWERED &&
           entry->query == known_query(repro->context.process->interface, query)->index;
}

static bool is_profile(const struct repro *repro, const struct entry *entry)
{
    return is_query(repro, entry, KNOWN(getPgoInstrumentationResults)) &&
           entry_value(repro->context.process->interface, entry, PART_ANSWER, "return") == 0;
}

// A part is the method.
static void list_profiles(const struct repro *repro, const struct usage *usage, struct parts *parts,
                          struct arena *arena)
{
    vector_each (used, &usage->entries)
        if (is_profile(repro, *used) && !holds(*parts, (*used)->words[0]))
            arena_push(arena, parts, (*used)->words[0]);
}

// Makes the entry that answers as the frame does, in place of one to the same question.
static void answer_anew(const struct repro *repro, const struct entry **entry, uint64_t *frame, struct arena *arena)
{
    const struct interface *interface = repro->context.process->interface;
    struct entry *edited =
        entry_of_call(&(struct call){interface, &interface->queries.items[(*entry)->query], frame, NULL}, arena);
    if (edited && entry_has_key(edited, entry_key(*entry))) {
        edited->from_ask = (*entry)->from_ask;
        *entry = edited;
    }
}

static void remove_profiles(struct repro *repro, struct parts parts, struct arena *arena)
{
    const struct entry **entries = repro_edit(repro, arena);
    for (uint32_t i = 0; i < repro->context.count; i++) {
        if (!is_profile(repro, entries[i]) || !holds(parts, entries[i]->words[0]))
            continue;
        uint64_t zero = 0, frame[FRAME_WORDS] = {NO_PROFILE, entries[i]->words[0]};
        for (size_t output = 2; output < FRAME_WORDS; output++)
            frame[output] = as_word(&zero);
        answer_anew(repro, &entries[i], frame, arena);
    }
}

const struct part_kind profiles = {"PGO data", list_profiles, remove_profiles};

// A part is the method.
static void list_inlinees(UNUSED const struct repro *repro, const struct usage *usage, struct parts *parts,
                          struct arena *arena)
{
    for (size_t i = 1; i < usage->methods.count; i++)
        arena_push(arena, parts, usage->methods.items[i]);
}

static void remove_inlinees(struct repro *repro, struct parts parts, struct arena *arena)
{
    uint64_t refusal = repro->context.process->interface->constants.INLINE_FAIL;
    const struct entry **entries = repro_edit(repro, arena);
    for (uint32_t i = 0; refusal && i < repro->context.count; i++) {
        const uint64_t *key = entries[i]->words;
        if (is_query(repro, entries[i], KNOWN(canInline)) && holds(parts, key[1]))
            answer_anew(repro, &entries[i], (uint64_t[FRAME_WORDS]){refusal, key[0], key[1]}, arena);
    }
}

const struct part_kind inlinees = {"inlinees", list_inlinees, remove_inlinees};

// The others follow from these, but for the first, without which there is no JIT.
static bool has_a_switch(const struct abi_instruction_set *set)
{
    return set->bit > 1 && !starts_with(set->name, "Vector") && !ends_with(set->name, "64");
}

static void list_sets(const struct repro *repro, UNUSED const struct usage *usage, struct parts *parts,
                      struct arena *arena)
{
    const struct process *process = repro->context.process;
    struct known_field field = process->interface->fields.CORJIT_FLAGS_instructionSetFlags;
    const struct entry *entry = context_find(&repro->context, process->interface->known.getJitFlags);
    const uint8_t *flags = read_jit_flags(process->interface, entry, (uint64_t[FRAME_WORDS]){0}, arena);
    for (size_t i = 0; flags && i < process->interface->abi.instruction_sets.count; i++) {
        const struct abi_instruction_set *set = &process->interface->abi.instruction_sets.items[i];
        if (set->architecture == process->target.architecture && has_a_switch(set) && set->bit / 8 < field.width &&
            flags[field.offset + set->bit / 8] >> set->bit % 8 & 1)
            arena_push(arena, parts, i);
    }
}

static bool knows_vector_of_t(const struct repro *repro)
{
    for (uint32_t i = 0; i < repro->context.count; i++) {
        const struct entry *entry = repro->context.entries[i];
        if (is_query(repro, entry, KNOWN(getClassNameFromMetadata)) &&
            memmem(entry_answer(entry), entry->answer_words * sizeof(uint64_t), "Vector`1", sizeof "Vector`1"))
            return true;
    }
    return false;
}

static void remove_sets(struct repro *repro, struct parts parts, struct arena *arena)
{
    const struct interface *interface = repro->context.process->interface;
    enum architecture architecture = repro->context.process->target.architecture;
    struct settings switches = {0};
    vector_each (part, &parts) {
        const char *name = arena_printf(arena, "%s%s", target_infos[architecture].instruction_set_prefix,
                                        interface->abi.instruction_sets.items[*part].name);
        arena_push(arena, &switches, (struct setting){name, "0", true});
    }
    uint64_t bits[INSTRUCTION_SET_WORDS];
    instruction_sets_disabled(interface, architecture, (struct setting_sources){&switches, NULL}, bits);
    const struct entry **entries = repro_edit(repro, arena);
    for (uint32_t i = 0; i < repro->context.count; i++) {
        uint64_t frame[FRAME_WORDS] = {0};
        uint8_t *flags = is_query(repro, entries[i], KNOWN(getJitFlags))
                             ? read_jit_flags(interface, entries[i], frame, arena)
                             : NULL;
        // The recorded size of Vector<T> would contradict narrower vectors.
        if (flags && !(instruction_sets_apply(interface, architecture, bits, flags) && knows_vector_of_t(repro)))
            answer_anew(repro, &entries[i], frame, arena);
    }
}

const struct part_kind instruction_sets = {"instruction sets", list_sets, remove_sets};
