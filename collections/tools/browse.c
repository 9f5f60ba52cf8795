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
    struct buffer data = {0};
    struct error ignored;
    bool found = false;
    for (size_t i = 0; !found && i < store->packs.count; i++) {
        const struct stored_pack *pack = &store->packs.items[i];
        bool ends_process = i + 1 == store->packs.count || pack[1].process != pack->process;
        found = !pack->count || ((ends_process || map_get(wanted, as_word(pack))) &&
                                 store_read_pack_data(store, pack, &data, &ignored) &&
                                 pack_has_borrowable_answers(data.bytes, data.size, pack->count));
    }
    buffer_free(&data);
    return found;
}

void append_spare_answer_notes(struct buffer *out, struct selection *selection)
{
    struct map wanted = {0};
    vector_each (selected, &selection->packs)
        map_put(&wanted, as_word(selected->pack), true);
    vector_each (collection, &selection->collections) {
        if (!holds_spare_answers(&collection->store, &wanted))
            continue;
        escape_line(out, collection->store.path);
        buffer_text(out, " also holds answers to borrow from, with IL, strings and values of contexts that are not in "
                         "it; `replay copy` leaves them out\n");
    }
    map_free(&wanted);
}

bool browse_contexts(const struct selector *selector, browser *browse, struct error *error)
{
    (void)signal(SIGPIPE, SIG_DFL); // A closed pipe ends us quietly, even under a parent that ignores the signal.
    struct selection selection;
    struct buffer out = {0};
    bool done = selection_open(&selection, selector, error) && selection_select(&selection, NULL, NULL, error);
    if (done)
        selection_warn(&selection, NAMING_FEATURES | FOR_IL_DUMPS);
    done = done && browse(&selection, &out, error);
    struct error later;
    done &= print_buffer(&out, done ? error : &later);
    buffer_free(&out);
    selection_close(&selection);
    return done;
}
