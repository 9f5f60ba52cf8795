// `replay stats`: totals of the selected contexts, by target, tier, process and query.
#include "collections/tools/browse.h"
#include "collections/tools/dump.h"
#include "replay/cli/verb.h"
#include "support/escape.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    COLUMNS = 3,
    MAX_PROCESS_ROWS = 20,
};

struct total {
    const char *name;
    uint64_t values[COLUMNS];
};

struct table {
    const char *headings[1 + COLUMNS];
    VECTOR(struct total) rows;
    struct map numbers; // By the hash of a name.
};

struct stats {
    struct table targets, tiers, processes, queries;
    uint64_t entries, entry_bytes;
    struct buffer name;
    struct arena arena;
};

// Takes the name that has been put together, and empties it.
static void add(struct stats *stats, struct table *table, const uint64_t values[COLUMNS])
{
    uint64_t key = hash_bytes(stats->name.bytes, stats->name.size).low, number = map_get(&table->numbers, key);
    if (!number) {
        arena_push(&stats->arena, &table->rows,
                   (struct total){.name = arena_string(&stats->arena, buffer_string(&stats->name))});
        map_put(&table->numbers, key, number = table->rows.count);
    }
    for (size_t i = 0; i < COLUMNS; i++)
        table->rows.items[number - 1].values[i] += values[i];
    stats->name.size = 0;
}

static void add_process(struct stats *stats, const struct process *process, const uint64_t values[COLUMNS])
{
    append_target(&stats->name, process->target);
    buffer_text(&stats->name, ", ");
    escape_line(&stats->name, process->interface->abi.name);
    buffer_printf(&stats->name, ", %s", process->interface->abi.guid);
    add(stats, &stats->targets, values);
    buffer_printf(&stats->name, "%.8s, pid %u, ", hash_text(process->identity).digits, process->pid);
    escape_line(&stats->name, process->jit_name);
    add(stats, &stats->processes, values);
}

// A total for each query: the contexts that ask it, its entries, and their bytes.
static void count_queries(const struct context *context, struct total *totals, uint32_t *last_askers, uint32_t asker)
{
    for (uint32_t i = 0; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        uint64_t *values = totals[entry->query].values;
        values[0] += last_askers[entry->query] != asker;
        values[1]++;
        values[2] += entry_size(entry);
        last_askers[entry->query] = asker;
    }
}

static bool add_batch(struct stats *stats, struct selection *selection, const struct selected_pack *selected,
                      struct error *error)
{
    const struct interface *interface = selected->pack->process->interface;
    if (!selection_read(selection, selected_id(selected, 0), error))
        return false;
    struct total *queries = allocate_zeroed(interface->queries.count, sizeof *queries);
    uint32_t *last_askers = allocate_zeroed(interface->queries.count, sizeof *last_askers);
    uint64_t all[COLUMNS] = {0};
    for (uint32_t item = 0; item < selected->positions.count; item++) {
        const struct context *context = selection_read(selection, selected_id(selected, item), error);
        const uint64_t values[COLUMNS] = {1, context_il_size(context), context->recorded.metrics[METRIC_CODE_BYTES]};
        buffer_text(&stats->name, tier_name(context->tier));
        add(stats, &stats->tiers, values);
        for (size_t i = 0; i < COLUMNS; i++)
            all[i] += values[i];
        count_queries(context, queries, last_askers, item + 1);
    }
    add_process(stats, selected->pack->process, all);
    for (size_t i = 0; i < interface->queries.count; i++) {
        if (!queries[i].values[0])
            continue;
        buffer_text(&stats->name, interface->queries.items[i].name);
        add(stats, &stats->queries, queries[i].values);
        stats->entries += queries[i].values[1];
        stats->entry_bytes += queries[i].values[2];
    }
    free(queries);
    free(last_askers);
    return true;
}

static int by_most_contexts(const void *a, const void *b)
{
    const struct total *first = a, *second = b;
    int order = COMPARE(second->values[0], first->values[0]);
    return order ? order : strcmp(first->name, second->name);
}

// Rows past the limit become one.
static void append_table(struct buffer *out, struct table *table, size_t limit, struct arena *arena)
{
    struct total *rows = table->rows.items;
    if (!rows)
        return;
    qsort(rows, table->rows.count, sizeof *rows, by_most_contexts);
    if (table->rows.count > limit) {
        rows[limit - 1].name = arena_printf(arena, "%zu others", table->rows.count - limit + 1);
        for (; table->rows.count > limit; table->rows.count--)
            for (size_t i = 0; i < COLUMNS; i++)
                rows[limit - 1].values[i] += rows[table->rows.count - 1].values[i];
    }
    const char *const *headings = table->headings;
    buffer_printf(out, "\n%10s %13s %13s  %s\n", headings[0], headings[1], headings[2], headings[3]);
    vector_each (row, &table->rows)
        buffer_printf(out, "%10" PRIu64 " %13" PRIu64 " %13" PRIu64 "  %s\n", row->values[0], row->values[1],
                      row->values[2], row->name);
}

static void append_file(struct buffer *out, struct store *store)
{
    struct stat status = {0};
    (void)stat(store->path, &status);
    escape_line(out, store->path);
    buffer_printf(out, ": %u contexts, %zu processes, %zu packs; %jd bytes, %jd a context\n", store->context_count,
                  store->processes.count, store->packs.count, (intmax_t)status.st_size,
                  (intmax_t)status.st_size / MAX(store->context_count, 1));
}

static bool count(struct selection *selection, struct buffer *out, struct error *error)
{
    struct stats stats = {.targets.headings = {"Contexts", "IL bytes", "Code bytes", "Target and interface"},
                          .tiers.headings = {"Contexts", "IL bytes", "Code bytes", "Tier"},
                          .processes.headings = {"Contexts", "IL bytes", "Code bytes", "Process"},
                          .queries.headings = {"Contexts", "Answers", "Bytes", "Query"}};
    bool counted = true;
    vector_each (selected, &selection->packs)
        counted = counted && add_batch(&stats, selection, selected, error);
    if (counted) {
        vector_each (collection, &selection->collections)
            append_file(out, &collection->store);
        append_spare_answer_notes(out, selection);
        buffer_printf(out, "Counted: %" PRIu64 " contexts, with %" PRIu64 " answers of %" PRIu64 " bytes unpacked\n",
                      selection->context_count, stats.entries, stats.entry_bytes);
    }
    struct table *tables[] = {&stats.targets, &stats.tiers, &stats.processes, &stats.queries};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (counted)
            append_table(out, tables[i], tables[i] == &stats.processes ? MAX_PROCESS_ROWS : SIZE_MAX, &stats.arena);
        map_free(&tables[i]->numbers);
    }
    buffer_free(&stats.name);
    arena_free(&stats.arena);
    return counted;
}

static int run(const struct options *options, struct error *error)
{
    return browse_contexts(&options->run.selector, count, error) ? EXIT_CLEAN : EXIT_FATAL;
}

VERB(.name = "stats", .order = 22, .usage = "[OPTIONS] COLLECTION...",
     .summary = "Counts contexts and their sizes by target, tier, process and query.",
     .shared_options = TAKES_SELECTION, .run = run);
