// Picks a context, finds out how it fails and how reliably, searches, and confirms the result as a user would replay
// it. The search takes two shortcuts: a JIT compiles many candidates, and it gets little time and memory. Where its
// result is not confirmed, it runs again with more care.
#include "replay/minimize/minimize.h"

#include "collections/store/output_file.h"
#include "jitiface/replayer/target_probe.h"
#include "replay/minimize/search.h"
#include "support/print.h"

#include <signal.h>

enum {
    EXIT_INTERRUPTED = 128 + SIGINT,
    PROBES = 8,           // Runs of the original that show whether it is flaky.
    FLAKY_PATIENCE = 4,   // A flaky candidate gets the trials in which it should fail this often.
    SLOWDOWN_LIMIT = 50,  // A candidate that is this much slower than the original has hung.
    FIRST_MEGABYTES = 64, // For the candidates of a compile that runs out of memory.
    LIMIT_GROWTH = 8,
};

static const double first_hang_seconds = 0.25, least_compile_seconds = 10;

struct minimizer {
    const struct engine_config *config;
    struct trials trials;
    struct repro original;
    struct trial_result probe; // Of the original.
    struct search search;
    struct repro repro; // The best, as it is saved.
    struct buffer text;
    struct arena arena;
};

static bool fail_as_clean(const struct minimizer *minimizer, const char *subject, struct error *error)
{
    const struct minimize_config *asked = &minimizer->trials.rules.asked;
    const char *wanted = config_has_diff_side(minimizer->config) ? "fails or differs" : "fails";
    wanted = asked->determinism ? "shows nondeterminism" : wanted;
    return fail(error, "%s %s, so there is nothing to minimize; a miss does not count", subject,
                asked->test ? "passes the test" : wanted);
}

static bool choose_context(struct minimizer *minimizer, struct error *error)
{
    struct trials *trials = &minimizer->trials;
    struct selection *selection = engine_selection(trials->engine);
    struct context_id id = selected_id(selection->packs.items, 0);
    // Programs do hold invalid IL, so a rejection that was recorded is taken only for want of anything else.
    bool wants_failure = !trials->rules.asked.test && !trials->rules.asked.determinism;
    if (selection->context_count > 1) {
        bool done = trials_find_smallest(trials, &minimizer->probe, error);
        // State that one context leaves for another shows only where one JIT compiles both.
        if (done && !minimizer->probe.found && trials->workers > 1 && !trials->rules.asked.test) {
            trials->workers = 1;
            done = trials_find_smallest(trials, &minimizer->probe, error);
            trials->workers = (unsigned)minimizer->config->workers;
        }
        if (done && !minimizer->probe.found && wants_failure && !config_has_diff_side(minimizer->config)) {
            trials->rules.counts_recorded_rejections = true;
            done = trials_find_smallest(trials, &minimizer->probe, error);
        }
        if (!done || !minimizer->probe.found)
            return done && fail_as_clean(minimizer, "no context", error);
        id = minimizer->probe.origin;
    }
    const struct context *stored = selection_read(selection, id, error);
    if (!stored)
        return false;
    trials->rules.counts_recorded_rejections = wants_failure;
    struct context context = context_copy(stored, &minimizer->arena);
    minimizer->original = repro_of(id, &context, minimizer->config);
    return engine_prepare(trials->engine, id, error);
}

// Those of other settings are compiled by another worker.
static bool can_share_a_jit(const struct process *a, const struct process *b)
{
    LOCAL_BUFFER(first);
    LOCAL_BUFFER(second);
    settings_write(&a->settings, &first);
    settings_write(&b->settings, &second);
    return strcmp(buffer_string(&first), buffer_string(&second)) == 0 &&
           strcmp(a->interface->abi.guid, b->interface->abi.guid) == 0 &&
           target_bit(a->target) == target_bit(b->target);
}

// All those before it in its collection that can share its JITs, whatever the selection.
static void add_earlier_contexts(struct minimizer *minimizer)
{
    struct repro *repro = &minimizer->original;
    const struct process *own = repro->context.process;
    struct context_id origin = repro->origin;
    vector_each (pack, &selection_store(engine_selection(minimizer->trials.engine), origin.collection)->packs) {
        bool shares = can_share_a_jit(pack->process, own);
        for (uint32_t index = pack->first; shares && index < MIN(pack->first + pack->count, origin.index); index++)
            arena_push(&minimizer->arena, &repro->earlier, (struct context_id){origin.collection, index});
    }
}

