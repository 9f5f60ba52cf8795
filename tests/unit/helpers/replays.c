// Compiles each context on each side, as a run of asmdiffs does, but with no workers and no borrowed answers.
#include "tests/unit/helpers/replays.h"

#include "collections/store/store.h"
#include "jitiface/replayer/replayer.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static struct {
    const struct replay_job *job;
    const char *paths[2];
    struct jit jits[2];
    struct settings settings[2];
    uint64_t rebase, first, last, rounds;
    struct store store;
    struct pack pack;
    struct replayer replayer;
    struct context_names names;
    struct arena lasting, arena;
    struct buffer out;
    VECTOR(struct count {
        const char *name;
        uint64_t value;
    }) counts;
} run = {.first = 1, .last = UINT32_MAX, .rounds = 1};

void add_count(const char *name, uint64_t amount)
{
    vector_each (count, &run.counts) {
        if (strcmp(count->name, name) == 0) {
            count->value += amount;
            return;
        }
    }
    arena_push(&run.lasting, &run.counts, (struct count){arena_string(&run.lasting, name), amount});
}

uint64_t cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool take_word(const char *word, struct error *error)
{
    static const struct {
        const char *prefix;
        uint64_t *value;
    } numbers[] = {{"rebase=", &run.rebase}, {"first=", &run.first}, {"last=", &run.last}, {"rounds=", &run.rounds}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (starts_with(word, numbers[i].prefix) && parse_unsigned(strchr(word, '=') + 1, 0, numbers[i].value))
            return true;
    if (starts_with(word, "diff=")) {
        run.paths[1] = strchr(word, '=') + 1;
        return true;
    }
    bool both = starts_with(word, "both:");
    bool sides[2] = {both || starts_with(word, "base:"), both || starts_with(word, "diff:")};
    struct setting setting = {0};
    if (!sides[0] && !sides[1])
        return fail(error, "%s is not understood", word);
    if (!setting_parse(&setting, strchr(word, ':') + 1, &run.lasting, error))
        return false;
    setting.forced = true;
    for (size_t side = 0; side < 2; side++)
        if (sides[side])
            arena_push(&run.lasting, &run.settings[side], setting);
    return true;
}

static const char *name_of_method(void *names, uint64_t method)
{
    return context_names_method(names, method);
}

static bool visit_context(const struct context *context, uint32_t index, struct error *error)
{
    struct compilation compilations[2];
    arena_reset(&run.arena);
    add_count("contexts", 1);
    for (unsigned side = 0; side < run.job->sides; side++) {
        struct replay_options options = {.order = ANSWERS_FIRST,
                                         .rebase = side ? run.rebase : 0,
                                         .settings = &run.settings[side],
                                         .context_number = index};
        uint64_t start = cpu_nanoseconds();
        if (!replay_compile(&run.replayer, &run.jits[side], context, &options, &run.arena, &compilations[side], error))
            return false;
        add_count("compile nanoseconds", cpu_nanoseconds() - start);
        if (compilations[side].summary.outcome != OUTCOME_CODE) {
            add_count(compilations[side].summary.outcome == OUTCOME_THREW ? "threw" : "without code", 1);
            return true;
        }
    }
    context_names_load(&run.names, context);
    struct replayed replayed = {.index = index,
                                .outputs = {&compilations[0].output, &compilations[1].output},
                                .rounds = run.rounds,
                                .addresses = {context_names_address, &run.names},
                                .methods = {name_of_method, &run.names},
                                .name = context_names_method(&run.names, context_method(context)),
                                .arena = &run.arena,
                                .out = &run.out};
    run.out.size = 0;
    bool visited = run.job->visit(&replayed, error) || fail_within(error, "context %u", index);
    (void)fputs(buffer_string(&run.out), stdout);
    return visited;
}

static bool visit_all(const char *path, struct error *error)
{
    for (unsigned side = 0; side < run.job->sides; side++)
        if (!jit_open(&run.jits[side], run.paths[run.paths[side] ? side : 0], side, error))
            return false;
    if (!store_open(&run.store, path, error))
        return false;
    vector_each (stored, &run.store.packs) {
        uint64_t first = MAX(stored->first, run.first);
        uint64_t last = MIN(stored->first + stored->count - 1, run.last);
        if (first <= last && !store_read_pack(&run.store, stored, &run.pack, error))
            return false;
        for (uint64_t index = first; index <= last; index++)
            if (!visit_context(&run.pack.contexts.items[index - stored->first], (uint32_t)index, error))
                return false;
    }
    return true;
}

int run_replay_job(const struct replay_job *jobs, size_t job_count, int count, char **words)
{
    for (size_t i = 0; count >= 4 && i < job_count; i++)
        run.job = strcmp(jobs[i].name, words[1]) == 0 ? &jobs[i] : run.job;
    struct error error;
    fail(&error, "usage: %s JOB STORE BASE_JIT [WORD...]", words[0]);
    bool done = run.job;
    for (int i = 4; done && i < count; i++)
        done = take_word(words[i], &error);
    run.paths[0] = done ? words[3] : NULL;
    done = done && visit_all(words[2], &error);
    vector_each (item, &run.counts)
        printf("# %s: %" PRIu64 "\n", item->name, item->value);
    if (!done)
        (void)fprintf(stderr, "%s\n", error.message);
    return !done;
}
