// A file has one part: records, each of one context.
#include "replay/engine/base_cache.h"

struct hash cache_key(const struct side *base, const struct effective_settings *settings,
                      const struct stored_pack *pack)
{
    const struct process *process = pack->process;
    struct hash parts[] = {base->jit.content,
                           base->system,
                           settings->hash,
                           settings->switches,
                           process->interface->hash,
                           pack->hash,
                           {options.no_borrow, 0}, // It also turns off the answers that are made up.
                           {pack->first, (uint64_t)process->target.architecture << 32 | process->target.os}};
    return hash_bytes(parts, sizeof parts);
}

void cache_load(struct cached_pack *pack, struct hash key)
{
    memset(pack->results, 0, sizeof pack->results);
    struct iovec records;
    if (!cache_file_read(key, CACHE_BASE, &pack->file, &records, 1))
        return;
    for (struct reader reader = reader_of(records.iov_base, records.iov_len); reader_left(&reader) && !reader.failed;) {
        struct cached_result *result = &pack->results[reader_varint(&reader) % MAX_PACK_CONTEXTS];
        result->made_up = (uint32_t)reader_varint(&reader);
        reader_copy(&reader, &result->summary, sizeof result->summary);
        result->metrics = reader_sized(&reader, &result->metrics_size);
        result->present = !reader.failed;
    }
}

void cache_note(struct buffer *notes, uint32_t position, const struct row *row)
{
    const struct side_result *base = &row->facts.sides[BASE];
    const struct attachment *metrics = row_attachment(row, ATTACHMENT_METRICS(BASE));
    buffer_varint(notes, position);
    buffer_varint(notes, base->made_up);
    buffer_append(notes, &base->summary, sizeof base->summary);
    buffer_sized(notes, metrics ? metrics->bytes : NULL, metrics ? metrics->size : 0);
}

void cache_add(struct hash key, struct buffer *notes)
{
    struct buffer file = {0};
    struct iovec earlier;
    if (cache_file_read(key, CACHE_BASE, &file, &earlier, 1))
        buffer_append(notes, earlier.iov_base, earlier.iov_len);
    cache_file_write(key, CACHE_BASE, &(struct iovec){notes->bytes, notes->size}, 1);
    buffer_free(&file);
    buffer_free(notes);
}
