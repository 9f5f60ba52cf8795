// Prints the sizes as a table, and then each kind of part that remains.
#include "replay/minimize/search.h"

#include "diff/results/run_description.h"
#include "jitiface/context/walk.h"
#include "replay/minimize/method.h"
#include "support/escape.h"

#include <inttypes.h>

static void print_method(struct buffer *out, struct context_names *names, uint64_t method)
{
    escape_line(out, context_names_method(names, method));
}

void report_goal(struct buffer *out, struct shown_repro original)
{
    const struct finding *finding = &original.trial->finding;
    const struct context *context = &original.repro->context;
    ON_LEAVING(context_names_free) struct context_names names = {0};
    context_names_load(&names, context);
    buffer_printf(out, "Context %u, ", original.repro->origin.index);
    print_method(out, &names, context_method(context));
    buffer_printf(out, " (%s): ", tier_name(context->tier));
    if (finding_is_failure(finding))
        buffer_printf(out, "the %s JIT fails: ", side_name(finding->side));
    buffer_printf(out, "%s\n", finding->text);
}

#define SIZES(X) \
    X(SIZE_IL, "IL bytes, with inlinees") \
    X(SIZE_OWN_IL, "IL bytes of the method") \
    X(SIZE_CLAUSES, "EH clauses of the method") \
    X(SIZE_INLINEES, "Inlinees") \
    X(SIZE_PROFILES, "Methods with PGO data") \
    X(SIZE_SETS, "Instruction sets") \
    X(SIZE_SETTINGS, "Options and settings") \
    X(SIZE_EARLIER, "Earlier contexts") \
    X(SIZE_ANSWERS, "Answers") \
    X(SIZE_BYTES, "Bytes of answers")

enum size_kind {
    SIZES(AS_CONSTANT) SIZE_KIND_COUNT
};

static void measure(struct shown_repro shown, size_t sizes[SIZE_KIND_COUNT], struct arena *arena)
{
    const struct repro *repro = shown.repro;
    const struct context *context = &repro->context;
    const struct usage *usage = &shown.trial->usage;
    sizes[SIZE_IL] = 0;
    vector_each (method, &usage->methods)
        sizes[SIZE_IL] += method_size(context, *method);
    sizes[SIZE_OWN_IL] = method_size(context, context_method(context));
    sizes[SIZE_CLAUSES] = entry_value(context->process->interface, context->entries[0], PART_ANSWER, "EHcount");
    sizes[SIZE_INLINEES] = parts_of(&inlinees, repro, usage, arena).count;
    sizes[SIZE_PROFILES] = parts_of(&profiles, repro, usage, arena).count;
    sizes[SIZE_SETS] = parts_of(&instruction_sets, repro, usage, arena).count;
    sizes[SIZE_SETTINGS] = repro->options[BASE].count + repro->options[DIFF].count + context->process->settings.count;
    sizes[SIZE_EARLIER] = repro->earlier.count;
    sizes[SIZE_ANSWERS] = context->count;
    sizes[SIZE_BYTES] = context_size(context);
}

static void print_sizes(struct buffer *out, struct shown_repro before, struct shown_repro after, struct arena *arena)
{
    static const char *const names[] = {SIZES(AS_NAME)};
    size_t old[SIZE_KIND_COUNT], new[SIZE_KIND_COUNT];
    measure(before, old, arena);
    measure(after, new, arena);
    buffer_printf(out, "\n%-26s %9s %9s\n", "", "Before", "After");
    for (size_t i = 0; i < SIZE_KIND_COUNT; i++)
        buffer_printf(out, "%-26s %9zu %9zu\n", names[i], old[i], new[i]);
}

static void print_il(struct buffer *out, const struct usage *usage, struct methods *methods)
{
    vector_each (handle, &usage->methods) {
        struct il_method method;
        if (!methods_find(methods, *handle, &method))
            continue;
        buffer_text(out, "\nIL of ");
        print_method(out, &methods->names, *handle);
        buffer_text(out, ":\n");
        method_print(out, &method);
    }
}

static void print_tree(struct buffer *out, const struct usage *usage, enum side_index side, struct context_names *names)
{
    vector_each (call, &usage->inlines) {
        if (call->side != side)
            continue;
        buffer_printf(out, "%*s", 2 * ((int)call->depth + 1), "");
        print_method(out, names, call->method);
        buffer_byte(out, '\n');
    }
}

