// Records one compile: begins a context, keeps its entries in a journal, and spools it when the compile ends.
#include "collections/recorder/internal.h"

#include "jitiface/float_control.h"
#include "support/clock.h"

#include <errno.h>

void recording_lose(struct recording *recording, const char *cause)
{
    recording->loss = recording->loss ? recording->loss : cause;
}

static void lose_to_spool(struct recording *recording, int error)
{
    if (recording->loss)
        return;
    recording->loss = error == E2BIG ? "the context is larger than the limit of 256 MB" : CANNOT_WRITE;
    recording->loss_error = error == E2BIG ? 0 : error;
}

void recording_try(struct recording *recording, void (*function)(void *), void *argument)
{
    if (recording->out_of_memory || run_while_memory_lasts(function, argument))
        return;
    recording->out_of_memory = true;
    recording_lose(recording, OUT_OF_MEMORY);
}

const struct entry *recording_add_entry(struct recording *recording, struct key key, enum entry_status status)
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
        lose_to_spool(recording, errno);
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

// Names a method without its context, which may be lost.
struct direct_namer {
    struct namer namer;
    struct recording *recording;
    bool named;
};

static bool ask_runtime(struct namer *namer, const struct query *query, uint64_t *frame)
{
    vtable_call(&namer->interface->info_vtable, ((struct direct_namer *)namer)->recording->runtime, query->index,
                frame);
    return true;
}

static void ask_for_name(void *state)
{
    struct direct_namer *direct = state;
    struct buffer *text = &direct->recording->text;
    text->size = 0;
    direct->named = name_method(&direct->namer, direct->recording->method, false, text) && buffer_string(text);
}

static void name_if_memory_lasts(void *state)
{
    run_while_memory_lasts(ask_for_name, state);
}

void recording_note(struct recording *recording, struct event event)
{
    struct direct_namer direct = {{recording->interface, ask_runtime}, recording, false};
    runtime_run_trapped(recording, name_if_memory_lasts, &direct);
    status_note(recording->jit->spool.status, event, direct.named ? (const char *)recording->text.bytes : NULL);
}

// A call into the recorder: an ICorJitInfo method, or compileMethod.
struct incoming {
    struct recording *recording;
    uint64_t *frame;
    unsigned slot;
};

static void record_call(void *state)
{
    const struct incoming *call = state;
    call->frame[0] = recording_handle_call(&call->recording->object, call->frame, call->slot);
}

// Once the context is lost, the JIT's calls go straight to the runtime. A call during which memory ran out is
// passed on again only if it had not reached the runtime, or if its answer was being replaced by our snapshot.
static uint64_t handle_call(struct object *self, uint64_t *frame, unsigned slot)
{
    struct recording *recording = (struct recording *)self;
    if (!recording->loss) {
        recording->forwarded = NULL;
        recording_try(recording, record_call, &(struct incoming){recording, frame, slot});
        uint64_t result = frame[0];
        if (!recording->out_of_memory ||
            (recording->forwarded == frame && !recording->interface->queries.items[slot].traits.snapshot))
            return result;
    }
    return vtable_call(&recording->interface->info_vtable, recording->runtime, slot, frame);
}

static struct recording empty_recording(struct recorded_jit *jit)
{
    return (struct recording){.object = {jit->interface->info_vtable.slots, handle_call},
                              .namer = {jit->interface, recording_ask_for_name},
                              .jit = jit,
                              .interface = jit->interface};
}

// Fails with errno set.
static struct recording *take_recording(struct recorded_jit *jit)
{
    pthread_mutex_lock(&jit->lock);
    struct recording *recording = jit->idle_recordings;
    jit->idle_recordings = recording ? recording->next_idle : NULL;
    pthread_mutex_unlock(&jit->lock);
    if (recording || !(recording = malloc(sizeof *recording)))
        return recording;
    *recording = empty_recording(jit);
    if (spool_open_journal(&jit->spool, &recording->journal))
        return recording;
    free(recording);
    return NULL;
}

static void set_method(struct recording *recording, const uint64_t *frame)
{
    recording->runtime = as_pointer(frame[COMPILE_RUNTIME]);
    recording->method_info = as_pointer(frame[COMPILE_METHOD_INFO]);
    recording->method = field_read(recording->interface->fields.CORINFO_METHOD_INFO_ftn, recording->method_info);
    recording->loss = NULL;
    recording->loss_error = 0;
}

static void note_loss(struct recording *recording)
{
    recording_note(recording, (struct event){NOTE_LOST, 0, recording->loss, recording->loss_error});
}

