// Reads the contexts in a spool and adds them to a store.
#include "collections/record/ingest.h"

#include "collections/store/writer.h"
#include "jitiface/context/names.h"
#include "support/escape.h"
#include "support/print.h"

#include <inttypes.h>

struct ingesting {
    struct ingest counts;
    struct store_writer *writer;
    VECTOR(const char *) warnings; // To print once the contexts are stored.
    struct context_names names;
    struct arena arena;
};

static const char *method_name(struct ingesting *ingesting, const struct context *context)
{
    context_names_load(&ingesting->names, context);
    return context_names_method(&ingesting->names, context_method(context));
}

// The compile may itself have ended the process, in a way that a replay does not repeat.
static void note_unfinished(struct ingesting *ingesting, const struct context *context)
{
    const char *warning = arena_printf(&ingesting->arena, "process %u ended while it compiled %s, which is not stored",
                                       context->process->pid, method_name(ingesting, context));
    arena_push(&ingesting->arena, &ingesting->warnings, warning);
    ingesting->counts.unfinished++;
}

static void note_failure(struct ingesting *ingesting, const struct spooled *spooled, uint32_t index,
                         const char *signature)
{
    struct buffer text = {0};
    buffer_printf(&text, "the JIT failed on context %u, with %s, compiling %s; to see why: replay -base ", index,
                  signature, method_name(ingesting, spooled->context));
    escape_shell(&text, spooled->jit_path);
    buffer_printf(&text, " -c %u ", index);
    escape_shell(&text, ingesting->counts.store_path);
    arena_push(&ingesting->arena, &ingesting->warnings, arena_take(&ingesting->arena, &text));
}

// An exception that no query threw comes from the JIT or its host, as when the JIT runs out of memory.
static const char *failure_by_exception(struct ingesting *ingesting, const struct spooled *spooled)
{
    const struct ingest *ingest = &ingesting->counts;
    const struct context *context = spooled->context;
    if (context->recorded.outcome != OUTCOME_THREW || context->entries[context->count - 1]->status == ENTRY_THREW)
        return NULL;
    const char *failure = ingest->unfinished_failure(context, spooled->jit_path, ingest->megabytes, &ingesting->arena);
    return failure || context->flags & CONTEXT_THROWS ? failure : "an exception, perhaps for lack of memory";
}

static bool take(void *state, const struct spooled *spooled, struct error *error)
{
    struct ingesting *ingesting = state;
    struct ingest *counts = &ingesting->counts;
    const struct context *context = spooled->context;
    const char *failure = failure_by_exception(ingesting, spooled);
    if (context->recorded.outcome == OUTCOME_UNKNOWN &&
        !(failure = counts->unfinished_failure(context, spooled->jit_path, counts->megabytes, &ingesting->arena))) {
        note_unfinished(ingesting, context);
        return true;
    }
    if (!ingesting->writer && !(ingesting->writer = store_writer_append(counts->store_path, error)))
        return false;
    uint32_t before = store_writer_count(ingesting->writer), index;
    if (!store_writer_add(ingesting->writer, context, &index, error))
        return false;
    if (failure)
        note_failure(ingesting, spooled, index, failure);
    counts->stored = store_writer_count(ingesting->writer);
    *(index > before ? &counts->added : &counts->duplicates) += 1;
    counts->undescribed += (context->flags & CONTEXT_UNDESCRIBED) != 0;
    struct placement placement = {index, context->recorded.metrics[METRIC_CODE_BYTES], spooled->address, spooled->time};
    return !spooled->address || context->flags & CONTEXT_AHEAD_OF_TIME ||
           store_writer_place(ingesting->writer, context->process, placement, error);
}

// `spooled` is the count of contexts that the spool should have held.
static void report_losses(struct ingest *ingest, const struct spool_folder *folder, const struct spool_reader *reader,
                          uint64_t spooled)
{
    uint64_t damaged = reader->lost + (spooled > reader->found ? spooled - reader->found : 0);
    if (damaged)
        print_warning("%" PRIu64 " contexts were lost: their files in %s were removed or damaged", damaged,
                      folder->path);
    losses_report(folder->status);
    ingest->lost += damaged + (folder->status ? folder->status->totals[NOTE_LOST] : 0);
    ingest->has_problems = losses_report(folder->public_status) || reader->problems.count ||
                           (folder->status && folder->status->totals[NOTE_UNRECORDED]);
    vector_each (problem, &reader->problems)
        print_warning("%s", *problem);
    vector_each (pid, &reader->running)
        print_warning("process %u is still running, and what it compiles from now on is not recorded", *pid);
}

bool ingest_spool(struct ingest *ingest, const struct spool_folder *folder, bool everything, struct error *error)
{
    struct spool_status *status = folder->status;
    if (status && everything)
        __atomic_store_n(&status->finished, true, __ATOMIC_RELAXED);
    uint64_t spooled = status ? __atomic_load_n(&status->spooled, __ATOMIC_RELAXED) : 0;
    struct ingesting ingesting = {.counts = *ingest};
    struct spool_reader reader = {.folder = folder->path, .take = take, .state = &ingesting};
    bool stored = spool_read(&reader, everything, error);
    if (stored && ingesting.writer)
        stored = store_writer_commit(ingesting.writer, error);
    else
        store_writer_abandon(ingesting.writer);
    if (stored) {
        // A damaged one stays in the count, and so is reported at the end.
        if (status)
            __atomic_sub_fetch(&status->spooled, MIN(spooled, reader.found - MIN(reader.lost, reader.found)),
                               __ATOMIC_RELAXED);
        spool_remove_read_files(&reader);
        *ingest = ingesting.counts;
        vector_each (warning, &ingesting.warnings)
            print_warning("%s", *warning);
    }
    if (stored && everything)
        report_losses(ingest, folder, &reader, spooled);
    else if (everything)
        losses_report(folder->public_status); // The spool keeps the rest.
    spool_reader_free(&reader);
    context_names_free(&ingesting.names);
    arena_free(&ingesting.arena);
    return stored;
}
