// fuzz_seeds STORE FOLDER writes FOLDER/TARGET/N, for the fuzz targets whose seeds come from real contexts.
#include "collections/spool/format.h"
#include "collections/store/store.h"
#include "jitiface/context/walk.h"
#include "support/file.h"

#include <stdio.h>
#include <zstd.h>

enum {
    LARGEST_CONTEXT = 12 << 10,
};

static struct error error = {"usage: fuzz_seeds STORE FOLDER"};
static struct store store;
static struct pack pack;
static struct buffer seed;
static const char *folder;

static bool save(const char *target)
{
    static unsigned number;
    const char *parent = arena_printf(&store.arena, "%s/%s", folder, target);
    size_t size = seed.size;
    seed.size = 0;
    return make_folders(parent, 0700, &error) &&
           file_replace(arena_printf(&store.arena, "%s/%u", parent, number++), seed.bytes, size, &error);
}

static void append_entries(const struct context *context)
{
    for (uint32_t i = 0; i < context->count; i++)
        buffer_append(&seed, context->entries[i], entry_size(context->entries[i]));
}

static bool save_pack(const struct context *context)
{
    struct pack_encoder *encoder = pack_encoder_new();
    struct buffer data = {0};
    pack_add_context(encoder, context);
    pack_encoder_finish(encoder, &data);
    size_t size = ZSTD_getFrameContentSize(data.bytes, data.size);
    ZSTD_decompress(buffer_extend(&seed, size), size, data.bytes, data.size);
    buffer_free(&data);
    return save("pack");
}

static bool save_spool(const struct context *context)
{
    struct spooled_process process = {.magic = SPOOL_MAGIC, .target = context->process->target, .described = true};
    (void)snprintf(process.guid, sizeof process.guid, "%s", context->process->interface->abi.guid);
    static const char rest[] = "/libclrjit.so\0JitMinOpts=1\n";
    uint16_t size = sizeof process + sizeof rest - 1;
    struct spooled_context header = {
        .magic = SPOOL_MAGIC, .size = (uint32_t)context_size(context), .own_count = context->own_count};
    buffer_append(&seed, &size, sizeof size);
    buffer_append(&seed, &process, sizeof process);
    buffer_append(&seed, rest, sizeof rest - 1);
    buffer_append(&seed, &header, sizeof header);
    append_entries(context);
    return save("spool");
}

static bool save_context(const struct context *context)
{
    struct visit code = entry_find(context->process->interface, context->entries[0], PART_ANSWER, "ILCode");
    buffer_byte(&seed, 0);
    buffer_append(&seed, code.bytes, code.size);
    if (!save("il"))
        return false;
    if (context_size(context) > LARGEST_CONTEXT)
        return true;
    append_entries(context);
    return save("context") && save_pack(context) && save_spool(context);
}

int main(int count, char **arguments)
{
    bool sound = count == 3 && store_open(&store, arguments[1], &error) && store.packs.count &&
                 store_read_pack(&store, store.packs.items, &pack, &error);
    if (sound) {
        folder = arguments[2];
        buffer_text(&seed, store.interfaces.items[0]->text);
        sound = save("description");
    }
    vector_each (context, &pack.contexts)
        sound = sound && save_context(context);
    if (!sound)
        (void)fprintf(stderr, "%s\n", error.message);
    return !sound;
}
