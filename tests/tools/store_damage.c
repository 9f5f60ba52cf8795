// store_damage STORE SCRATCH TRIALS SEED damages a copy of a small store again and again, and reads it each time as a
// run, `verify` and `copy` do. It exits 1, and leaves the copy at SCRATCH, as soon as one of these does not hold:
//
// - Each read gives what the intact store gave, or an error that names the damage.
// - Where any read fails, verify finds damage.
// - What is saved is as it was, and includes every context that could be read.
#include "collections/store/salvage.h"
#include "collections/store/store.h"
#include "support/file.h"
#include "support/random.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_CONTEXTS = 4096,
    MAX_STORE_BYTES = 16 << 20,
    TRIAL_SECONDS = 60,
    SECTOR_BYTES = 512,
};

// Hashes of all that a store says. Zero stands for what could not be read.
struct reading {
    uint64_t contexts[MAX_CONTEXTS], results[MAX_CONTEXTS], rows[MAX_CONTEXTS], placements;
    uint32_t count;
    bool failed;
};

static struct reading intact, now;
static struct error error;
static struct pack pack;
static struct salvage salvage;
static uint64_t trial;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    (void)fprintf(stderr, "trial %" PRIu64 ": %s; the last error was: %s\n", trial, what, error.message);
    _exit(1);
}

static bool succeeds(bool read)
{
    require(read || strstr(error.message, "damaged") || strstr(error.message, "it is empty"),
            "an error does not name the damage");
    now.failed |= !read;
    return read;
}

static uint64_t mixed(uint64_t before, const void *bytes, size_t size)
{
    return hash_more((struct hash){.low = before}, bytes, size).low;
}

static uint64_t result_of(const struct context *context)
{
    const uint32_t facts[] = {context->own_count, context->flags, context->tier, context->handle_megabytes};
    return mixed(mixed(0, &context->recorded, sizeof context->recorded), facts, sizeof facts);
}

static void add_placement(void *hash, const struct process *process, struct placement placement)
{
    *(uint64_t *)hash = mixed(*(uint64_t *)hash + process->pid, &placement, sizeof placement);
}

static void read_pack(struct store *store, const struct stored_pack *stored)
{
    bool read = succeeds(store_read_pack(store, stored, &pack, &error));
    for (uint32_t i = 0, index = stored->first; i < stored->count; i++, index++) {
        struct context_row row;
        if (succeeds(store_read_row(store, index, &row, &store->arena, &error)))
            now.rows[index] = mixed(row.hash.low + row.il_size + row.code_size + row.process->jit_hash.low, row.name,
                                    strlen(row.name));
        if (read) {
            now.contexts[index] = context_hash(&pack.contexts.items[i]).low;
            now.results[index] = result_of(&pack.contexts.items[i]);
        }
    }
}

static void ignore_damage(void *state, const char *damage)
{
    (void)state, (void)damage;
}

// Returns whether verify finds damage.
static bool read_store(const char *path)
{
    struct store store;
    now = (struct reading){0};
    bool opened = succeeds(store_open(&store, path, &error));
    if (opened) {
        now.count = store.context_count;
        require(now.count < MAX_CONTEXTS, "the store is too large");
        vector_each (stored, &store.packs)
            read_pack(&store, stored);
        if (!succeeds(store_read_placements(&store, add_placement, &now.placements, &error)))
            now.placements = intact.placements;
    }
    bool found = !opened || store_verify(&store, ignore_damage, NULL);
    require(found || !now.failed, "verify finds nothing, though a read failed");
    store_close(&store);
    return found;
}

static void compare_reading(void)
{
    if (now.failed && !now.count)
        return;
    require(now.count == intact.count && now.placements == intact.placements, "the count or the placements are wrong");
    for (uint32_t i = 1; i <= now.count; i++) {
        require(!now.rows[i] || now.rows[i] == intact.rows[i], "a row is wrong");
        require(!now.contexts[i] || (now.contexts[i] == intact.contexts[i] && now.results[i] == intact.results[i]),
                "a context is wrong");
    }
}

