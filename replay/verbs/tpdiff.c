// Compares the instructions that two JITs execute on the same contexts.
#include "diff/throughput/instruction_count.h"
#include "replay/asmdiffs/compare.h"

struct tpdiff {
    const struct process *warmed_for; // In a worker.
};

static bool are_one_build(const struct sides *sides)
{
    return hash_equal(sides->items[BASE].jit.file_content, sides->items[DIFF].jit.file_content);
}

static bool watch_jits(void *state, struct run *run, struct error *error)
{
    (void)state;
    for (enum side_index side = BASE; side < SIDES; side++) {
        // A copy may lack the symbol file that lies beside the original.
        const char *named_from = run->sides.items[are_one_build(&run->sides) ? BASE : side].jit.path;
        run->station.counters[side] =
            instruction_counter_open((const void *)run->sides.items[side].jit.startup, named_from, error);
        if (!run->station.counters[side])
            return false;
        const struct jit *jit = &run->sides.items[side].jit;
        if (!hash_equal(jit->content, jit->file_content))
            print_warning("only the instructions of %s itself are counted, not those of the libraries that it loads",
                          jit->path);
    }
    return true;
}

// A JIT sets things up in its first compile after each start. Counting that would make the totals depend on how many
// workers there are, and on which context each took first.
static void warm_up(struct tpdiff *tpdiff, struct station *station)
{
    if (tpdiff->warmed_for == station->context->process)
        return;
    for (enum side_index side = BASE; side < SIDES; side++) {
        struct attempt attempt = station_attempt(station, side, ANSWERS_FIRST);
        station_compile(station, &attempt);
        if (attempt.crash)
            return;
    }
    tpdiff->warmed_for = station->context->process;
}

static void judge(void *state, struct station *station, struct row *row)
{
    struct attempt attempts[SIDES];
    warm_up(state, station);
    compare_sides(station, attempts, row);
    for (enum side_index side = BASE; side < SIDES && row_is_measured(row); side++)
        instruction_counter_keep(station->counters[side]);
}

// An address names the same function on both sides only where they are one build.
static bool list_functions(void *state, struct run *run, struct buffer *summary, struct error *error)
{
    (void)state, (void)summary;
    struct database *database = &run->results.database;
    struct arena arena = {0};
    database_run(database, "BEGIN");
    sqlite3_stmt *insert = results_prepare_insert(database, "functions", 3);
    for (enum side_index side = BASE; side < SIDES; side++) {
        struct function_counts counts = instruction_counter_list(run->station.counters[side], &arena);
        vector_each (function, &counts) {
            const char *name = function->has_symbol         ? function->name
                               : are_one_build(&run->sides) ? strrchr(function->name, '+')
                                                            : NULL;
            database_bind(database, insert, "tii", name, side == BASE ? function->instructions : 0,
                          side == DIFF ? function->instructions : 0);
            database_step(database, insert);
        }
    }
    sqlite3_finalize(insert);
    database_run(database, "COMMIT");
    arena_free(&arena);
    return database_check(database, error);
}

static int run(struct error *error)
{
    if (options.jits[BASE] && !options_have_diff_side()) {
        fail(error, "tpdiff compares two sides: give -diff JIT or -jit2option K=V");
        return EXIT_FATAL;
    }
    return run_contexts(&(struct run_kind){.name = "tpdiff",
                                           .state = &(struct tpdiff){0},
                                           .has_diff_columns = true,
                                           .prepare = watch_jits,
                                           .judge = judge,
                                           .conclude = list_functions},
                        error);
}

VERB(.name = "tpdiff", .order = 60, .usage = "-base JIT [-diff JIT] [OPTIONS] COLLECTION...",
     .summary = "Compares throughput: the instructions that each JIT executes.\n"
                "Needs no hardware counters. Neither other counts nor other code change the exit code.",
     .shared_options = RUN_OPTIONS " report", .run = run);
