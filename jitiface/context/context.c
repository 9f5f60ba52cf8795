// Facts that follow from a context's entries.
#include "jitiface/context/context.h"

#include "jitiface/context/answers.h"
#include "jitiface/context/walk.h"

const char *metric_name(enum metric metric)
{
    static const char *const names[] = {METRICS(AS_NAME)};
    return names[metric];
}

const char *tier_name(enum tier tier)
{
    static const char *const names[] = {TIERS(AS_NAME)};
    return names[tier];
}

bool tier_is_min_opts(enum tier tier)
{
    return tier == TIER_MIN_OPTS || tier == TIER_0 || tier == TIER_0_INSTRUMENTED || tier == TIER_SWITCHED_TO_MIN_OPTS;
}

struct summary summary_of(enum outcome outcome, uint32_t result, const struct output *output)
{
    struct summary summary = {.outcome = outcome, .result = result};
    if (outcome != OUTCOME_CODE)
        return summary;
    summary.metrics[METRIC_COLD_BYTES] = output_size(output, BLOCK_COLD_CODE);
    summary.metrics[METRIC_CODE_BYTES] = output_size(output, BLOCK_HOT_CODE) + summary.metrics[METRIC_COLD_BYTES];
    summary.metrics[METRIC_DATA_BYTES] = output_size(output, BLOCK_DATA);
    summary.metrics[METRIC_GC_BYTES] = output->gc_info_size;
    summary.metrics[METRIC_EH_CLAUSES] = (uint32_t)output->eh_clauses.count;
    summary.metrics[METRIC_INLINES] = (uint32_t)output->inlined_calls.count;
    return summary;
}

const struct entry *context_find(const struct context *context, const struct query *query)
{
    for (uint32_t i = 0; i < context->count; i++)
        if (context->entries[i]->query == query->index)
            return context->entries[i];
    return NULL;
}

uint64_t context_method(const struct context *context)
{
    return entry_value(context->process->interface, context->entries[0], PART_ANSWER, "ftn");
}

uint32_t context_il_size(const struct context *context)
{
    return (uint32_t)entry_value(context->process->interface, context->entries[0], PART_ANSWER, "ILCodeSize");
}

size_t context_size(const struct context *context)
{
    size_t size = 0;
    for (uint32_t i = 0; i < context->count; i++)
        size += entry_size(context->entries[i]);
    return size;
}

struct hash context_hash(const struct context *context)
{
    const struct process *process = context->process;
    LOCAL_BUFFER(content);
    buffer_grow(&content, context_size(context));
    buffer_printf(&content, "%s %d %d\n", process->interface->abi.guid, process->target.architecture,
                  process->target.os);
    settings_write(&process->settings, &content);
    // A copy can add notifications to a context, and that must not change its identity.
    for (uint32_t i = 0; i < context->count; i++)
        if (i < context->own_count ||
            process->interface->queries.items[context->entries[i]->query].traits.role != ROLE_NOTIFICATION)
            buffer_append(&content, context->entries[i], entry_size(context->entries[i]));
    return hash_bytes(content.bytes, content.size);
}

bool context_check(const struct context *context, struct error *error)
{
    const struct interface *interface = context->process->interface;
    if (!context->count || context->own_count > context->count ||
        context->entries[0]->query != interface->request->index || context->entries[0]->status != ENTRY_ANSWERED)
        return fail(error, "it does not begin with a request");
    for (uint32_t i = 0; i < context->count; i++)
        if (!entry_is_well_formed(interface, context->entries[i]))
            return fail(error, "its entry %u does not fit the description", i + 1);
    return true;
}

static bool has_flag(uint64_t flags, uint64_t bit)
{
    return bit < 64 && flags >> bit & 1;
}

