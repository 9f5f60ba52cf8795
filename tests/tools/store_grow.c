// store_grow STORE OUTPUT COUNT writes a store of at least COUNT distinct contexts, by repeating a real one. Each
// round is another set of processes, with one more setting that no JIT reads.
#include "collections/store/writer.h"
#include "support/text.h"

#include <stdio.h>

static struct error error = {"usage: store_grow STORE OUTPUT COUNT"};
static struct store store;
static struct store_writer *writer;
static struct pack pack;
static uint32_t *indices;

static void begin_round(uint32_t round)
{
    vector_each (process, &store.processes) {
        process->identity = hash_more(process->identity, &round, sizeof round);
        process->settings.count -= round > 0;
        arena_push(&store.arena, &process->settings,
                   (struct setting){.name = "Round", .value = arena_printf(&store.arena, "%x", round)});
    }
}

static bool repeat_pack(const struct stored_pack *stored)
{
    static struct context_row rows[MAX_PACK_CONTEXTS];
    struct arena arena = {0};
    static struct buffer data;
    bool read = store_read_pack(&store, stored, &pack, &error) && store_read_pack_data(&store, stored, &data, &error);
    for (uint32_t i = 0; read && i < stored->count; i++) {
        read = store_read_row(&store, stored->first + i, &rows[i], &arena, &error);
        rows[i].hash = context_hash(&pack.contexts.items[i]);
    }
    read = read && (store_writer_copy_pack(writer, stored, &data, rows, indices + stored->first) ||
                    fail(&error, "a pack repeats a context"));
    arena_free(&arena);
    return read;
}

static void place(void *sound, const struct process *process, struct placement placement)
{
    placement.context = indices[placement.context];
    *(bool *)sound &= store_writer_place(writer, process, placement, &error);
}

int main(int count, char **arguments)
{
    uint64_t wanted = 0;
    bool sound = count == 4 && parse_unsigned(arguments[3], 10, &wanted) && store_open(&store, arguments[1], &error) &&
                 store.context_count && (writer = store_writer_replace(arguments[2], NULL, &error));
    indices = allocate_zeroed(store.context_count + (size_t)2, sizeof *indices);
    store_lock(&store);
    for (uint32_t round = 0; sound && store_writer_count(writer) < wanted; round++) {
        begin_round(round);
        vector_each (stored, &store.packs)
            sound = sound && repeat_pack(stored);
        sound = sound && store_read_placements(&store, place, &sound, &error) && sound;
        store_writer_flush(writer);
    }
    if (sound && store_writer_commit(writer, &error))
        return 0;
    (void)fprintf(stderr, "%s\n", error.message);
    return 1;
}