static void note_unrecorded_compile(struct recorded_jit *jit, const uint64_t *frame, int error)
{
    struct recording recording = empty_recording(jit);
    set_method(&recording, frame);
    if (error == ENOMEM)
        recording_lose(&recording, OUT_OF_MEMORY);
    lose_to_spool(&recording, error);
    note_loss(&recording);
    buffer_free(&recording.text);
}

static void begin(void *state)
{
    const struct incoming *call = state;
    struct recording *recording = call->recording;
    recording->entries.count = 0;
    recording->journal.header->float_control = float_control_get() ^ FLOAT_CONTROL_DEFAULT;
    recording->spooled = (struct spooled_context){.own_count = UINT32_MAX, .summary.outcome = OUTCOME_THREW};
    recording->capture = (struct capture){recording->interface, &recording->arena,
                                          .output.target = recording->jit->spool.process.target};
    arena_reset(&recording->arena);
    answers_clear(&recording->answers, 200);

    recording_ask_before_compile(recording, call->frame);
}

static void summarize(struct recording *recording, uint32_t result, uint32_t native_size)
{
    struct output *output = &recording->capture.output;
    output->ahead_of_time = recording->state.ahead_of_time;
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

static void conclude(void *state)
{
    const struct incoming *call = state;
    struct recording *recording = call->recording;
    uint32_t result = (uint32_t)call->frame[0];
    summarize(recording, result, result ? 0 : *(const uint32_t *)as_pointer(call->frame[COMPILE_NATIVE_SIZE]));
    recording_ask_names(recording, 0, &recording->capture.output);
    ask_extra_queries(recording);
    recording->spooled.own_count = (uint32_t)recording->entries.count;
}

// After a failed allocation, any of these may be half updated.
static void release_memory(struct recording *recording)
{
    answers_free(&recording->answers);
    vector_free(&recording->entries);
    buffer_free(&recording->words);
    arena_free(&recording->arena);
    recording->state = (struct query_state){0};
    recording->out_of_memory = false;
}

static void finish(struct recording *const *taken)
{
    struct recording *recording = *taken;
    struct recorded_jit *jit = recording->jit;
    if (__atomic_load_n(&jit->out_of_memory, __ATOMIC_RELAXED))
        recording_lose(recording, OUT_OF_MEMORY);
    if (!recording->loss && !spool_write_context(&jit->spool, recording->spooled, &recording->journal))
        lose_to_spool(recording, errno);
    journal_clear(&recording->journal);
    if (recording->out_of_memory) {
        recording->loss = OUT_OF_MEMORY; // An earlier cause may be in the arena.
        recording->loss_error = 0;
        release_memory(recording);
    }
    if (recording->loss)
        note_loss(recording);
    pthread_mutex_lock(&jit->lock);
    recording->next_idle = jit->idle_recordings;
    jit->idle_recordings = recording;
    pthread_mutex_unlock(&jit->lock);
}

static void restore_errno(const int *saved)
{
    errno = *saved;
}

uint64_t record_compile(struct recorded_jit *jit, uint64_t *frame)
{
    ON_LEAVING(restore_errno) int program_errno = errno; // NOLINT(clang-analyzer-deadcode.DeadStores)
    const struct interface *interface = jit->interface;
    bool usable = !__atomic_load_n(&jit->out_of_memory, __ATOMIC_RELAXED);
    struct recording *taken = usable ? take_recording(jit) : NULL;
    if (!taken) {
        note_unrecorded_compile(jit, frame, usable ? errno : ENOMEM);
        return vtable_call(&interface->compiler_vtable, jit->real_compiler, interface->compile_slot, frame);
    }
    ON_LEAVING(finish) struct recording *recording = taken;
    struct incoming call = {recording, frame, interface->compile_slot};
    set_method(recording, frame);
    recording_try(recording, begin, &call);
    uint64_t read_before = __atomic_load_n(&jit->settings_asked, __ATOMIC_RELAXED);
    frame[COMPILE_RUNTIME] = as_word(recording);
    uint64_t result = vtable_call(&interface->compiler_vtable, jit->real_compiler, interface->compile_slot, frame);
    if (__atomic_load_n(&jit->settings_asked, __ATOMIC_RELAXED) != read_before)
        recording->spooled.flags |= CONTEXT_LATE_SETTINGS;
    if (!recording->loss)
        recording_try(recording, conclude, &call);
    if (jit->extras && !recording->loss && recording->spooled.summary.outcome == OUTCOME_CODE)
        extra_jits_compile(jit->extras, recording);
    return result;
}