static uint32_t save_pack(struct store *store, const struct stored_pack *stored)
{
    uint32_t saved = 0;
    salvage_pack(&salvage, store, stored, &pack);
    for (uint32_t i = 0, index = stored->first; i < stored->count; i++, index++) {
        const struct context *context = &pack.contexts.items[i];
        require(context->count || (index <= intact.count && !now.contexts[index] && salvage.damage.count),
                "a context that can be read is lost, or one is lost in silence");
        if (!context->count)
            continue;
        require(index <= intact.count && context_hash(context).low == intact.contexts[index] &&
                    (context->recorded.outcome == OUTCOME_UNKNOWN || result_of(context) == intact.results[index]),
                "a saved context is wrong");
        saved++;
    }
    return saved;
}

static uint32_t save_store(const char *path)
{
    struct store store;
    uint32_t saved = 0;
    if (salvage_open(&salvage, &store, path, &error))
        vector_each (stored, &store.packs)
            saved += save_pack(&store, stored);
    require(saved == intact.count || salvage.damage.count, "contexts are lost in silence");
    store_close(&store);
    salvage_free(&salvage);
    return saved;
}

enum kind {
    FLIP,
    FLIP_AT_PAGE_START,
    FLIPS,
    SECTOR,
    CUT,
    KINDS,
};

static void damage(enum kind kind, struct buffer *bytes, uint64_t *state)
{
    size_t place = random_below(state, bytes->size);
    if (kind == CUT)
        bytes->size = random_below(state, 2) ? place : place & ~(size_t)4095;
    if (kind == SECTOR)
        memset(bytes->bytes + place / SECTOR_BYTES * SECTOR_BYTES, random_below(state, 2) ? 0 : 0xff, SECTOR_BYTES);
    if (kind == FLIP_AT_PAGE_START)
        place = (place & ~(size_t)4095) + random_below(state, place < 4096 ? 128 : 32);
    for (int i = kind == FLIPS ? 8 : kind<FLIPS; i> 0; i--, place = random_below(state, bytes->size))
        bytes->bytes[place] ^= (uint8_t)(1 << random_below(state, 8));
}

int main(int count, char **arguments)
{
    static const char *const names[] = {"one bit", "one bit of a page's header", "eight bits", "a sector",
                                        "truncation"};
    static struct buffer original, bytes;
    struct {
        uint64_t trials, found, saved;
    } totals[KINDS] = {0};
    uint64_t trials = 0, state = 0;
    require(count == 5 && parse_unsigned(arguments[3], 10, &trials) && parse_unsigned(arguments[4], 10, &state),
            "usage: store_damage STORE SCRATCH TRIALS SEED");
    require(file_read(arguments[1], MAX_STORE_BYTES, &original, &error) && !read_store(arguments[1]),
            "the store is not intact");
    intact = now;
    for (trial = 0; trial < trials; trial++) {
        alarm(TRIAL_SECONDS);
        enum kind kind = (enum kind)(trial % KINDS);
        bytes.size = 0;
        buffer_append(&bytes, original.bytes, original.size);
        damage(kind, &bytes, &state);
        require(file_replace(arguments[2], bytes.bytes, bytes.size, &error), "cannot write");
        bool found = read_store(arguments[2]);
        compare_reading();
        totals[kind].trials++;
        totals[kind].found += found;
        totals[kind].saved += found ? save_store(arguments[2]) : 0;
    }
    for (enum kind kind = 0; kind < KINDS; kind++)
        printf("%s: %" PRIu64 " trials, %" PRIu64 " harmless, %" PRIu64 " found by verify, of whose contexts %" PRIu64
               "%% were saved\n",
               names[kind], totals[kind].trials, totals[kind].trials - totals[kind].found, totals[kind].found,
               100 * totals[kind].saved / MAX(totals[kind].found * intact.count, 1));
    return 0;
}
