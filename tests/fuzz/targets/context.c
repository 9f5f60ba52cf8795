// Entries as they lie in memory. Those that are well formed make a context, which must also come back from a pack.
#include "collections/store/pack.h"
#include "jitiface/context/walk.h"
#include "tests/fuzz/fuzz.h"

static void round_trip(const struct context *context)
{
    struct pack_encoder *encoder = pack_encoder_new();
    struct buffer data = {0};
    struct pack pack = {0};
    struct error error;
    pack_add_context(encoder, context);
    pack_encoder_finish(encoder, &data);
    fuzz_require(pack_decode(&pack, context->process, data.bytes, data.size, &error) && pack.contexts.count == 1 &&
                     hash_equal(context_hash(pack.contexts.items), context_hash(context)),
                 "a context comes back from a pack");
    pack_free(&pack);
    buffer_free(&data);
}

FUZZ(data, size)
{
    VECTOR(const struct entry *) entries = {0};
    const struct process *process = fuzz_process();
    struct reader reader = reader_of(data, size);
    for (struct entry header; reader_left(&reader) >= sizeof header;) {
        memcpy(&header, reader.next, sizeof header);
        const void *bytes = reader_take(&reader, entry_size(&header));
        if (!bytes)
            break;
        struct entry *entry = memcpy(reallocate(NULL, entry_size(&header), 1), bytes, entry_size(&header));
        entry_rehash(entry);
        if (entry_is_well_formed(process->interface, entry))
            vector_push(&entries, entry);
        else
            free(entry);
    }
    struct context context = {process, entries.items, (uint32_t)entries.count, .own_count = (uint32_t)entries.count};
    struct error error;
    fuzz_use_context(context);
    if (context_check(&context, &error))
        round_trip(&context);
    vector_each (entry, &entries)
        free((void *)*entry);
    vector_free(&entries);
    return 0;
}
