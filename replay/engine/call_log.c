// Writes a call log.
#include "replay/engine/call_log.h"

#include "jitiface/context/print.h"

static const struct {
    size_t query;
    enum phase phase;
} phases[] = {
    {KNOWN(getBoundaries), PHASE_IMPORTING},          {KNOWN(resolveToken), PHASE_IMPORTING},
    {KNOWN(canAllocateOnStack), PHASE_OPTIMIZING},    {KNOWN(getIsClassInitedFlagAddress), PHASE_OPTIMIZING},
    {KNOWN(getFunctionEntryPoint), PHASE_GENERATING}, {KNOWN(getHelperFtn), PHASE_GENERATING},
    {KNOWN(reserveUnwindInfo), PHASE_EMITTING},       {KNOWN(allocMem), PHASE_EMITTING},
    {KNOWN(allocUnwindInfo), PHASE_REPORTING},        {KNOWN(allocGCInfo), PHASE_REPORTING},
};

struct call_log call_log_create(bool is_detailed)
{
    return (struct call_log){is_detailed, .shared = allocate_shared(sizeof(struct shared_call_log))};
}

void call_log_free(struct call_log *log)
{
    free_shared(log->shared, sizeof *log->shared);
    map_free(&log->logged);
}

void call_log_clear(struct call_log *log)
{
    log->shared->size = log->shared->call_count = log->shared->assertion.frame_count = 0;
    log->shared->is_full = false;
    map_clear(&log->logged);
}

static void append(struct shared_call_log *log, enum record_kind kind, const void *words, size_t size)
{
    size_t count = size / sizeof(uint64_t);
    log->is_full |= log->size + 2 + count > COUNT_OF(log->words);
    if (log->is_full)
        return;
    log->words[log->size] = kind;
    log->words[log->size + 1] = count;
    memcpy(log->words + log->size + 2, words, size);
    log->size += 2 + count;
}

static void append_pair(struct call_log *log, enum record_kind kind, uint64_t first, uint64_t second)
{
    append(log->shared, kind, (uint64_t[]){first, second}, 2 * sizeof first);
}

void call_log_begin(struct call_log *log, enum side_index side, uint64_t method)
{
    log->shared->call_count = 0;
    append_pair(log, RECORD_COMPILE, method, side);
}

static void describe_call(const struct call *call, const struct entry *entry, struct described_call *described)
{
    LOCAL_BUFFER(text);
    LOCAL_BUFFER(words);
    struct key key;
    if (entry) {
        entry_print(&text, call->interface, entry);
    } else if (call->query->traits.role == ROLE_QUERY && call_key(call, &words, &key)) {
        key_print(&text, call->interface, key);
        buffer_text(&text, " has no recorded answer");
    } else {
        buffer_text(&text, call->query->name);
    }
    if (text.size >= sizeof described->text) {
        text.size = sizeof described->text - sizeof "...";
        buffer_text(&text, "...");
    }
    memcpy(described->text, buffer_string(&text), text.size + 1);
}

static void log_details(struct call_log *log, const struct call *call, const struct entry *entry, uint64_t inlinee)
{
    if (call->query->traits.hook == HOOK_ASSERT)
        crash_state_note_stack(&log->shared->assertion);
    if (call->query->traits.hook == HOOK_METRIC || call->query == call->interface->request)
        return;
    struct described_call described = {.inlinee = inlinee};
    describe_call(call, entry, &described);
    log->shared->calls[log->shared->call_count % LAST_CALLS] = described;
    log->shared->call_count++;
    if (call->query == call->interface->known.getEEInfo)
        append_pair(log, RECORD_IMPORT, 0, 0);
    for (size_t i = 0; i < COUNT_OF(phases); i++)
        if (call->query == known_query(call->interface, phases[i].query))
            append_pair(log, RECORD_PHASE, phases[i].phase, 0);
}

// The runtime's refusals are negative.
static enum decision decision_of(const struct call *call)
{
    if ((uint32_t)ARGUMENT(call, decision) == call->interface->constants.INLINE_PASS)
        return DECISION_INLINED;
    return (int32_t)ARGUMENT(call, decision) < 0 ? DECISION_REFUSED : DECISION_CHECKED;
}

void call_log_observe(void *log, const struct call *call, const struct entry *entry)
{
    struct call_log *self = log;
    enum hook hook = call->query->traits.hook;
    uint64_t inlinee = hook == HOOK_BEGIN_INLINING || hook == HOOK_INLINING ? ARGUMENT(call, inlinee) : 0;
    if (entry && map_add(&self->logged, as_word(entry), true))
        append(self->shared, RECORD_ENTRY, entry, entry_size(entry));
    if (hook == HOOK_BEGIN_INLINING)
        append_pair(self, RECORD_BEGIN, inlinee, 0);
    else if (hook == HOOK_INLINING)
        append_pair(self, RECORD_DECISION, inlinee, decision_of(call));
    if (self->is_detailed)
        log_details(self, call, entry, inlinee);
}
