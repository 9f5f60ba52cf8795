// Makes each answer by filling in a call, so that it has the form that the release gives it.
#include "replay/minimize/invention.h"

#include "jitiface/context/marshal.h"

enum {
    THROUGH_A_CELL = 1, // IAT_PVALUE
};

// That of the nearest address that the context has a hint for; or else the usual one of x64.
static bool find_hint(const struct context *context, struct key key, uint64_t *hint)
{
    uint64_t least = UINT64_MAX;
    bool found = false;
    vector_each (known, &context->process->interface->relocation_numbers) {
        if (known->architecture == context->process->target.architecture && known->architecture == ARCHITECTURE_X64 &&
            known->kind == RELOCATION_RELATIVE32) {
            *hint = known->number;
            found = true;
        }
    }
    for (uint32_t i = 0; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        if (entry->query != key.query || entry->answer_words != 1)
            continue;
        uint64_t distance = MAX(entry->words[0], key.words[0]) - MIN(entry->words[0], key.words[0]);
        *hint = distance < least ? *entry_answer(entry) : *hint;
        least = MIN(least, distance);
        found = true;
    }
    return found;
}

const struct entry *invent_answer(const struct context *context, struct key key, struct arena *arena)
{
    const struct interface *interface = context->process->interface;
    const struct query *query = &interface->queries.items[key.query];
    if (!key.count)
        return NULL;
    // The method's own handle serves as its cell: it is aligned, near the real ones, and no other method's.
    uint64_t lookup[] = {THROUGH_A_CELL, key.words[0]};
    uint64_t frame[FRAME_WORDS] = {0, key.words[0], as_word(lookup), key.words[key.count - 1]};
    if (strcmp(query->name, "getFunctionEntryPoint") != 0 &&
        (strcmp(query->name, "getRelocTypeHint") != 0 || !find_hint(context, key, &frame[0])))
        return NULL;
    const struct entry *entry = entry_of_call(&(struct call){interface, query, frame, NULL}, arena);
    return entry && entry_has_key(entry, key) ? entry : NULL;
}
