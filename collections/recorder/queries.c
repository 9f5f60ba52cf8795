// The ICorJitInfo that a recorded JIT calls: passes each call to the runtime, and keeps each new question or answer.
//
// The runtime reports failures as C++ exceptions, which unwind through here. Cleanup functions notice them.
#include "collections/recorder/queries.h"

// A call that has not returned yet.
struct pending {
    struct recording *recording;
    const struct call *call;
};

static void lose_to_size(struct recording *recording, const struct call *call)
{
    recording_lose(recording,
                   arena_printf(&recording->arena, "an array of %s is past the size limit", call->query->name));
}

static void keep_key(struct recording *recording, const struct call *call, enum entry_status status)
{
    struct key key;
    if (call_key(call, &recording->words, &key))
        recording_add_entry(recording, key, status);
    else
        lose_to_size(recording, call);
}

static void keep_if_thrown(const struct pending *pending)
{
    if (pending->call)
        keep_key(pending->recording, pending->call, ENTRY_THREW);
}

static void forward(struct recording *recording, const struct call *call)
{
    enum hook hook = call->query->traits.hook;
    bool own_throw = hook != HOOK_TRAP && hook != HOOK_MISS_TRAP && call->query->traits.role != ROLE_UNDESCRIBED;
    ON_LEAVING(keep_if_thrown) struct pending pending = {recording, own_throw ? call : NULL};
    vtable_call(&recording->interface->info_vtable, recording->runtime, call->query->index, call->frame);
    pending.call = NULL;
}

static const struct entry *keep_answer(struct recording *recording, const struct call *call, struct key key)
{
    if (call_read(call, &call->query->answer, &recording->words))
        return recording_add_entry(recording, key, ENTRY_ANSWERED);
    lose_to_size(recording, call);
    return NULL;
}

// With `reuse`, the runtime is asked only if the context has no answer yet. Returns false where that answer is a throw.
static bool ask(struct recording *recording, const struct call *call, bool reuse)
{
    struct key key;
    bool has_key = call_key(call, &recording->words, &key);
    const struct entry *entry = has_key && reuse ? answers_find(&recording->answers, key)->entry : NULL;
    if (entry)
        return entry->status == ENTRY_ANSWERED && call_answer(call, entry, &recording->arena);
    if (!call->query->plain_answer)
        call_clear_outputs(call);
    forward(recording, call);
    if (!has_key)
        lose_to_size(recording, call);
    entry = has_key ? keep_answer(recording, call, key) : NULL;
    return !entry || !call->query->traits.snapshot || call_answer(call, entry, &recording->arena);
}

uint64_t recording_handle_call(struct object *self, uint64_t *frame, unsigned slot)
{
    struct recording *recording = (struct recording *)self;
    const struct query *query = &recording->interface->queries.items[slot];
    struct call call = {recording->interface, query, frame, &recording->answers};
    if (query->traits.role == ROLE_QUERY) {
        // Even a stable question must reach the runtime each time: asking it can add a fixup to an image.
        if (!ask(recording, &call, query->traits.snapshot))
            ask(recording, &call, false);
        return frame[0];
    }
    if (query->traits.role == ROLE_UNDESCRIBED)
        keep_key(recording, &call, ENTRY_UNDESCRIBED);
    if (query->traits.hook == HOOK_MARK && frame[2] & recording->interface->constants.CORINFO_FLG_BAD_INLINEE)
        ask_before_mark(recording, frame[1]);
    capture_before(&recording->capture, &call);
    forward(recording, &call);
    capture_after(&recording->capture, &call);
    if (query->traits.hook == HOOK_MARK)
        keep_key(recording, &call, ENTRY_ANSWERED);
    return frame[0];
}

// The recorded JIT's mark has changed what the runtime says of a callee, but what it said before holds for any caller.
static bool repeat_can_inline(struct recording *recording, const struct call *call)
{
    struct key key;
    vector_each (callee, &recording->ahead.marked_callees) {
        if (callee->method != call->frame[2] || !call_key(call, &recording->words, &key) ||
            answers_find(&recording->answers, key)->entry)
            continue;
        call->frame[0] = callee->can_inline;
        return keep_answer(recording, call, key);
    }
    return false;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
bool recording_ask_again(struct recording *recording, const struct query *query, uint64_t *frame)
{
    struct call call = {recording->interface, query, frame, &recording->answers};
    return (query == recording->jit->ahead_queries.canInline && repeat_can_inline(recording, &call)) ||
           ask(recording, &call, true);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
void recording_keep(struct recording *recording, const struct query *query, uint64_t *frame)
{
    struct call call = {recording->interface, query, frame, &recording->answers};
    struct key key;
    if (call_key(&call, &recording->words, &key))
        keep_answer(recording, &call, key);
}

bool recording_ask_for_name(struct namer *namer, const struct query *query, uint64_t *frame)
{
    return recording_ask_again((struct recording *)((char *)namer - offsetof(struct recording, namer)), query, frame);
}

void recording_run_trapped(struct recording *recording, void (*function)(void *), void *argument)
{
    uint64_t frame[FRAME_WORDS] = {0, as_word((void *)function), as_word(argument)};
    vtable_call(&recording->interface->info_vtable, recording->runtime,
                recording->interface->known.runWithErrorTrap->index, frame);
}

// Enough to name a compile that never finishes. A signature could load classes, so that must wait.
static void name_briefly(void *state)
{
    struct recording *recording = state;
    recording->text.size = 0;
    name_method(&recording->namer, recording->method, false, &recording->text);
}

struct wanted_names {
    struct recording *recording;
    size_t first;
    const struct output *output;
};

static void name_everything(void *state)
{
    const struct wanted_names *wanted = state;
    struct recording *recording = wanted->recording;
    for (size_t i = wanted->first, asked = recording->entries.count; i < asked; i++)
        name_addresses(&recording->namer, recording->entries.items[i], &recording->text, NULL, NULL);
    vector_each (call, &wanted->output->inlined_calls) {
        recording->text.size = 0;
        name_method(&recording->namer, call->inlinee, false, &recording->text);
    }
    recording->text.size = 0;
    name_method(&recording->namer, recording->method, true, &recording->text);
}

void recording_ask_names(struct recording *recording, size_t first, const struct output *output)
{
    recording_run_trapped(recording, name_everything, &(struct wanted_names){recording, first, output});
}

bool recording_is_ahead_of_time(const struct recording *recording)
{
    struct context context = {.entries = recording->entries.items, .count = (uint32_t)recording->entries.count};
    return jit_flags_are_ahead_of_time(recording->interface, context_jit_flags(recording->interface, &context));
}

void recording_ask_before_compile(struct recording *recording, const uint64_t *frame)
{
    recording->ahead.marked_callees.count = 0;
    uint64_t request[FRAME_WORDS] = {0, frame[2], as_word(&frame[3])};
    recording_keep(recording, recording->interface->request, request);
    recording_run_trapped(recording, name_briefly, recording);
}

void recording_ask_after_compile(struct recording *recording, const uint64_t *frame)
{
    recording_ask_names(recording, 0, &recording->capture.output);
    ask_ahead(recording, as_pointer(frame[2]));
}
