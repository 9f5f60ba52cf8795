// Reads and writes the base cache. A file is a list of records, each of one context.
#include "replay/asmdiffs/known_base.h"

#include "collections/store/cache_file.h"
#include "diff/verdict.h"

struct hash base_cache_key(const struct side *base, const struct effective_settings *settings,
                           const struct stored_pack *pack, bool no_borrow)
{
    const struct process *process = pack->process;
    struct hash parts[] = {base->jit.content,
                           base->system,
                           settings->hash,
                           settings->switches,
                           process->interface->hash,
                           pack->hash,
                           {no_borrow, 0}, // It also turns off the answers that are made up.
                           {pack->first, (uint64_t)process->target.architecture << 32 | process->target.os}};
    return hash_bytes(parts, sizeof parts);
}

bool may_cache_base(const struct worker_state *worker)
{
    return !engine_config(worker->engine)->no_cache && !worker->settings[BASE].prints;
}

// A recording names only the JIT's own file, and nothing that it loads. A JIT that made no code when it was started may
// not have loaded all yet.
static bool recording_is_base(const struct side *base, const struct effective_settings *settings,
                              const struct context *context)
{
    return settings->as_recorded && !settings->has_metrics && hash_equal(base->jit.content, base->jit.file_content) &&
           base->targets != UINT32_MAX && context_digest_is_current(context) &&
           context->recorded.outcome < OUTCOME_SKIPPED &&
           !(context->flags & (CONTEXT_AMBIGUOUS | CONTEXT_LATE_SETTINGS | CONTEXT_UNDESCRIBED));
}

static void load(struct known_bases *known, struct hash key)
{
    memset(known->results, 0, sizeof known->results);
    struct iovec records;
    if (!cache_file_read(key, CACHE_BASE, &known->file, &records, 1))
        return;
    for (struct reader reader = reader_of(records.iov_base, records.iov_len); reader_left(&reader) && !reader.failed;) {
        struct cached_result *result = &known->results[reader_varint(&reader) % MAX_PACK_CONTEXTS];
        result->made_up = (uint32_t)reader_varint(&reader);
        reader_copy(&reader, &result->summary, sizeof result->summary);
        result->metrics = reader_sized(&reader, &result->metrics_size);
        result->present = !reader.failed;
    }
}

struct cached_result known_base(struct known_bases *known, const struct worker_state *worker)
{
    const struct side *base = &engine_sides(worker->engine)->items[BASE];
    const struct compile_input *input = &worker->input;
    if (!may_cache_base(worker))
        return (struct cached_result){0};
    if (recording_is_base(base, &worker->settings[BASE], input->context))
        return (struct cached_result){.present = true, .summary = input->context->recorded};
    const struct stored_pack *pack =
        store_pack_of(selection_store(engine_selection(worker->engine), input->id.collection), input->id.index);
    if (known->pack != pack)
        load(known, base_cache_key(base, &worker->settings[BASE], pack, input->own_answers_only));
    known->pack = pack;
    return known->results[input->id.index - pack->first];
}

static void append_record(struct buffer *records, uint32_t position, const struct row *row)
{
    const struct side_result *base = &row->facts.sides[BASE];
    const struct attachment *metrics = row_attachment(row, ATTACHMENT_METRICS(BASE));
    buffer_varint(records, position);
    buffer_varint(records, base->made_up);
    buffer_append(records, &base->summary, sizeof base->summary);
    buffer_sized(records, metrics ? metrics->bytes : NULL, metrics ? metrics->size : 0);
}

static void add_to_file(const struct engine *engine, const struct stored_pack *pack, struct buffer *records)
{
    const struct engine_config *config = engine_config(engine);
    const struct side *base = &engine_sides(engine)->items[BASE];
    struct effective_settings settings =
        side_settings(base, side_sources(config, base->settings, pack->process), pack->process);
    struct hash key = base_cache_key(base, &settings, pack, config->no_borrow);
    LOCAL_BUFFER(file);
    struct iovec earlier;
    if (cache_file_read(key, CACHE_BASE, &file, &earlier, 1))
        buffer_append(records, earlier.iov_base, earlier.iov_len);
    cache_file_write(key, CACHE_BASE, &(struct iovec){records->bytes, records->size}, 1);
    buffer_free(records);
}

void known_bases_add(struct known_bases *known, struct engine *engine, struct task task, const struct row *row)
{
    const struct selected_pack *selected = &engine_selection(engine)->packs.items[task.group];
    while (known->packs.count <= task.group)
        vector_push(&known->packs, (struct new_records){0});
    struct new_records *added = &known->packs.items[task.group];
    if (row->facts.sides[BASE].reusable)
        append_record(&added->records, selected->positions.items[task.item], row);
    if (++added->rows < selected->positions.count || !added->records.size)
        return;
    add_to_file(engine, selected->pack, &added->records);
    known->has_written = true;
}

void known_bases_free(struct known_bases *known)
{
    if (known->has_written)
        cache_files_trim();
    vector_each (added, &known->packs)
        buffer_free(&added->records);
    vector_free(&known->packs);
}
