// Joins the spool's reader to the store's writer.
#include "replay/record/ingest.h"

#include "collections/store/writer.h"
#include "replay/cli/verb.h"
#include "replay/triage/unfinished.h"
#include "support/escape.h"

struct ingesting {
    struct ingest counts;
    struct store_writer *writer;
    VECTOR(const char *) failures; // To tell once their contexts are stored.
    struct arena arena;
};

static void note_failure(struct ingesting *ingesting, const struct spooled *spooled, uint32_t index,
                         const char *signature)
{
    struct buffer text = {0};
    buffer_printf(&text, "the JIT failed on context %u, with %s; to see why: replay -base ", index, signature);
    escape_shell(&text, spooled->jit_path);
    buffer_printf(&text, " -c %u ", index);
    escape_shell(&text, ingesting->counts.store_path);
    arena_push(&ingesting->arena, &ingesting->failures, arena_string(&ingesting->arena, buffer_string(&text)));
    buffer_free(&text);
}

static bool take(void *state, const struct spooled *spooled, struct error *error)
{
    struct ingesting *ingesting = state;
    struct ingest *counts = &ingesting->counts;
    const struct context *context = spooled->context;
    const char *failure = NULL;
    if (context->recorded.outcome == OUTCOME_UNKNOWN &&
        !(failure = unfinished_failure(context, spooled->jit_path, &ingesting->arena))) {
        counts->unfinished++;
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

bool ingest_spool(struct ingest *ingest, const char *folder, bool everything, struct error *error)
{
    struct ingesting ingesting = {.counts = *ingest};
    struct spool_reader reader = {.folder = folder, .take = take, .state = &ingesting};
    bool stored = spool_read(&reader, everything, error);
    if (stored && ingesting.writer)
        stored = store_writer_commit(ingesting.writer, error);
    else
        store_writer_abandon(ingesting.writer);
    if (stored) {
        spool_remove_read_files(&reader);
        *ingest = ingesting.counts;
        ingest->lost += reader.lost;
        vector_each (failure, &ingesting.failures)
            print_notice("%s", *failure);
    }
    for (size_t i = 0; everything && i < reader.problems.count; i++) {
        print_notice("%s", reader.problems.items[i]);
        ingest->has_problems = true;
    }
    spool_reader_free(&reader);
    arena_free(&ingesting.arena);
    return stored;
}
