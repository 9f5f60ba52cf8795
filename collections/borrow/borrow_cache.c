// Keeps the indexes of several processes, since a store's packs may go back and forth between them.
#include "collections/borrow/borrow_cache.h"

#include "collections/store/cache_file.h"
#include "support/process/worker.h"

#include <unistd.h>

enum {
    MAX_IDLE_BYTES = 16 << 20,
    MAX_IDLE_PROCESSES = 64,
    LEAST_CACHED_CONTEXTS = 2000, // Fewer are read in a few hundredths of a second.
};

void borrow_cache_free(struct borrow_cache *cache)
{
    vector_each (cached, &cache->indexes)
        borrow_index_free(cached->index);
    vector_free(&cache->indexes);
}

static bool is_worth_a_file(const struct store *store, const struct process *process)
{
    uint64_t contexts = 0;
    vector_each (pack, &store->packs)
        contexts += pack->process == process ? pack->count : 0;
    return contexts >= LEAST_CACHED_CONTEXTS;
}

// Indexing a process costs a third of what compiling it does. So one worker does that, for all others and for later
// runs.
static bool fill_through_file(struct borrow_index *index, struct store *store, const struct process *process,
                              struct error *error)
{
    struct hash key = borrow_index_source_hash(index, store, process);
    struct buffer file = {0};
    struct iovec parts[BORROW_INDEX_PARTS];
    int lock = cache_file_lock(key);
    bool filled = cache_file_read(key, CACHE_BORROW_INDEX, &file, parts, BORROW_INDEX_PARTS);
    if (filled)
        borrow_index_adopt(index, &file, parts);
    buffer_free(&file);
    if (!filled && (filled = borrow_index_fill(index, store, process, error))) {
        borrow_index_parts(index, parts);
        cache_file_write(key, CACHE_BORROW_INDEX, parts, BORROW_INDEX_PARTS);
        cache_files_trim();
    }
    if (lock >= 0)
        (void)close(lock);
    return filled;
}

static struct borrow_index *load(const struct borrow_cache *cache, struct store *store, const struct process *process,
                                 struct error *error)
{
    if (cache->only_in_memory || !is_worth_a_file(store, process))
        return borrow_index_load(store, process, error);
    struct borrow_index *index = borrow_index_new(store, process, error);
    if (!index || fill_through_file(index, store, process, error))
        return index;
    borrow_index_free(index);
    return NULL;
}

const struct borrow_index *borrow_cache_get(struct borrow_cache *cache, struct store *store,
                                            const struct process *process, struct error *error)
{
    size_t idle_bytes = 0;
    vector_each (cached, &cache->indexes) {
        if (cached->process == process)
            return cached->index;
        idle_bytes += borrow_index_size(cached->index);
    }
    if (idle_bytes > MAX_IDLE_BYTES || cache->indexes.count > MAX_IDLE_PROCESSES)
        borrow_cache_free(cache);
    step_begin(STEP_UNLIMITED, 0); // This happens in mid-compile, but its time and memory are not the JIT's.
    struct borrow_index *index = load(cache, store, process, error);
    step_end();
    if (index)
        vector_push(&cache->indexes, (struct cached_index){process, index});
    return index;
}
