// `replay show`: all that some contexts hold, as text.
#include "collections/tools/browse.h"
#include "collections/tools/dump.h"
#include "replay/cli/verb.h"

static bool summary, il, queries;

static bool show_batch(struct selection *selection, const struct selected_pack *selected, struct dump *dump,
                       struct error *error)
{
    unsigned parts = summary * DUMP_SUMMARY | il * DUMP_IL | queries * DUMP_QUERIES;
    for (uint32_t item = 0; item < selected->positions.count; item++) {
        const struct context *context = selection_read(selection, selected_id(selected, item), error);
        if (!context)
            return false;
        if (!context_check(context, error))
            return fail_within(error, "%s is damaged: context %u",
                               selection->collections.items[selected->collection].store.path,
                               selected_id(selected, item).index);
        if (!item) {
            handle_names_free(&dump->nearby);
            handle_names_learn(&dump->nearby, context->process->interface, selection->decoded->pack.entries.items,
                               selection->decoded->pack.entries.count);
        }
        buffer_text(dump->out, dump->own.context ? "\nContext " : "Context ");
        append_collection_prefix(dump->out, selection, selected);
        buffer_printf(dump->out, "%u: ", selected_id(selected, item).index);
        context_names_load(&dump->own, context);
        dump_context(dump, parts ? parts : DUMP_SUMMARY | DUMP_IL | DUMP_QUERIES);
        if (!print_when_full(dump->out, error))
            return false;
    }
    return true;
}

static bool show(struct selection *selection, struct buffer *out, struct error *error)
{
    struct dump dump = {.out = out};
    bool shown = true;
    append_spare_answer_notes(out, selection);
    vector_each (selected, &selection->packs)
        shown = shown && show_batch(selection, selected, &dump, error);
    context_names_free(&dump.own);
    handle_names_free(&dump.nearby);
    return shown;
}

static int run(const struct options *options, struct error *error)
{
    return browse_contexts(&options->run.selector, show, error) ? EXIT_CLEAN : EXIT_FATAL;
}

static const struct option own_options[] = {
    {"summary", NULL, OPTION_SWITCH, &summary, "Print the flags, the process and the recorded result"},
    {"il", NULL, OPTION_SWITCH, &il, "Print the IL of the method and of its inline candidates"},
    {"queries", NULL, OPTION_SWITCH, &queries, "Print each query with its answer"},
    {0},
};

VERB(.name = "show", .order = 21, .usage = "[OPTIONS] COLLECTION...",
     .summary = "Prints what contexts hold: flags, settings, IL, and every query and answer.\n"
                "-summary, -il and -queries choose among these; the default is all three.",
     .shared_options = TAKES_SELECTION, .own_options = own_options, .run = run);
