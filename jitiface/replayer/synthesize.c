// Makes each answer by filling in a call, so that it has the form that the release gives it.
#include "jitiface/replayer/synthesize.h"

#include "jitiface/context/walk.h"

static void lay_out(const struct interface *interface, uint8_t *item, uint32_t count, uint64_t offset)
{
    for (; count; count--, item += interface->fields.PgoInstrumentationSchema_Offset.owner_size) {
        struct pgo_extent extent = pgo_extent_of(interface, item);
        offset = align_up(offset, extent.alignment);
        field_write(interface->fields.PgoInstrumentationSchema_Offset, item, offset);
        offset += extent.size;
    }
}

struct found_answer synthesize_counters(const struct unanswered *query)
{
    const struct context *context = query->context;
    const struct call *call = query->call;
    const struct interface *interface = call->interface;
    const struct entry *recorded =
        call->query == interface->known.allocPgoInstrumentationBySchema ? context_find(context, call->query) : NULL;
    uint64_t data = recorded ? entry_value(interface, recorded, PART_ANSWER, "data") : 0;
    if (!data || !interface_supports(interface, FOR_PGO) || !ARGUMENT(call, schema) || !ARGUMENT(call, data))
        return (struct found_answer){0};
    lay_out(interface, POINTER_ARGUMENT(call, schema), (uint32_t)ARGUMENT(call, count),
            entry_value(interface, recorded, PART_ANSWER, "Offset"));
    *(uint64_t *)POINTER_ARGUMENT(call, data) = data;
    call->frame[0] = 0;
    return (struct found_answer){.origin = ANSWER_MADE_UP};
}

// That of the nearest address that the context has a hint for; or else the target's usual one.
static bool find_hint(const struct context *context, struct key key, uint64_t *hint)
{
    uint64_t least = UINT64_MAX;
    bool found = false;
    vector_each (known, &context->process->interface->relocation_numbers) {
        if (known->architecture == context->process->target.architecture &&
            target_info_of(context->process->target)->hints_relative32 && known->kind == RELOCATION_RELATIVE32) {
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

struct found_answer synthesize_addresses(UNUSED void *state, const struct unanswered *unanswered)
{
    const struct context *context = unanswered->context;
    const struct interface *interface = context->process->interface;
    const struct query *query = unanswered->call->query;
    struct key key = unanswered->key;
    if (!key.count || !interface_supports(interface, FOR_SYNTHESIS))
        return (struct found_answer){0};
    // The method's own handle serves as its cell: it is aligned, near the real ones, and no other method's.
    uint64_t lookup[] = {interface->constants.IAT_PVALUE, key.words[0]};
    uint64_t frame[FRAME_WORDS] = {0, key.words[0], as_word(lookup), key.words[key.count - 1]};
    if (query != interface->known.getFunctionEntryPoint &&
        (query != interface->known.getRelocTypeHint || !find_hint(context, key, &frame[0])))
        return (struct found_answer){0};
    const struct entry *entry = entry_of_call(&(struct call){interface, query, frame, NULL}, unanswered->arena);
    return entry && entry_has_key(entry, key) ? (struct found_answer){ANSWER_MADE_UP, entry} : (struct found_answer){0};
}