static enum tier tier_of(const struct context *context, uint64_t flags)
{
    const struct interface *interface = context->process->interface;
    uint64_t method = context_method(context), marks = 0;
    // The JIT can set that flag itself, for a method with loops. Only its counters then show it.
    bool instrumented = has_flag(flags, interface->constants.CORJIT_FLAG_BBINSTR);
    for (uint32_t i = 0; i < context->own_count; i++) {
        const struct entry *entry = context->entries[i];
        instrumented |= entry->query == interface->known.allocPgoInstrumentationBySchema->index;
        if (entry->query == interface->known.setMethodAttribs->index && entry->key_words == 2 &&
            entry->words[0] == method)
            marks |= entry->words[1];
    }
    if (marks & interface->constants.CORINFO_FLG_SWITCHED_TO_MIN_OPT)
        return TIER_SWITCHED_TO_MIN_OPTS;
    if (marks & interface->constants.CORINFO_FLG_SWITCHED_TO_OPTIMIZED)
        return TIER_SWITCHED_TO_FULL_OPTS;
    if (has_flag(flags, interface->constants.CORJIT_FLAG_TIER0))
        return instrumented ? TIER_0_INSTRUMENTED : TIER_0;
    if (has_flag(flags, interface->constants.CORJIT_FLAG_MIN_OPT) ||
        has_flag(flags, interface->constants.CORJIT_FLAG_DEBUG_CODE))
        return TIER_MIN_OPTS;
    if (has_flag(flags, interface->constants.CORJIT_FLAG_OSR))
        return instrumented ? TIER_1_OSR_INSTRUMENTED : TIER_1_OSR;
    if (has_flag(flags, interface->constants.CORJIT_FLAG_TIER1))
        return instrumented ? TIER_1_INSTRUMENTED : TIER_1;
    return TIER_FULL_OPTS;
}

static void note_highest_handle(void *highest, const struct visit *visit)
{
    if (visit->event == VISIT_VALUE && value_is_handle(visit->step->kind) && *visit->word <= INT32_MAX)
        *(uint64_t *)highest = MAX(*(uint64_t *)highest, *visit->word);
}

uint64_t context_jit_flags(const struct interface *interface, const struct context *context)
{
    const struct entry *entry = context_find(context, interface->known.getJitFlags);
    return entry ? entry_value(interface, entry, PART_ANSWER, "corJitFlags") : 0;
}

bool jit_flags_are_ahead_of_time(const struct interface *interface, uint64_t flags)
{
    return has_flag(flags, interface->constants.CORJIT_FLAG_RELOC);
}

bool jit_flags_forbid_inlining(const struct interface *interface, uint64_t flags)
{
    return has_flag(flags, interface->constants.CORJIT_FLAG_MIN_OPT) ||
           has_flag(flags, interface->constants.CORJIT_FLAG_DEBUG_CODE) ||
           has_flag(flags, interface->constants.CORJIT_FLAG_TIER0);
}

void context_describe(struct context *context)
{
    const struct interface *interface = context->process->interface;
    uint64_t flags = context_jit_flags(interface, context);
    bool ahead_of_time = jit_flags_are_ahead_of_time(interface, flags);
    context->tier = tier_of(context, flags);
    context->flags = (context->flags & CONTEXT_LATE_SETTINGS) | (ahead_of_time ? CONTEXT_AHEAD_OF_TIME : 0);

    uint64_t highest_handle = 0;
    for (uint32_t i = 0; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        context->flags |= entry->from_ask ? CONTEXT_AMBIGUOUS : 0;
        context->flags |= entry->status == ENTRY_THREW ? CONTEXT_THROWS : 0;
        context->flags |= entry->status == ENTRY_UNDESCRIBED ? CONTEXT_UNDESCRIBED : 0;
        if (ahead_of_time)
            entry_walk(interface, entry, PART_ANSWER, note_highest_handle, &highest_handle);
    }
    context->handle_megabytes = ahead_of_time ? (uint32_t)(highest_handle >> 20) + 1 : 0;
}

struct context context_copy(const struct context *context, struct arena *arena)
{
    struct context copy = *context;
    const struct entry **entries = arena_new(arena, const struct entry *, context->count);
    for (uint32_t i = 0; i < context->count; i++)
        entries[i] = entry_copy(context->entries[i], arena);
    copy.entries = entries;
    return copy;
}

struct context context_with(const struct context *context, const struct entry *const *more, size_t count,
                            struct arena *arena)
{
    struct context whole = *context;
    if (!count)
        return whole;
    ON_LEAVING(answers_free) struct answers known = {0};
    answers_load(&known, context);
    whole.entries = arena_new(arena, const struct entry *, context->count + count);
    copy_bytes((void *)whole.entries, (const void *)context->entries, context->count * sizeof(const struct entry *));
    for (size_t i = 0; i < count; i++) {
        if (answers_find(&known, entry_key(more[i]))->entry)
            continue;
        struct entry *entry = entry_copy(more[i], arena);
        entry->from_ask = 0;
        answers_add(&known, entry);
        whole.entries[whole.count++] = entry;
    }
    return whole;
}
