// `replay tpdiff`: compares the instructions that two JITs execute on the same contexts.
#include "diff/results/facts.h"
#include "diff/throughput/instruction_count.h"
#include "replay/asmdiffs/compare.h"
#include "replay/cli/verb.h"

struct tpdiff {
    struct instruction_counter *counters[SIDES];
    const struct process *warmed_for; // In a worker.
};

static bool are_one_build(const struct sides *sides)
{
    return hash_equal(sides->items[BASE].jit.file_content, sides->items[DIFF].jit.file_content);
}

static bool open_counters(void *state, struct run *run, struct error *error)
{
    struct tpdiff *tpdiff = state;
    const struct sides *sides = engine_sides(run->engine);
    for (enum side_index side = BASE; side < SIDES; side++) {
        const struct jit *jit = &sides->items[side].jit;
        // A copy may lack the symbol file that lies beside the original.
        const char *named_from = are_one_build(sides) ? sides->items[BASE].jit.path : jit->path;
        if (!(tpdiff->counters[side] = instruction_counter_open((const void *)jit->startup, named_from, error)))
            return false;
        engine_count_instructions(run->engine, side, tpdiff->counters[side]);
        if (!hash_equal(jit->content, jit->file_content))
            print_warning("only the instructions of %s itself are counted, not those of the libraries that it loads",
                          jit->path);
    }
    return true;
}

// A JIT sets things up in its first compile after each start. Counting that would make the totals depend on how many
// workers there are, and on which context each took first.
static void warm_up(struct tpdiff *tpdiff, const struct worker_state *worker)
{
    const struct process *process = worker->input.context->process;
    if (tpdiff->warmed_for != process && !compile_side(worker, BASE, ANSWERS_FIRST).crash &&
        !compile_side(worker, DIFF, ANSWERS_FIRST).crash)
        tpdiff->warmed_for = process;
}

static void process_context(void *state, const struct worker_state *worker, UNUSED struct task task, struct row *row)
{
    struct tpdiff *tpdiff = state;
    warm_up(tpdiff, worker);
    compare_sides(worker, row);
    for (enum side_index side = BASE; side < SIDES && row_is_measured(row); side++)
        instruction_counter_keep(tpdiff->counters[side]);
}

// An address names the same function on both sides only where they are one build.
static void list_functions(void *state, struct run *run)
{
    const struct tpdiff *tpdiff = state;
    LOCAL_ARENA(arena);
    for (enum side_index side = BASE; side < SIDES; side++) {
        function_count_list counts = instruction_counter_list(tpdiff->counters[side], &arena);
        vector_each (function, &counts) {
            const char *name = function->has_symbol                       ? function->name
                               : are_one_build(engine_sides(run->engine)) ? strrchr(function->name, '+')
                                                                          : NULL;
            results_add_function(&run->results, name, side, function->instructions);
        }
    }
}

static int run(const struct options *options, struct error *error)
{
    if (options->run.engine.jits[BASE] && !config_has_diff_side(&options->run.engine))
        return REFUSE(error, "tpdiff compares two sides: give -diff JIT or -jit2option K=V");
    return run_contexts(&(struct run_kind){.name = "tpdiff",
                                           .state = &(struct tpdiff){.warmed_for = NULL},
                                           .has_diff_columns = true,
                                           .prepare = open_counters,
                                           .process_context = process_context,
                                           .conclude = list_functions},
                        &options->run, error);
}

VERB(.name = "tpdiff", .order = 60, .usage = "-base JIT [-diff JIT] [OPTIONS] COLLECTION...",
     .summary = "Compares throughput: the instructions that each JIT executes.\n"
                "Needs no hardware counters. Neither other counts nor other code change the exit code.",
     .shared_options = TAKES_WHOLE_RUN | TAKES_REPORT, .run = run);
