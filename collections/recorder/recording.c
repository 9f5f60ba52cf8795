// Records one compile: begins a context, keeps its entries in a journal, and spools it when the compile ends.
#include "collections/recorder/recording.h"

#include "collections/recorder/extra_jits.h"
#include "collections/recorder/queries.h"
#include "collections/recorder/recovery.h"
#include "support/clock.h"

void recording_lose(struct recording *recording, const char *cause)
{
    recording->loss = recording->loss ? recording->loss : cause;
}

void recording_try(struct recording *recording, void (*function)(void *), void *argument)
{
    if (recording->out_of_memory || run_while_memory_lasts(function, argument))
        return;
    recording->out_of_memory = true;
    recording_lose(recording, "the recorder ran out of memory");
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
        recording_lose(recording, "the disk is full, or the context is past the size limit");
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
    *recording = (struct recording){.object = {jit->interface->info_vtable.slots, recording_handle_call},
                                    .namer = {jit->interface, recording_ask_for_name},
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
    recording->entries.count = 0;
    recording->loss = NULL;
    recording->spooled = (struct spooled_context){.own_count = UINT32_MAX, .summary.outcome = OUTCOME_THREW};
    recording->capture =
        (struct capture){interface, &recording->arena, .output.target = recording->jit->spool.process.target};
    arena_reset(&recording->arena);
    answers_clear(&recording->answers, 200);

    recording_ask_before_compile(recording, frame);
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
    if (recording->loss) {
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
    recording_ask_after_compile(recording, frame);
    recording->spooled.own_count = (uint32_t)recording->entries.count;
    if (jit->extras && recording->spooled.summary.outcome == OUTCOME_CODE && !recording->loss)
        extra_jits_compile(jit->extras, recording);
    return result;
}
