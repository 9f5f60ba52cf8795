// Caches borrow indexes. Several stay in memory, since a store's packs may alternate between processes, and a large one
// is also saved as a file.
#include "collections/borrow/internal.h"

#include "collections/store/cache_file.h"
#include "support/process/worker.h"

#include <unistd.h>

enum {
    MAX_IDLE_BYTES = 16 << 20,
    MAX_IDLE_PROCESSES = 64,
    LEAST_CACHED_CONTEXTS = 2000, // Fewer are read in a few hundredths of a second.
    FILE_PARTS = 4,
};

void borrow_cache_free(struct borrow_cache *cache)
{
    vector_each (index, &cache->indexes)
        borrow_index_free(index);
    vector_free(&cache->indexes);
}

static bool is_worth_a_file(const struct store *store, const struct process *process)
{
    uint64_t contexts = 0;
    vector_each (pack, &store->packs)
        contexts += pack->process == process ? pack->count : 0;
    return contexts >= LEAST_CACHED_CONTEXTS;
}

// The hash of all that a scan would read.
static struct hash file_key(const struct borrow_index *index, const struct store *store)
{
    struct hash hash =
        hash_more(index->interface->hash, index->times.cells, index->times.capacity * sizeof *index->times.cells);
    vector_each (pack, &store->packs)
        if (pack->process == index->process)
            hash = hash_more(hash_more(hash, &pack->hash, sizeof pack->hash), &pack->first, sizeof pack->first);
    return hash;
}

static void write_file(const struct borrow_index *index, struct hash key)
{
    const struct answer_table *table = &index->table;
    const struct iovec parts[FILE_PARTS] = {
        {table->numbers, table->numbers ? (table->mask + 1) * sizeof *table->numbers : 0},
        {table->facts.items, table->facts.count * sizeof *table->facts.items},
        {table->packed.bytes, table->packed.size},
        {(void *)index->hint_ranges, index->hint_range_count * sizeof *index->hint_ranges}};
    cache_file_write(key, CACHE_BORROW_INDEX, parts, FILE_PARTS);
    cache_files_trim();
}

static bool read_file(struct borrow_index *index, struct hash key)
{
    struct iovec parts[FILE_PARTS];
    if (!cache_file_read(key, CACHE_BORROW_INDEX, &index->file, parts, FILE_PARTS)) {
        buffer_free(&index->file);
        return false;
    }
    index->table = (struct answer_table){.numbers = parts[0].iov_len ? parts[0].iov_base : NULL,
                                         .mask = parts[0].iov_len / sizeof *index->table.numbers - 1,
                                         .facts = {parts[1].iov_base, parts[1].iov_len / sizeof(struct fact), 0},
                                         .packed = {parts[2].iov_base, parts[2].iov_len, 0}};
    index->hint_range_count = (unsigned)MIN(parts[3].iov_len / sizeof *index->hint_ranges, MAX_HINT_RANGES);
    copy_bytes(index->hint_ranges, parts[3].iov_base, index->hint_range_count * sizeof *index->hint_ranges);
    return true;
}

// Indexing a process costs a third of what compiling it does. So one worker does that, for all others and for later
// runs.
static bool fill(const struct borrow_cache *cache, struct borrow_index *index, struct store *store, struct error *error)
{
    if (cache->only_in_memory || !is_worth_a_file(store, index->process))
        return borrow_index_scan(index, store, NULL, NULL, error);
    struct hash key = file_key(index, store);
    int lock = cache_file_lock(key);
    bool filled = read_file(index, key);
    if (!filled && (filled = borrow_index_scan(index, store, NULL, NULL, error)))
        write_file(index, key);
    if (lock >= 0)
        (void)close(lock);
    return filled;
}

const struct borrow_index *borrow_cache_get(struct borrow_cache *cache, struct store *store,
                                            const struct process *process, struct error *error)
{
    size_t idle_bytes = 0;
    vector_each (cached, &cache->indexes) {
        if (cached->process == process)
            return cached;
        idle_bytes += answer_table_size(&cached->table);
    }
    if (idle_bytes > MAX_IDLE_BYTES || cache->indexes.count > MAX_IDLE_PROCESSES)
        borrow_cache_free(cache);
    step_begin(STEP_UNLIMITED, 0); // This happens in mid-compile, but its time and memory are not the JIT's.
    struct borrow_index index;
    bool filled = borrow_index_begin(&index, store, process, error) && fill(cache, &index, store, error);
    step_end();
    if (!filled) {
        borrow_index_free(&index);
        return NULL;
    }
    vector_push(&cache->indexes, index);
    return &cache->indexes.items[cache->indexes.count - 1];
}
