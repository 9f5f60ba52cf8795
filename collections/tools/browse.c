// Opens, selects and prints for the verbs that only read.
#include "collections/tools/browse.h"

#include "support/escape.h"
#include "support/print.h"

#include <signal.h>

enum {
    FULL_BYTES = 64 << 10,
};

bool print_when_full(struct buffer *out, struct error *error)
{
    return out->size < FULL_BYTES || print_buffer(out, error);
}

void append_collection_prefix(struct buffer *out, const struct selection *selection,
                              const struct selected_pack *selected)
{
    if (selection->collections.count == 1)
        return;
    escape_line(out, selection->collections.items[selected->collection].store.path);
    buffer_byte(out, ':');
}

// A pack that cannot be read fails whatever needs its contexts, and nothing else.
static bool holds_spare_answers(struct store *store, const struct map *wanted)
{
    LOCAL_BUFFER(data);
    struct error ignored;
    for (size_t i = 0; i < store->packs.count; i++) {
        const struct stored_pack *pack = &store->packs.items[i];
        bool ends_process = i + 1 == store->packs.count || pack[1].process != pack->process;
        if (!pack->count ||
            ((ends_process || map_get(wanted, as_word(pack))) && store_read_pack_data(store, pack, &data, &ignored) &&
             pack_has_borrowable_answers(data.bytes, data.size, pack->count)))
            return true;
    }
    return false;
}

void append_spare_answer_notes(struct buffer *out, struct selection *selection)
{
    LOCAL_MAP(wanted);
    vector_each (selected, &selection->packs)
        map_put(&wanted, as_word(selected->pack), true);
    vector_each (collection, &selection->collections) {
        if (!holds_spare_answers(&collection->store, &wanted))
            continue;
        escape_line(out, collection->store.path);
        buffer_text(out, " also holds answers to borrow from, with IL, strings and values of contexts that are not in "
                         "it; `replay copy` leaves them out\n");
    }
}

bool browse_contexts(const struct selector *selector, browser *browse, struct error *error)
{
    (void)signal(SIGPIPE, SIG_DFL); // A closed pipe ends us quietly, even under a parent that ignores the signal.
    ON_LEAVING(selection_close) struct selection selection;
    LOCAL_BUFFER(out);
    if (!selection_open(&selection, selector, error) || !selection_select(&selection, NULL, NULL, error))
        return false;
    selection_warn(&selection, NAMING_FEATURES | FOR_IL_DUMPS);
    bool done = browse(&selection, &out, error);
    struct error later;
    return print_buffer(&out, done ? error : &later) && done;
}
