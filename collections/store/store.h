// Reads a collection. Everything that it hands out has passed its checksum. Contexts are numbered from 1.
//
// A store holds no lock between calls and needs no descriptor of its own, and a forked child may go on using it.
#pragma once

#include "collections/store/pack.h"

#include <sys/stat.h>

// Where a store's bytes are. A reader goes on with the file that it opened, even if that is replaced or deleted.
struct store_file {
    const char *path;
    uint64_t number; // Finds its connection. 0 until it has had one.
    struct stat status;
    void *mapping; // Of the file's first page, which keeps the inode alive and needs no descriptor; or of all of it.
    size_t mapping_size;
    bool is_in_memory; // The mapping holds all of the database, and the path is not used.
};

struct stored_pack {
    int64_t id;
    const struct process *process;
    uint32_t first, count; // Its contexts.
    struct hash hash;      // Of its data.
};

struct store {
    const char *path;
    struct store_file file;
    uint32_t context_count;
    int64_t placement_rows;
    VECTOR(const struct interface *) interfaces; // Shared among stores, and never freed.
    VECTOR(struct process) processes;
    VECTOR(struct stored_pack) packs; // In the order of their contexts.
    struct arena arena;
};

// Whether the path leads to a plain file that calls itself a store, intact or not.
bool is_store(const char *path);
// Whether losing the file might lose a store. Damage can leave no sign of what it was, so this is true of any plain
// file that is neither text nor a results file, or cannot be read.
bool may_be_store(const char *path);

// Close it even where this fails.
bool store_open(struct store *store, const char *path, struct error *error);
void store_close(struct store *store);

// `index` is from 1 to `context_count`.
const struct stored_pack *store_pack_of(const struct store *store, uint32_t index);
bool store_read_pack(struct store *store, const struct stored_pack *stored, struct pack *pack, struct error *error);
// The same, and checks every entry and context against the description.
bool store_read_checked_pack(struct store *store, const struct stored_pack *stored, struct pack *pack,
                             struct error *error);
// Replaces the content of `data` with the pack as it is stored. Where that fails its checksum, `data` still holds it.
bool store_read_pack_data(struct store *store, const struct stored_pack *stored, struct buffer *data,
                          struct error *error);

// Holds the pack that was read last, so that it is not decoded again. All zeroes holds none.
struct decoded_pack {
    const struct stored_pack *stored;
    struct pack pack;
};

bool store_decode(struct store *store, const struct stored_pack *stored, struct decoded_pack *decoded,
                  struct error *error);
// The context lasts until another pack is decoded there. NULL where its pack is damaged.
const struct context *store_read_context(struct store *store, uint32_t index, struct decoded_pack *decoded,
                                         struct error *error);

// Reads between these two share one lock, which makes many small ones much faster. Writers wait meanwhile.
void store_lock(struct store *store);
void store_unlock(struct store *store);

// What the table says of a context, which needs no pack.
struct context_row {
    const struct process *process;
    const char *name, *tier; // In the arena.
    uint32_t il_size, code_size;
    struct hash hash;
};

bool store_read_row(struct store *store, uint32_t index, struct context_row *row, struct arena *arena,
                    struct error *error);

// Where a recorded process put the code of one compile.
struct placement {
    uint32_t context; // 0 where it is no longer in the store.
    uint32_t size;
    uint64_t address;
    uint64_t time; // In microseconds of CLOCK_MONOTONIC.
};

typedef void placement_visitor(void *state, const struct process *process, struct placement placement);
// Visits those of every intact row, even where it fails for another. With no visitor, it only checks them.
bool store_read_placements(struct store *store, placement_visitor *visit, void *state, struct error *error);

// Checks all of the store. Reports each damage that it finds, and returns how many.
uint64_t store_verify(struct store *store, void (*report)(void *state, const char *damage), void *state);
