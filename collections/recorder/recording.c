// The ICorJitInfo that a recorded JIT calls: passes each call to the runtime, and keeps each new question or answer.
//
// The runtime reports failures as C++ exceptions, which unwind through here. Cleanup functions notice them.
#include "collections/recorder/recording.h"

#include "collections/recorder/extra_jits.h"
#include "support/clock.h"

#define ON_LEAVING(function) __attribute__((cleanup(function)))

// Keeps `words`, which begin with the key, unless the question had this same answer the last time.
static const struct entry *keep(struct recording *recording, struct key key, enum entry_status status)
{
    key.words = (const uint64_t *)recording->words.bytes;
    struct answer_cell *cell = answers_find(&recording->answers, key);
    const struct entry *last = cell->entry;
    size_t answer_words = recording->words.size / sizeof(uint64_t) - key.count;
    if (last && last->status == status && last->answer_words == answer_words &&
        same_bytes(last->words, key.words, recording->words.size)) {
        cell->asks++;
        return last;
    }
    struct entry *entry = journal_reserve(&recording->journal, sizeof *entry + recording->words.size);
    if (!entry) {
        recording->incomplete = true;
        return NULL;
    }
    *entry = (struct entry){key.hash, key.query, (uint16_t)status, key.count, (uint32_t)answer_words, cell->asks};
    copy_bytes(entry->words, key.words, recording->words.size);
    journal_commit(&recording->journal, entry);
    vector_push(&recording->entries, entry);
    cell = last ? cell : answers_add(&recording->answers, entry);
    cell->entry = entry;
    cell->asks++;
    return entry;
}

// A call that has not returned yet.
struct pending {
    struct recording *recording;
    const struct call *call;
};

static void keep_key(struct recording *recording, const struct call *call, enum entry_status status)
{
    struct key key;
    if (call_key(call, &recording->words, &key))
        keep(recording, key, status);
    else
        recording->incomplete = true;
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
        return keep(recording, key, ENTRY_ANSWERED);
    recording->incomplete = true;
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
    recording->incomplete |= !has_key;
    entry = has_key ? keep_answer(recording, call, key) : NULL;
    return !entry || !call->query->traits.snapshot || call_answer(call, entry, &recording->arena);
}

static uint64_t handle_call(struct object *self, uint64_t *frame, unsigned slot)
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
    vector_each (callee, &recording->marked_callees) {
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

static bool ask_for_name(struct namer *namer, const struct query *query, uint64_t *frame)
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

static struct recording *take_recording(struct recorded_jit *jit)
{
    pthread_mutex_lock(&jit->lock);
    struct recording *recording = jit->idle_recordings;
    jit->idle_recordings = recording ? recording->next_idle : NULL;
    pthread_mutex_unlock(&jit->lock);
    struct journal journal;
    if (recording || !spool_open_journal(&jit->spool, &journal))
        return recording;
    recording = allocate_zeroed(1, sizeof *recording);
    *recording = (struct recording){.object = {jit->interface->info_vtable.slots, handle_call},
                                    .namer = {jit->interface, ask_for_name},
                                    .jit = jit,
                                    .interface = jit->interface,
                                    .journal = journal};
    return recording;
}

static void begin(struct recording *recording, const uint64_t *frame)
{
    const struct interface *interface = recording->interface;
    recording->runtime = as_pointer(frame[1]);
    recording->method = field_read(interface->fields.CORINFO_METHOD_INFO_ftn, as_pointer(frame[2]));
    recording->entries.count = recording->marked_callees.count = 0;
    recording->incomplete = false;
    recording->spooled = (struct spooled_context){.own_count = UINT32_MAX, .summary.outcome = OUTCOME_THREW};
    recording->capture =
        (struct capture){interface, &recording->arena, .output.target = recording->jit->spool.process.target};
    arena_reset(&recording->arena);
    answers_clear(&recording->answers, 200);

    uint64_t request[FRAME_WORDS] = {0, frame[2], as_word(&frame[3])};
    recording_keep(recording, interface->request, request);
    recording_run_trapped(recording, name_briefly, recording);
}

static void summarize(struct recording *recording, uint32_t result, uint32_t native_size)
{
    struct output *output = &recording->capture.output;
    output->ahead_of_time = recording_is_ahead_of_time(recording);
    struct error error;
    enum outcome outcome = result == recording->interface->constants.CORJIT_SKIPPED   ? OUTCOME_SKIPPED
                           : result                                                   ? OUTCOME_REJECTED
                           : capture_finish(&recording->capture, native_size, &error) ? OUTCOME_CODE
                                                                                      : OUTCOME_UNKNOWN;
    recording->spooled.summary = summary_of(outcome, result, output);
    if (outcome != OUTCOME_CODE)
        return;
    recording->spooled.summary.digest = recording->jit->digest(output, &recording->arena);
    recording->spooled.address = output->blocks.items[0].address;
    recording->spooled.time = clock_microseconds();
}

static void finish(struct recording *const *taken)
{
    struct recording *recording = *taken;
    struct recorded_jit *jit = recording->jit;
    if (recording->incomplete) {
        recording->journal.header->size = 0;
        spool_count_loss(&jit->spool);
    } else {
        spool_write_context(&jit->spool, recording->spooled, &recording->journal);
    }
    pthread_mutex_lock(&jit->lock);
    recording->next_idle = jit->idle_recordings;
    jit->idle_recordings = recording;
    pthread_mutex_unlock(&jit->lock);
}

uint64_t record_compile(struct recorded_jit *jit, uint64_t *frame, const unsigned *settings_asked)
{
    const struct interface *interface = jit->interface;
    struct recording *taken = take_recording(jit);
    if (!taken) {
        spool_count_loss(&jit->spool);
        return vtable_call(&interface->compiler_vtable, jit->real_compiler, interface->compile_slot, frame);
    }
    ON_LEAVING(finish) struct recording *recording = taken;
    begin(recording, frame);
    unsigned read_before = *settings_asked;
    frame[1] = as_word(recording);
    uint32_t result =
        (uint32_t)vtable_call(&interface->compiler_vtable, jit->real_compiler, interface->compile_slot, frame);
    recording->spooled.flags = *settings_asked != read_before ? CONTEXT_LATE_SETTINGS : 0;
    summarize(recording, result, result ? 0 : *(const uint32_t *)as_pointer(frame[5]));
    recording_ask_names(recording, 0, &recording->capture.output);
    ask_ahead(recording, as_pointer(frame[2]));
    recording->spooled.own_count = (uint32_t)recording->entries.count;
    if (jit->extras && recording->spooled.summary.outcome == OUTCOME_CODE && !recording->incomplete)
        extra_jits_compile(jit->extras, recording);
    return result;
}
