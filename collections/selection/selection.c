// Opens collections and selects contexts.
#include "collections/selection/selection.h"

#include "collections/selection/index_list.h"
#include "replay/cli/options.h"

#include <fnmatch.h>
#include <strings.h>

enum {
    RUNS_PER_SHARD = 256,
    LONGEST_RUN = 256,
};

bool selection_open(struct selection *selection, struct error *error)
{
    *selection = (struct selection){0};
    if (!options.arguments.count)
        return fail(error, "no collection is named; see --help");
    selection->collections.items = arena_new(&selection->arena, struct collection, options.arguments.count);
    vector_each (path, &options.arguments)
        if (!store_open(&selection->collections.items[selection->collections.count++].store, *path, error))
            return false;
    return true;
}

void selection_close(struct selection *selection)
{
    vector_each (collection, &selection->collections)
        store_close(&collection->store);
    pack_free(&selection->pack);
    arena_free(&selection->arena);
}

struct selector {
    struct selection *selection;
    process_filter *fits;
    const void *state;
    char *pattern;
    enum architecture architecture;
    struct arena scratch;
    bool any_selected;
};

// Brackets are common in names, so they stand for themselves.
static char *pattern_of(const char *glob, struct arena *arena)
{
    char *pattern = arena_new(arena, char, 2 * strlen(glob) + 1), *to = pattern;
    for (; *glob; *to++ = *glob++)
        if (*glob == '[' || *glob == '\\')
            *to++ = '\\';
    return pattern;
}

static char *without_type_arguments(const char *name, struct arena *arena)
{
    char *plain = arena_string(arena, name), *to = plain;
    for (int depth = 0; *name; name++) {
        depth += *name == '[';
        if (!depth)
            *to++ = *name;
        depth -= depth && *name == ']';
    }
    *to = '\0';
    return plain;
}

// The class of a dynamic method is "(dynamicClass)", so the signature begins only after the colon.
static bool form_matches(const char *pattern, const char *name, struct arena *arena)
{
    const char *colon = strchr(name, ':');
    size_t method = colon ? (size_t)(colon + 1 - name) : 0;
    const char *without_signature = arena_copy(arena, name, method + strcspn(name + method, "("));
    return fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, without_signature, 0) == 0 ||
           fnmatch(pattern, without_signature + method, 0) == 0;
}

// As the JIT's own method lists do, a pattern may leave out the signature, the type arguments and the class.
static bool name_matches(const char *pattern, const char *name, struct arena *arena)
{
    return form_matches(pattern, name, arena) ||
           (strchr(name, '[') && form_matches(pattern, without_type_arguments(name, arena), arena));
}

static bool is_wanted(struct selector *selector, struct store *store, uint32_t index, bool *wanted, struct error *error)
{
    struct context_row row;
    *wanted = !options.name && !options.hash;
    if (*wanted)
        return true;
    arena_reset(&selector->scratch);
    if (!store_read_row(store, index, &row, &selector->scratch, error)) {
        struct salvage *salvage = selector->selection->salvage;
        if (salvage)
            salvage_note(salvage, error->message);
        return salvage != NULL;
    }
    *wanted = (!options.name || name_matches(selector->pattern, row.name, &selector->scratch)) &&
              (!options.hash || strncasecmp(hash_text(row.hash).digits, options.hash, strlen(options.hash)) == 0);
    return true;
}

static void add_context(struct selection *selection, uint32_t collection, const struct stored_pack *pack,
                        uint32_t index)
{
    if (!selection->packs.count || selection->packs.items[selection->packs.count - 1].pack != pack)
        arena_push(&selection->arena, &selection->packs,
                   (struct selected_pack){.collection = collection, .pack = pack});
    arena_push(&selection->arena, &selection->packs.items[selection->packs.count - 1].positions,
               (uint16_t)(index - pack->first));
    selection->context_count++;
}

static bool select_range(struct selector *selector, uint32_t number, struct index_range range, struct error *error)
{
    struct collection *collection = &selector->selection->collections.items[number];
    if (range.last > collection->store.context_count)
        return fail(error, "%s has %u contexts, so there is no context %u", collection->store.path,
                    collection->store.context_count, range.last);
    for (uint32_t index = range.first; index <= range.last;) {
        const struct stored_pack *pack = store_pack_of(&collection->store, index);
        bool other_target = options.target && pack->process->target.architecture != selector->architecture;
        bool fits = !selector->fits || selector->fits(selector->state, pack->process);
        for (; index <= range.last && index < pack->first + pack->count; index++) {
            bool wanted = false;
            if (!other_target && !is_wanted(selector, &collection->store, index, &wanted, error))
                return false;
            selector->any_selected |= wanted;
            collection->selected += wanted && fits;
            collection->other_target += wanted && !fits;
            if (wanted && fits)
                add_context(selector->selection, number, pack, index);
        }
    }
    return true;
}

// Neighbours cost alike, so the contexts are dealt out in short runs. Longer ones would save a shard from decoding
// every pack, and come into use as the selection grows.
static void take_shard(struct selection *selection)
{
    uint64_t run = MAX(1, MIN(LONGEST_RUN, selection->context_count / options.shard.count / RUNS_PER_SHARD)),
             ordinal = 0;
    __typeof__(selection->packs) all = selection->packs;
    memset(&selection->packs, 0, sizeof selection->packs);
    selection->context_count = 0;
    vector_each (selected, &all)
        for (uint32_t item = 0; item < selected->positions.count; item++)
            if (ordinal++ / run % options.shard.count == options.shard.index - 1)
                add_context(selection, selected->collection, selected->pack, selected_index(selected, item));
}

bool selection_select(struct selection *selection, process_filter *fits, const void *state, struct error *error)
{
    struct selector selector = {selection, fits, state,
                                .pattern = options.name ? pattern_of(options.name, &selection->arena) : NULL};
    if (options.target && !(selector.architecture = architecture_named(options.target)))
        return fail(error, "-target: expected x64, arm64 or arm, not \"%s\"", options.target);
    index_list list = {0};
    bool selected = !options.contexts || index_list_read(&list, options.contexts, error);
    for (uint32_t i = 0; selected && i < selection->collections.count; i++) {
        struct store *store = &selection->collections.items[i].store;
        struct index_range all = {1, store->context_count};
        store_lock(store);
        for (size_t r = 0; selected && r < MAX(list.count, 1); r++)
            selected = select_range(&selector, i, list.count ? list.items[r] : all, error);
        store_unlock(store);
    }
    vector_free(&list);
    arena_free(&selector.scratch);
    if (selected && options.shard.count)
        take_shard(selection);
    bool filtered = options.name || options.hash || options.target;
    return selected &&
           (selector.any_selected ||
            fail(error, "%s", filtered ? "no context matches the selection" : "there are no contexts to take"));
}

const struct context *selection_read(struct selection *selection, const struct selected_pack *selected, uint32_t item,
                                     struct error *error)
{
    if (selection->decoded != selected->pack) {
        selection->decoded = NULL;
        if (!store_read_pack(&selection->collections.items[selected->collection].store, selected->pack,
                             &selection->pack, error))
            return NULL;
        selection->decoded = selected->pack;
    }
    return &selection->pack.contexts.items[selected->positions.items[item]];
}