// A context that kills its worker takes the state of all before it along.
static bool probe_after_earlier(struct minimizer *minimizer, struct error *error)
{
    struct repro *repro = &minimizer->original;
    add_earlier_contexts(minimizer);
    while (repro->earlier.count) {
        if (!trials_repeat(&minimizer->trials, repro, 1, &minimizer->probe, error))
            return false;
        if (!minimizer->probe.lost_earlier)
            break;
        repro->earlier.items += minimizer->probe.lost_earlier;
        repro->earlier.capacity = repro->earlier.count -= minimizer->probe.lost_earlier;
    }
    return true;
}

// The lower of a limit and the user's, of which 0 is none.
#define WITHIN(limit, users) ((users) > 0 ? MIN(limit, users) : (limit))

static bool find_goal(struct minimizer *minimizer, struct error *error)
{
    struct trials *trials = &minimizer->trials;
    struct trial_result *probe = &minimizer->probe;
    const struct repro *repro = &minimizer->original;
    bool was_seen = probe->found;
    if (probe->finding.kind == FINDING_HANG)
        trials->limits.seconds = WITHIN(first_hang_seconds, minimizer->config->limits.seconds);
    unsigned retries = trials->rules.asked.test ? PROBES / 2 : FLAKY_PATIENCE * PROBES;
    if (!trials_repeat(trials, repro, 1, probe, error) ||
        (!probe->found && !trials_repeat(trials, repro, retries, probe, error)) ||
        (!probe->found && !probe_after_earlier(minimizer, error)))
        return false;
    trials->rules.goal = probe->finding;
    uint32_t index = repro->origin.index;
    if (!probe->found && was_seen)
        return fail(error,
                    "the failure of context %u is flaky: it showed once, and then neither in %u runs alone nor after "
                    "the contexts before it",
                    index, retries + 1);
    return probe->found || fail_as_clean(minimizer, arena_printf(&minimizer->arena, "context %u never", index), error);
}

// Each run of a hang takes the whole time limit, so the final check is its only other one.
static bool measure_flakiness(struct minimizer *minimizer, struct error *error)
{
    struct trials *trials = &minimizer->trials;
    struct trial_result *runs = &minimizer->search.next;
    if (trials->rules.goal.kind == FINDING_HANG)
        return true;
    if (trials->rules.goal.kind == FINDING_OUT_OF_MEMORY)
        trials->limits.megabytes = MIN(FIRST_MEGABYTES, trials->limits.megabytes);
    if (!trials_repeat(trials, &minimizer->original, PROBES, runs, error))
        return false;
    if (runs->hits == PROBES || trials_are_interrupted())
        return true;
    trials->repeats = FLAKY_PATIENCE * PROBES / MAX(runs->hits, 1);
    buffer_printf(&minimizer->text,
                  "The failure is flaky: it showed in %u of %d more runs. Each candidate gets up to %u, and the repro "
                  "may need several.\n",
                  runs->hits, PROBES, trials->repeats);
    return true;
}

static double first_time_limit(const struct minimizer *minimizer)
{
    double seconds = minimizer->trials.rules.goal.kind == FINDING_HANG
                         ? first_hang_seconds
                         : MAX(least_compile_seconds, SLOWDOWN_LIMIT * (double)minimizer->probe.microseconds / 1e6);
    return WITHIN(seconds, minimizer->config->limits.seconds);
}

// In a new process, with the user's limits and no answers but its own.
static bool confirm(struct minimizer *minimizer, const struct repro *repro, bool *confirmed, struct error *error)
{
    struct trials strict = minimizer->trials;
    strict.limits = minimizer->config->limits;
    strict.rules.own_answers_only = true;
    if (strict.rules.goal.kind == FINDING_HANG && !trials_are_interrupted())
        print_warning("checking that the repro hangs for all of %g s; Ctrl-C skips that", strict.limits.seconds);
    bool done =
        trials_repeat(&strict, repro, strict.repeats > 1 ? 2 * strict.repeats : 1, &minimizer->search.next, error);
    *confirmed = minimizer->search.next.found || trials_are_interrupted();
    return done;
}

static void start_search(struct minimizer *minimizer)
{
    struct search *search = &minimizer->search;
    search_free(search);
    *search = (struct search){&minimizer->trials, minimizer->original, .result = minimizer->probe};
    search->result.arena = (struct arena){0};
}

