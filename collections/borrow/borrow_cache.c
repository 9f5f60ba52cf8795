// Keeps what it has read of several processes, since a store's packs may go back and forth between them.
#include "collections/borrow/borrow_cache.h"

#include "collections/store/cache_file.h"
#include "replay/cli/options.h"

#include <unistd.h>

enum {
    MAX_IDLE_BYTES = 16 << 20,
    MAX_IDLE_PROCESSES = 64,
    LEAST_CACHED_CONTEXTS = 2000, // Fewer are read in a few hundredths of a second.
};

void borrow_cache_free(struct borrow_cache *lender)
{
    vector_each (loaded, &lender->loaded)
        borrow_index_free(loaded->lending);
    vector_free(&lender->loaded);
}

static bool is_worth_caching(const struct borrow_cache *lender)
{
    uint64_t contexts = 0;
    vector_each (pack, &lender->store->packs)
        contexts += pack->process == lender->process ? pack->count : 0;
    return !options.no_cache && contexts >= LEAST_CACHED_CONTEXTS;
}

// Reading a process costs a third of what compiling it does. So one worker does that, for all others and for later
// runs.
static bool fill_through_cache(struct borrow_cache *lender, struct borrow_index *lending)
{
    struct hash key = borrow_index_source_hash(lending, lender->store, lender->process);
    struct buffer file = {0};
    struct iovec parts[BORROW_INDEX_PARTS];
    int lock = cache_file_lock(key);
    bool filled = cache_file_read(key, CACHE_BORROW_INDEX, &file, parts, BORROW_INDEX_PARTS);
    if (filled)
        borrow_index_adopt(lending, &file, parts);
    buffer_free(&file);
    if (!filled && (filled = borrow_index_fill(lending, lender->store, lender->process, lender->error))) {
        borrow_index_parts(lending, parts);
        cache_file_write(key, CACHE_BORROW_INDEX, parts, BORROW_INDEX_PARTS);
        cache_files_trim();
    }
    if (lock >= 0)
        (void)close(lock);
    return filled;
}

static struct borrow_index *load(struct borrow_cache *lender)
{
    if (!is_worth_caching(lender))
        return borrow_index_load(lender->store, lender->process, lender->error);
    struct borrow_index *lending = borrow_index_new(lender->store, lender->process, lender->error);
    if (!lending || fill_through_cache(lender, lending))
        return lending;
    borrow_index_free(lending);
    return NULL;
}

const struct borrow_index *borrow_cache_load(struct borrow_cache *lender)
{
    size_t idle_bytes = 0;
    vector_each (loaded, &lender->loaded) {
        if (loaded->process == lender->process)
            return loaded->lending;
        idle_bytes += borrow_index_size(loaded->lending);
    }
    if (idle_bytes > MAX_IDLE_BYTES || lender->loaded.count > MAX_IDLE_PROCESSES)
        borrow_cache_free(lender);
    // This happens in mid-compile, but its time and memory are not the JIT's.
    struct task_step compile = lender->worker ? worker_enter(lender->worker, STAGE_OURS) : (struct task_step){0};
    struct borrow_index *lending = load(lender);
    if (lender->worker)
        worker_resume(lender->worker, compile);
    lender->failed = !lending;
    if (lending)
        vector_push(&lender->loaded, (struct loaded_lending){lender->process, lending});
    return lending;
}

const struct entry *borrow_cache_borrow(void *lender, const struct context *context, struct key key)
{
    struct borrow_cache *self = lender;
    // A context that was given a process of its own has handles of its own too.
    bool borrows = context->process == self->process && context_can_borrow(context) && !self->failed;
    const struct borrow_index *lending = borrows ? borrow_cache_load(self) : NULL;
    struct borrowed_answer loan =
        lending ? borrow_index_answer(lending, context, self->index, key, self->arena) : (struct borrowed_answer){0};
    self->made_up += loan.made_up;
    return loan.entry;
}
