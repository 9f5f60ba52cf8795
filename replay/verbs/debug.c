// `replay debug`: starts gdb on this same command, which then compiles in its own process and stops before the last
// selected context.
#include "replay/cli/verb.h"
#include "replay/triage/triage.h"
#include "support/process/host_x64.h"

#include <stdio.h>
#include <unistd.h>

// Set for the process that gdb starts.
#define UNDER_GDB "REPLAY_UNDER_GDB"

static struct {
    const char *side;
    word_list commands;
    bool batch;

    enum answer_order order;
    uint64_t rebase;
} own;

static const struct option own_options[] = {
    {"side", "base|diff", OPTION_TEXT, (void *)&own.side, "Which of two sides to debug; the diff side by default"},
    {"ex", "COMMAND", OPTION_TEXTS, &own.commands, "Have gdb run a command once it has stopped; can be repeated"},
    {"batch", NULL, OPTION_SWITCH, &own.batch, "Have gdb exit after those commands"},
    {0}};

// Leaves the chosen side as the only one, since gdb may not find the symbols of a private copy of a JIT.
static bool choose_side(struct engine_config *config, struct error *error)
{
    bool has_two = config_has_diff_side(config), is_base = own.side ? strcmp(own.side, "base") == 0 : !has_two;
    if (!is_base && (!has_two || (own.side && strcmp(own.side, "diff") != 0)))
        return fail(error, "-side: expected %s, not \"%s\"", has_two ? "base or diff" : "base, the only side",
                    own.side);
    own.order = has_two ? ANSWERS_FIRST : ANSWERS_IN_ORDER;
    own.rebase = is_base ? 0 : config->rebase;
    config->jits[BASE] = config_jit_path(config, is_base ? BASE : DIFF);
    config->settings[BASE] = config->settings[is_base ? BASE : DIFF];
    config->jits[DIFF] = NULL;
    config->settings[DIFF] = (struct settings){0};
    config->rebase = 0;
    return true;
}

static void add_command(word_list *words, const char *command)
{
    vector_push(words, "-ex");
    vector_push(words, command);
}

// Returns only on failure.
static void exec_gdb(const word_list *command, struct error *error)
{
    char self[PATH_MAX];
    word_list words = {0};
    vector_push(&words, "gdb");
    vector_push(&words, own.batch ? "-batch" : "-quiet");
    static const char *const start[] = {"set print inferior-events off", "run", HOST_GDB_BREAKPOINT, "continue"};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        add_command(&words, start[i]);
    vector_each (text, &own.commands)
        add_command(&words, *text);
    vector_push(&words, "--args");
    for (size_t i = 0; i <= command->count; i++)
        vector_push(&words, i ? command->items[i] : self);
    setenv(UNDER_GDB, "1", true);
    if (realpath("/proc/self/exe", self))
        execvp(words.items[0], (char *const *)words.items);
    fail_errno(error, "cannot run gdb");
    vector_free(&words);
}

// gdb takes the trap, and sets its breakpoint on the JIT's compileMethod.
static void stop_in_gdb(const struct worker_state *worker, struct jit *jit)
{
    const struct context *context = worker->input.context;
    print_warning("stopping before context %u, %s", worker->input.id.index,
                  context_names_method(worker_names(worker), context_method(context)));
    host_trap_before(((struct object *)jit->compiler)->slots[context->process->interface->compile_slot]);
}

static void compile_context(struct engine *engine, struct context_id id, bool stops)
{
    const struct worker_state *worker = engine_begin(engine, (struct compile_input){.id = id});
    if (!worker)
        return;
    struct compile_request request = usual_request(worker, BASE, own.order);
    request.rebase = own.rebase;
    request.before = stops ? stop_in_gdb : NULL;
    struct compile_result result = compile(worker, &request);
    const char *failure = failure_signature(worker, &result);
    if (stops && !engine_has_failed(engine))
        print_warning("context %u %s%s", id.index, *failure ? "ended with " : "was compiled", failure);
}

static struct hash settings_hash(const struct engine_config *config, const struct selected_pack *selected)
{
    return jit_settings_hash(side_sources(config, config->settings, selected->pack->process));
}

// Ends the process without the leak check of a sanitized build, which cannot run under a debugger.
__attribute__((noreturn)) static void compile_selection(struct engine *engine, struct error *error)
{
    const struct engine_config *config = engine_config(engine);
    const selected_packs *packs = &engine_selection(engine)->packs;
    const struct selected_pack *last = &packs->items[packs->count - 1];
    vector_each (selected, packs) {
        // In a run, contexts that have other settings get another JIT.
        bool shares_jit = hash_equal(settings_hash(config, selected), settings_hash(config, last));
        for (uint32_t item = 0; shares_jit && item < selected->positions.count; item++)
            compile_context(engine, selected_id(selected, item),
                            selected == last && item + 1 == selected->positions.count);
    }
    bool done = engine_take_failure(engine, error);
    if (!done)
        print_warning("%s", error->message);
    (void)fflush(NULL);
    _exit(done ? EXIT_CLEAN : EXIT_FATAL);
}

static int run(const struct options *options, struct error *error)
{
    struct engine_config config = options->run.engine;
    bool has_side = choose_side(&config, error);
    struct engine *engine = engine_create(&config);
    int code = has_side ? engine_open(engine, &options->run.selector, error) : EXIT_FATAL;
    if (code == EXIT_CLEAN) {
        if (engine_selection(engine)->context_count > 1 && !options->run.selector.contexts)
            fail(error, "more than one context is selected: give -c N");
        else if (getenv(UNDER_GDB))
            compile_selection(engine, error);
        else
            exec_gdb(&options->run.command, error);
        code = EXIT_FATAL;
    }
    engine_free(engine);
    return code;
}

VERB(.name = "debug", .order = 65, .usage = "-base JIT [-diff JIT] -c N [OPTIONS] COLLECTION",
     .summary = "Opens gdb on one compile, stopped at the JIT's compileMethod.\n"
                "Where -c lists several contexts, the earlier ones are compiled first. -p and -timeout have no effect.",
     .shared_options = TAKES_COMPILES, .own_options = own_options, .run = run);