// Leaves the best so far in `repro`, whatever happens.
static bool search_and_confirm(struct minimizer *minimizer, struct error *error)
{
    struct trials *trials = &minimizer->trials;
    struct search *search = &minimizer->search;
    trials->limits.seconds = first_time_limit(minimizer);
    trials->isolated = minimizer->original.earlier.count || trials->repeats > 1;
    for (bool confirmed = false;;) {
        start_search(minimizer);
        bool done = search_run(search, error);
        minimizer->repro = repro_pruned(search->best, &search->result.usage, &search->arena);
        if (!done || !confirm(minimizer, &minimizer->repro, &confirmed, error))
            return false;
        if (!confirmed) {
            minimizer->repro = search->best;
            if (!confirm(minimizer, &minimizer->repro, &confirmed, error))
                return false;
        }
        struct limits *limits = &trials->limits, users = minimizer->config->limits;
        bool can_wait_longer = trials->rules.goal.kind == FINDING_HANG && limits->seconds < users.seconds;
        bool can_take_more = limits->megabytes < users.megabytes;
        if (confirmed || (trials->isolated && !can_wait_longer && !can_take_more))
            return confirmed || fail(error, "the failure is flaky: the smallest repro showed it once, but not again");
        print_warning("the result does not fail by itself; starting again with %s",
                      can_wait_longer ? "a longer time limit"
                      : can_take_more ? "more memory"
                                      : "a new process for each trial");
        limits->megabytes = MIN(limits->megabytes * LIMIT_GROWTH, users.megabytes);
        limits->seconds = can_wait_longer ? MIN(limits->seconds * LIMIT_GROWTH, users.seconds) : limits->seconds;
        trials->isolated = true;
    }
}

static void interrupt(UNUSED int signal_number)
{
    trials_interrupt();
}

static bool save_and_report(struct minimizer *minimizer, struct error *error)
{
    const struct search *search = &minimizer->search;
    if (!repro_save(&minimizer->repro, engine_selection(minimizer->trials.engine), minimizer->trials.rules.asked.output,
                    error))
        return false;
    report_result(&minimizer->text, (struct shown_repro){&minimizer->original, &minimizer->probe},
                  (struct shown_repro){&minimizer->repro, &search->result}, &search->best.context, &minimizer->trials);
    return print_buffer(&minimizer->text, error);
}

static int minimize(struct minimizer *minimizer, struct error *error)
{
    bool has_goal = choose_context(minimizer, error) && find_goal(minimizer, error);
    if (has_goal) {
        report_goal(&minimizer->text, (struct shown_repro){&minimizer->original, &minimizer->probe});
        has_goal = measure_flakiness(minimizer, error) && print_buffer(&minimizer->text, error);
    }
    if (!has_goal && trials_are_interrupted())
        fail(error, "interrupted before any failure was found; nothing was written");
    if (!has_goal)
        return trials_are_interrupted() ? EXIT_INTERRUPTED : EXIT_FATAL;
    bool searched = search_and_confirm(minimizer, error);
    if (!save_and_report(minimizer, error))
        return EXIT_FATAL;
    const char *output = minimizer->trials.rules.asked.output;
    if (!searched)
        fail_within(error, "%s holds the best so far, unconfirmed", output);
    else if (trials_are_interrupted())
        fail(error, "interrupted; %s holds the best so far, unconfirmed", output);
    return !searched ? EXIT_FAILED : trials_are_interrupted() ? EXIT_INTERRUPTED : EXIT_CLEAN;
}

// Finds out now, rather than after the search, that the output cannot be written.
static bool check_output(const char *path, struct error *error)
{
    struct new_file file = {0};
    if (!path)
        return fail(error, "no output is named: give -o repro.db");
    bool is_writable = output_open(&file, path, error);
    new_file_discard(&file);
    return is_writable;
}

static bool make_test_folder(struct minimizer *minimizer, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    char *folder = arena_printf(&minimizer->arena, "%s/replay-minimize-XXXXXX", parent && *parent ? parent : "/tmp");
    minimizer->trials.rules.folder = mkdtemp(folder);
    return minimizer->trials.rules.folder || fail_errno(error, "cannot make %s", folder);
}

// A second signal ends the process at once.
static void catch_interrupts(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction old;
        sigaction(signals[i], NULL, &old);
        if (old.sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
                      NULL);
    }
}

int run_minimize(const struct minimize_config *asked, const struct engine_config *config,
                 const struct selector *selector, struct error *error)
{
    struct engine *engine = engine_create(config);
    struct minimizer minimizer = {config, .trials = trials_create(engine, *asked)};
    int code = check_output(asked->output, error) ? engine_open(engine, selector, error) : EXIT_FATAL;
    if (code == EXIT_CLEAN) {
        selection_warn(engine_selection(engine), FOR_MINIMIZING);
        catch_interrupts();
        code = !asked->test || make_test_folder(&minimizer, error) ? minimize(&minimizer, error) : EXIT_FATAL;
    }
    if (minimizer.trials.rules.folder)
        remove_tree(minimizer.trials.rules.folder);
    trials_free(&minimizer.trials);
    search_free(&minimizer.search);
    arena_free(&minimizer.probe.arena);
    arena_free(&minimizer.arena);
    buffer_free(&minimizer.text);
    engine_free(engine);
    return code;
}
