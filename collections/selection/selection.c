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

bool workload_open(struct workload *workload, struct error *error)
{
    *workload = (struct workload){0};
    if (!options.arguments.count)
        return fail(error, "no collection is named; see --help");
    workload->collections.items = arena_new(&workload->arena, struct collection, options.arguments.count);
    vector_each (path, &options.arguments)
        if (!store_open(&workload->collections.items[workload->collections.count++].store, *path, error))
            return false;
    return true;
}

void workload_close(struct workload *workload)
{
    vector_each (collection, &workload->collections)
        store_close(&collection->store);
    pack_free(&workload->pack);
    arena_free(&workload->arena);
}

struct selector {
    struct workload *workload;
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
        struct salvage *salvage = selector->workload->salvage;
        if (salvage)
            salvage_note(salvage, error->message);
        return salvage != NULL;
    }
    *wanted = (!options.name || name_matches(selector->pattern, row.name, &selector->scratch)) &&
              (!options.hash || strncasecmp(hash_text(row.hash).digits, options.hash, strlen(options.hash)) == 0);
    return true;
}

static void add_context(struct workload *workload, uint32_t collection, const struct stored_pack *pack, uint32_t index)
{
    if (!workload->batches.count || workload->batches.items[workload->batches.count - 1].pack != pack)
        arena_push(&workload->arena, &workload->batches, (struct batch){.collection = collection, .pack = pack});
    arena_push(&workload->arena, &workload->batches.items[workload->batches.count - 1].positions,
               (uint16_t)(index - pack->first));
    workload->context_count++;
}

static bool select_range(struct selector *selector, uint32_t number, struct index_range range, struct error *error)
{
    struct collection *collection = &selector->workload->collections.items[number];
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
            collection->unfit += wanted && !fits;
            if (wanted && fits)
                add_context(selector->workload, number, pack, index);
        }
    }
    return true;
}

// Neighbours cost alike, so the contexts are dealt out in short runs. Longer ones would save a shard from decoding
// every pack, and come into use as the selection grows.
static void take_shard(struct workload *workload)
{
    uint64_t run = MAX(1, MIN(LONGEST_RUN, workload->context_count / options.shard.count / RUNS_PER_SHARD)),
             ordinal = 0;
    __typeof__(workload->batches) all = workload->batches;
    memset(&workload->batches, 0, sizeof workload->batches);
    workload->context_count = 0;
    vector_each (batch, &all)
        for (uint32_t item = 0; item < batch->positions.count; item++)
            if (ordinal++ / run % options.shard.count == options.shard.index - 1)
                add_context(workload, batch->collection, batch->pack, batch_index(batch, item));
}

bool workload_select(struct workload *workload, process_filter *fits, const void *state, struct error *error)
{
    struct selector selector = {workload, fits, state,
                                .pattern = options.name ? pattern_of(options.name, &workload->arena) : NULL};
    if (options.target && !(selector.architecture = architecture_named(options.target)))
        return fail(error, "-target: expected x64, arm64 or arm, not \"%s\"", options.target);
    index_list list = {0};
    bool selected = !options.contexts || index_list_read(&list, options.contexts, error);
    for (uint32_t i = 0; selected && i < workload->collections.count; i++) {
        struct store *store = &workload->collections.items[i].store;
        struct index_range all = {1, store->context_count};
        store_lock(store);
        for (size_t r = 0; selected && r < MAX(list.count, 1); r++)
            selected = select_range(&selector, i, list.count ? list.items[r] : all, error);
        store_unlock(store);
    }
    vector_free(&list);
    arena_free(&selector.scratch);
    if (selected && options.shard.count)
        take_shard(workload);
    bool filtered = options.name || options.hash || options.target;
    return selected &&
           (selector.any_selected ||
            fail(error, "%s", filtered ? "no context matches the selection" : "there are no contexts to take"));
}

const struct context *workload_read(struct workload *workload, const struct batch *batch, uint32_t item,
                                    struct error *error)
{
    if (workload->decoded != batch->pack) {
        workload->decoded = NULL;
        if (!store_read_pack(&workload->collections.items[batch->collection].store, batch->pack, &workload->pack,
                             error))
            return NULL;
        workload->decoded = batch->pack;
    }
    return &workload->pack.contexts.items[batch->positions.items[item]];
}
