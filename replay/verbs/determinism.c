// `replay determinism`: the run, and its part of the summary.
#include "replay/cli/verb.h"
#include "replay/determinism/check.h"
#include "replay/run/run.h"
#include "support/escape.h"

#include <inttypes.h>

static uint64_t seed = 1;

static const struct option own_options[] = {
    {"seed", "N", OPTION_NUMBER, &seed, "Chooses the changes; 1 by default. The same seed repeats a finding"}, {0}};

struct determinism {
    struct orders orders;
    struct coverage coverage;
};

static bool prepare(void *state, struct run *run, struct error *error)
{
    return compile_in_orders(run->engine, seed, &((struct determinism *)state)->orders, error);
}

static void process_context(void *state, const struct worker_state *worker, struct task task, struct row *row)
{
    struct ordered_results ordered = orders_of(&((struct determinism *)state)->orders, worker->engine, task);
    check_determinism(worker, seed, &ordered, row);
}

static void receive(void *state, struct run *run, struct task task, const struct row *row)
{
    (void)run;
    (void)task;
    struct coverage *total = &((struct determinism *)state)->coverage, own;
    const struct attachment *attached = row_attachment(row, ATTACHMENT_COVERAGE);
    if (!attached || attached->size != sizeof own)
        return;
    memcpy(&own, attached->bytes, sizeof own);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        total->checked[cause] += own.checked[cause];
        total->differing[cause] += own.differing[cause];
    }
    total->moved_handles += own.moved_handles;
    total->pinned_handles += own.pinned_handles;
}

static void print_coverage(const struct coverage *coverage, uint64_t contexts, struct buffer *out)
{
    static const char *const meanings[] = {
#define X(cause, name, meaning) meaning,
        CAUSES(X)
#undef X
    };
    buffer_printf(out, "\nCause      Checked Differing Not checked   (-seed %" PRIu64 ")\n", seed);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        buffer_printf(out, "%-8s %9" PRIu64 " %9" PRIu64 " %11" PRIu64 "   %s\n", cause_name(cause),
                      coverage->checked[cause], coverage->differing[cause], contexts - coverage->checked[cause],
                      meanings[cause]);
    buffer_printf(out, "Handles renumbered %" PRIu64 ", left as they were and not checked %" PRIu64 "\n",
                  coverage->moved_handles, coverage->pinned_handles);
}

static bool conclude(void *state, struct run *run, struct buffer *summary, struct error *error)
{
    print_coverage(&((struct determinism *)state)->coverage, engine_selection(run->engine)->context_count, summary);
    return database_check(&run->results.database, error);
}

static int run(const struct options *options, struct error *error)
{
    if (config_has_diff_side(&options->run.engine)) {
        fail(error, "determinism checks one JIT: give only -base");
        return EXIT_FATAL;
    }
    struct run_kind kind = {.name = "determinism",
                            .state = &(struct determinism){.coverage.moved_handles = 0},
                            .has_diff_columns = true,
                            .prepare = prepare,
                            .process_context = process_context,
                            .receive = receive,
                            .conclude = conclude};
    return run_contexts(&kind, &options->run, error);
}

VERB(.name = "determinism", .order = 55, .usage = "-base JIT [OPTIONS] COLLECTION...",
     .summary = "Finds output that depends on what must not matter.\n"
                "Compiles each context again with its handles renumbered, its code at another address, garbage in\n"
                "the JIT's memory and on its stack, and other contexts before it. Exits 2 on a difference.",
     .shared_options = TAKES_WHOLE_RUN, .own_options = own_options, .run = run);