static void print_trees(struct buffer *out, const struct usage *usage, struct context_names *names)
{
    LOCAL_BUFFER(base);
    LOCAL_BUFFER(diff);
    print_tree(&base, usage, BASE, names);
    print_tree(&diff, usage, DIFF, names);
    if (diff.size && strcmp(buffer_string(&base), buffer_string(&diff)) != 0)
        buffer_printf(out, "\nInline tree of the base side:\n%s\nInline tree of the diff side:\n%s",
                      buffer_string(&base), buffer_string(&diff));
    else
        buffer_printf(out, "\nInline tree:\n%s", buffer_string(&base));
}

static void print_edits(struct buffer *out, const struct finding *finding, const struct finding *goal)
{
    vector_each (edit, &finding->edits)
        if (edits_hold(&goal->edits, edit->signature))
            buffer_printf(out, "\nAn edit of the original diff:\n%s", edit->text);
}

static void print_word(struct buffer *out, const char *option, const char *word)
{
    buffer_printf(out, " %s%s", option, *option ? " " : "");
    escape_shell(out, word);
}

static void print_settings(struct buffer *out, const char *option, const struct settings *settings, struct arena *arena)
{
    vector_each (setting, settings)
        print_word(out, setting->forced ? arena_printf(arena, "%s force", option) : option,
                   arena_printf(arena, "%s=%s", setting->name, setting->value));
}

static void print_needs(struct buffer *out, struct shown_repro shown, struct arena *arena)
{
    const struct repro *repro = shown.repro;
    const struct process *process = repro->context.process;
    struct parts sets = parts_of(&instruction_sets, repro, &shown.trial->usage, arena);
    buffer_text(out, "\nInstruction sets beyond the baseline:");
    vector_each (set, &sets)
        buffer_printf(out, " %s", process->interface->abi.instruction_sets.items[*set].name);
    buffer_printf(out, "%s\nRecorded settings:", sets.count ? "" : " none");
    print_settings(out, "", &process->settings, arena);
    buffer_printf(out, "%s\nOptions:", process->settings.count ? "" : " none");
    print_settings(out, "-jitoption", &repro->options[BASE], arena);
    print_settings(out, "-jit2option", &repro->options[DIFF], arena);
    buffer_printf(out, "%s\n", repro->options[BASE].count + repro->options[DIFF].count ? "" : " none");
    vector_each (id, &repro->earlier)
        buffer_printf(out, "%s %u%s", id == repro->earlier.items ? "Earlier contexts, in order:" : "", id->index,
                      id + 1 == repro->earlier.items + repro->earlier.count ? "\n" : "");
}

static void print_command(struct buffer *out, const struct repro *repro, const struct trials *trials)
{
    const struct trial_rules *rules = &trials->rules;
    const struct engine_config *config = engine_config(trials->engine);
    buffer_text(out, "\nTo replay it:\n  ");
    escape_shell(out, rules->asked.program);
    if (rules->asked.determinism)
        buffer_printf(out, " determinism -seed %" PRIu64, rules->asked.seed);
    struct run_description run = {.side_count = SIDES,
                                  .private_copy = !config->jits[DIFF],
                                  .rebase = config->rebase,
                                  .ignores_stored_config = config->ignore_stored_config,
                                  .borrows = false};
    for (enum side_index side = BASE; side < SIDES; side++)
        run.sides[side] = (struct side_description){.jit = config->jits[side], .settings = repro->options[side]};
    run_quote_options(&run, out);
    if (rules->goal.kind == FINDING_HANG)
        buffer_printf(out, " -timeout %g", config->limits.seconds);
    if (rules->goal.kind == FINDING_OUT_OF_MEMORY)
        buffer_printf(out, " -memory-limit %" PRIu64, config->limits.megabytes);
    if (repro->earlier.count && !rules->asked.determinism)
        buffer_text(out, " -p 1 -no-cache");
    buffer_text(out, *rules->asked.output == '-' ? " --" : "");
    quote_word(out, rules->asked.output);
    buffer_byte(out, '\n');
}

void report_result(struct buffer *out, struct shown_repro before, struct shown_repro after, const struct context *named,
                   const struct trials *trials)
{
    ON_LEAVING(methods_free) struct methods methods = {0};
    methods_load(&methods, named);
    print_sizes(out, before, after, &methods.arena);
    print_il(out, &after.trial->usage, &methods);
    print_trees(out, &after.trial->usage, &methods.names);
    print_edits(out, &after.trial->finding, &trials->rules.goal);
    print_needs(out, after, &methods.arena);
    print_command(out, after.repro, trials);
}
