// Opens collections and selects contexts.
#include "collections/selection/selection.h"

#include <fnmatch.h>
#include <strings.h>

enum {
    RUNS_PER_SHARD = 256,
    LONGEST_RUN = 256,
};

bool selection_open(struct selection *selection, const struct selector *selector, struct error *error)
{
    *selection = (struct selection){.selector = selector};
    if (!selector->paths.count)
        return fail(error, "no collection is named; see --help");
    selection->collections.items = arena_new(&selection->arena, struct collection, selector->paths.count);
    vector_each (path, &selector->paths)
        if (!store_open(&selection->collections.items[selection->collections.count++].store, *path, error))
            return false;
    return true;
}

void selection_warn(const struct selection *selection, unsigned features)
{
    vector_each (collection, &selection->collections)
        vector_each (interface, &collection->store.interfaces)
            interface_warn(*interface, features, collection->store.path);
}

void selection_close(struct selection *selection)
{
    vector_each (collection, &selection->collections)
        store_close(&collection->store);
    for (size_t i = 0; i < COUNT_OF(selection->decoded); i++)
        pack_free(&selection->decoded[i].pack);
    arena_free(&selection->arena);
}

struct selecting {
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

static bool is_wanted(struct selecting *selecting, struct store *store, uint32_t index, bool *wanted,
                      struct error *error)
{
    const struct selector *selector = selecting->selection->selector;
    struct context_row row;
    *wanted = !selector->name && !selector->hash;
    if (*wanted)
        return true;
    arena_reset(&selecting->scratch);
    if (!store_read_row(store, index, &row, &selecting->scratch, error))
        return salvage_note(selecting->selection->salvage, error->message);
    *wanted = (!selector->name || name_matches(selecting->pattern, row.name, &selecting->scratch)) &&
              (!selector->hash || strncasecmp(hash_text(row.hash).digits, selector->hash, strlen(selector->hash)) == 0);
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

static bool select_range(struct selecting *selecting, uint32_t number, struct index_range range, struct error *error)
{
    struct collection *collection = &selecting->selection->collections.items[number];
    if (range.last > collection->store.context_count)
        return fail(error, "%s has %u contexts, so there is no context %u", collection->store.path,
                    collection->store.context_count, range.last);
    for (uint32_t index = range.first; index <= range.last;) {
        const struct stored_pack *pack = store_pack_of(&collection->store, index);
        bool other_target = selecting->architecture && pack->process->target.architecture != selecting->architecture;
        bool fits = !selecting->fits || selecting->fits(selecting->state, pack->process);
        for (; index <= range.last && index < pack->first + pack->count; index++) {
            bool wanted = false;
            if (!other_target && !is_wanted(selecting, &collection->store, index, &wanted, error))
                return false;
            selecting->any_selected |= wanted;
            collection->selected += wanted && fits;
            collection->other_target += wanted && !fits;
            if (wanted && fits)
                add_context(selecting->selection, number, pack, index);
        }
    }
    return true;
}

// Neighbouring contexts take similar time to compile, so shards take turns at short runs of them. Runs get longer as
// the selection grows, which saves each shard from decoding every pack.
static void take_shard(struct selection *selection)
{
    struct shard shard = selection->selector->shard;
    uint64_t run = MAX(1, MIN(LONGEST_RUN, selection->context_count / shard.count / RUNS_PER_SHARD)), ordinal = 0;
    selected_packs all = selection->packs;
    memset(&selection->packs, 0, sizeof selection->packs);
    selection->context_count = 0;
    vector_each (selected, &all)
        for (uint32_t item = 0; item < selected->positions.count; item++)
            if (ordinal++ / run % shard.count == shard.index - 1)
                add_context(selection, selected->collection, selected->pack, selected_id(selected, item).index);
}

bool selection_select(struct selection *selection, process_filter *fits, const void *state, struct error *error)
{
    const struct selector *selector = selection->selector;
    struct selecting selecting = {selection, fits, state,
                                  .pattern = selector->name ? pattern_of(selector->name, &selection->arena) : NULL};
    if (selector->target && !(selecting.architecture = architecture_named(selector->target)))
        return fail(error, "-target: expected x64, arm64 or arm, not \"%s\"", selector->target);
    index_list list = {0};
    bool selected = !selector->contexts || index_list_read(&list, selector->contexts, error);
    for (uint32_t i = 0; selected && i < selection->collections.count; i++) {
        struct store *store = &selection->collections.items[i].store;
        struct index_range all = {1, store->context_count};
        store_lock(store);
        for (size_t r = 0; selected && r < MAX(list.count, 1); r++)
            selected = select_range(&selecting, i, list.count ? list.items[r] : all, error);
        store_unlock(store);
    }
    vector_free(&list);
    arena_free(&selecting.scratch);
    if (selected && selector->shard.count)
        take_shard(selection);
    bool filtered = selector->name || selector->hash || selector->target;
    return selected &&
           (selecting.any_selected ||
            fail(error, "%s", filtered ? "no context matches the selection" : "there are no contexts to take"));
}

// Moves the pack's cache slot to the front. If it has none, it gets the slot that was used longest ago.
static struct decoded_pack *move_to_front(struct selection *selection, const struct stored_pack *stored)
{
    struct decoded_pack *decoded = selection->decoded;
    size_t at = 0;
    while (selection->random_access && at + 1 < COUNT_OF(selection->decoded) && decoded[at].stored != stored)
        at++;
    if (at) {
        struct decoded_pack taken = decoded[at];
        memmove(decoded + 1, decoded, at * sizeof taken);
        decoded[0] = taken;
    }
    return decoded;
}

const struct context *selection_read(struct selection *selection, struct context_id id, struct error *error)
{
    struct store *store = selection_store(selection, id.collection);
    return store_read_context(store, id.index, move_to_front(selection, store_pack_of(store, id.index)), error);
}
