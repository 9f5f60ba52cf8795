// `replay list`: a line for each context, from the table alone.
#include "collections/tools/browse.h"
#include "collections/tools/dump.h"
#include "replay/cli/verb.h"
#include "support/escape.h"

static bool only_numbers;

static void append_row(struct buffer *out, const struct context_row *row)
{
    buffer_printf(out, "\t%s\t", hash_text(row->hash).digits);
    append_target(out, row->process->target);
    buffer_byte(out, '\t');
    escape_line(out, row->tier);
    buffer_printf(out, "\t%u\t%u\t", row->il_size, row->code_size);
    escape_line(out, row->name);
}

static bool list_batch(struct selection *selection, const struct selected_pack *selected, struct buffer *out,
                       struct error *error)
{
    struct store *store = &selection->collections.items[selected->collection].store;
    LOCAL_ARENA(arena);
    struct context_row row;
    bool read = true;
    store_lock(store);
    for (uint32_t item = 0; item < selected->positions.count; item++) {
        if (!(read = store_read_row(store, selected_id(selected, item).index, &row, &arena, error)))
            break;
        append_collection_prefix(out, selection, selected);
        buffer_printf(out, "%u", selected_id(selected, item).index);
        if (!only_numbers)
            append_row(out, &row);
        buffer_byte(out, '\n');
    }
    store_unlock(store);
    return read;
}

static bool list(struct selection *selection, struct buffer *out, struct error *error)
{
    if (only_numbers && selection->collections.count > 1)
        return fail(error, "-mcl: a .mcl file is about one collection, and %zu are named",
                    selection->collections.count);
    buffer_text(out, only_numbers ? "" : "Context\tHash\tTarget\tTier\tIL bytes\tCode bytes\tMethod\n");
    vector_each (selected, &selection->packs)
        if (!list_batch(selection, selected, out, error) || !print_when_full(out, error))
            return false;
    return true;
}

static int run(const struct options *options, struct error *error)
{
    return browse_contexts(&options->run.selector, list, error) ? EXIT_CLEAN : EXIT_FATAL;
}

static const struct option own_options[] = {
    {"mcl", NULL, OPTION_SWITCH, &only_numbers, "Print only the numbers, as a .mcl file holds them"},
    {0},
};

VERB(.name = "list", .order = 20, .usage = "[OPTIONS] COLLECTION...",
     .summary = "Prints a line for each context: its number, hash, target, tier, sizes and method, with tabs between.",
     .shared_options = TAKES_SELECTION, .own_options = own_options, .run = run);
