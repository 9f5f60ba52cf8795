// `replay debug`: starts gdb on this same command, which then compiles in its own process and stops before the last
// selected context.
#include "replay/engine/compile.h"
#include "replay/triage/signature.h"
#include "support/process/host_x64.h"

#include <stdio.h>
#include <unistd.h>

// Set for the process that gdb starts.
#define UNDER_GDB "REPLAY_UNDER_GDB"

static struct {
    const char *side;
    word_list commands;
    bool batch;
} own;

static const struct option own_options[] = {
    {"side", "base|diff", OPTION_TEXT, (void *)&own.side, "Which of two sides to debug; the diff side by default"},
    {"ex", "COMMAND", OPTION_TEXTS, &own.commands, "Have gdb run a command once it has stopped; can be repeated"},
    {"batch", NULL, OPTION_SWITCH, &own.batch, "Have gdb exit after those commands"},
    {0}};

// Leaves the chosen side as the only one, since gdb may not find the symbols of a private copy of a JIT.
static bool choose_side(struct replay_options *how, struct error *error)
{
    bool has_two = options_have_diff_side(), is_base = own.side ? strcmp(own.side, "base") == 0 : !has_two;
    if (!is_base && (!has_two || (own.side && strcmp(own.side, "diff") != 0)))
        return fail(error, "-side: expected %s, not \"%s\"", has_two ? "base or diff" : "base, the only side",
                    own.side);
    how->order = has_two ? ANSWERS_FIRST : ANSWERS_IN_ORDER;
    if (!is_base) {
        options.jits[BASE] = options.jits[options.jits[DIFF] ? DIFF : BASE];
        options.settings[BASE] = options.settings[DIFF];
        how->rebase = options.rebase;
    }
    options.jits[DIFF] = NULL;
    options.settings[DIFF] = (struct settings){0};
    options.rebase = 0;
    return true;
}

static void add_command(word_list *words, const char *command)
{
    arena_push(&options.arena, words, "-ex");
    arena_push(&options.arena, words, command);
}

static bool become_gdb(struct error *error)
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return fail_errno(error, "cannot find replay's own program");
    word_list words = {0};
    arena_push(&options.arena, &words, "gdb");
    arena_push(&options.arena, &words, own.batch ? "-batch" : "-quiet");
    static const char *const start[] = {"set print inferior-events off", "run", HOST_GDB_BREAKPOINT, "continue"};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        add_command(&words, start[i]);
    vector_each (command, &own.commands)
        add_command(&words, *command);
    arena_push(&options.arena, &words, "--args");
    for (int i = 0; i <= options.argument_count; i++)
        arena_push(&options.arena, &words, i ? options.argument_values[i] : self);
    setenv(UNDER_GDB, "1", true);
    execvp(words.items[0], (char *const *)words.items);
    return fail_errno(error, "cannot run gdb");
}

// gdb takes the trap, and sets its breakpoint on the JIT's compileMethod.
static void stop_in_gdb(struct station *station, const struct jit *jit)
{
    void *entry = ((struct object *)jit->compiler)->slots[station->context->process->interface->compile_slot];
    print_warning("stopping before context %u, %s", station->index,
                  context_names_method(station_names(station), context_method(station->context)));
    host_trap_before(entry);
}

static bool compile(struct station *station, const struct replay_options *how, bool stops, struct error *error)
{
    struct jit *jit = &station->sides->items[BASE].jit;
    struct attempt attempt = station_attempt(station, BASE, how->order);
    attempt.options.rebase = how->rebase;
    if (!jit_start(jit, replay_sources(&attempt.options, attempt.context), error))
        return false;
    if (stops)
        stop_in_gdb(station, jit);
    if (!replay_compile(&station->replayer, jit, attempt.context, &attempt.options, &station->arena,
                        &attempt.compilation, error))
        return false;
    const char *failure = signature_of(NULL, &attempt.compilation, jit->path, &station->arena);
    if (stops)
        print_warning("context %u %s%s", station->index, *failure ? "ended with " : "was compiled", failure);
    return true;
}

// Ends the process without the leak check of a sanitized build, which cannot run under a debugger.
__attribute__((noreturn)) static void compile_selection(struct station *station, const struct replay_options *how)
{
    bool done = true;
    const struct side *side = &station->sides->items[BASE];
    const struct selected_pack *last = &station->selection->packs.items[station->selection->packs.count - 1];
    struct hash settings = jit_settings_hash(side_sources(side, last->pack->process));
    vector_each (selected, &station->selection->packs) {
        // In a run, contexts that have other settings get another JIT.
        bool shares_jit = hash_equal(jit_settings_hash(side_sources(side, selected->pack->process)), settings);
        for (uint32_t item = 0; done && shares_jit && item < selected->positions.count; item++)
            done = station_begin(station, NULL, (struct task){0}, selected, item) &&
                   compile(station, how, selected == last && item + 1 == selected->positions.count, &station->error);
    }
    if (!done)
        print_warning("%s", station->error.message);
    (void)fflush(NULL);
    _exit(done ? EXIT_CLEAN : EXIT_FATAL);
}

static int run(struct error *error)
{
    struct selection selection;
    struct sides sides = {0};
    struct replay_options how = {0};
    int code = selection_open(&selection, error) && choose_side(&how, error) ? sides_open(&sides, &selection, error)
                                                                             : EXIT_FATAL;
    if (code == EXIT_CLEAN) {
        if (selection.context_count > 1 && !options.contexts)
            fail(error, "more than one context is selected: give -c N");
        else if (getenv(UNDER_GDB))
            compile_selection(&(struct station){.sides = &sides, .selection = &selection}, &how);
        else
            become_gdb(error);
        code = EXIT_FATAL;
    }
    sides_close(&sides);
    selection_close(&selection);
    return code;
}

VERB(.name = "debug", .order = 65, .usage = "-base JIT [-diff JIT] -c N [OPTIONS] COLLECTION",
     .summary = "Opens gdb on one compile, stopped at the JIT's compileMethod.\n"
                "Where -c lists several contexts, the earlier ones are compiled first. -p and -timeout have no effect.",
     .shared_options = JIT_OPTIONS " " SELECTION_OPTIONS " p", .own_options = {own_options}, .run = run);
