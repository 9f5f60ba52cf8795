// `replay determinism`: the run, and its part of the summary.
#include "replay/determinism/check.h"
#include "support/escape.h"

#include <inttypes.h>

static uint64_t seed = 1;

static const struct option own_options[] = {
    {"seed", "N", OPTION_NUMBER, &seed, "Chooses the changes; 1 by default. The same seed repeats a finding"}, {0}};

struct determinism {
    struct ordered_results **ordered;
    struct coverage coverage;
};

static bool prepare(void *state, struct run *run, struct error *error)
{
    return (((struct determinism *)state)->ordered = compile_in_orders(run, seed, error)) != NULL;
}

static void judge(void *state, struct station *station, struct row *row)
{
    const struct determinism *determinism = state;
    judge_determinism(station, seed, &determinism->ordered[station->task.group][station->task.item], row);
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
    print_coverage(&((struct determinism *)state)->coverage, run->selection.context_count, summary);
    return database_check(&run->results.database, error);
}

static int run(struct error *error)
{
    if (options_have_diff_side())
        return fail(error, "determinism checks one JIT: give only -base"), EXIT_FATAL;
    return run_contexts(&(struct run_kind){"determinism", &(struct determinism){0}, true, prepare, judge, receive,
                                           .conclude = conclude},
                        error);
}

VERB(.name = "determinism", .order = 55, .usage = "-base JIT [OPTIONS] COLLECTION...",
     .summary = "Finds output that depends on what must not matter.\n"
                "Compiles each context again with its handles renumbered, its code at another address, garbage in\n"
                "the JIT's memory and on its stack, and other contexts before it. Exits 2 on a difference.",
     .shared_options = RUN_OPTIONS, .own_options = {own_options}, .run = run);
