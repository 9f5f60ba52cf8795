// `replay determinism`: the run, and its part of the summary.
#include "diff/results/facts.h"
#include "replay/cli/verb.h"
#include "replay/determinism/check.h"
#include "replay/run/run.h"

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

static void receive(void *state, UNUSED struct run *run, UNUSED struct task task, const struct row *row)
{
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

static void add_coverage(void *state, struct run *run)
{
    const struct coverage *coverage = &((struct determinism *)state)->coverage;
    struct results *results = &run->results;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        results_add_coverage(results, cause_name(cause), cause_meaning(cause), coverage->checked[cause],
                             coverage->differing[cause]);
    results_add_renumbering(results, seed, coverage->moved_handles, coverage->pinned_handles);
}

static int run(const struct options *options, struct error *error)
{
    if (config_has_diff_side(&options->run.engine))
        return REFUSE(error, "determinism checks one JIT: give only -base");
    struct determinism determinism = {0};
    struct run_kind kind = {.name = "determinism",
                            .state = &determinism,
                            .has_diff_columns = true,
                            .prepare = prepare,
                            .process_context = process_context,
                            .receive = receive,
                            .conclude = add_coverage};
    return run_contexts(&kind, &options->run, error);
}

VERB(.name = "determinism", .order = 55, .usage = "-base JIT [OPTIONS] COLLECTION...",
     .summary = "Finds output that depends on what must not matter.\n"
                "Compiles each context again with its handles renumbered, its code at another address, garbage in\n"
                "the JIT's memory and on its stack, and other contexts before it. Exits 2 on a difference.",
     .shared_options = TAKES_WHOLE_RUN, .own_options = own_options, .run = run);
