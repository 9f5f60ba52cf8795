// Builds an outline from the topics.
#include "diff/results/outline.h"

#include "diff/results/verdict.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    CAUSES_IN_REPORT = 20,
    ROWS_IN_JSON = 100,
};

// In the order shown.
static const struct topic *const topics[] = {&totals_topic, &failures_topic, &determinism_topic, &profile_topic,
                                             &tpdiff_topic, &changes_topic,  &misses_topic,      &debug_ranges_topic};

// Where only one side made code, `bytes` is left out, as it is from the totals.
static const char common_views[] =
    "CREATE VIEW contexts AS SELECT rowid AS row_id, collection << 32 | context AS id, *,"
    " iif(reasons = 'outcome', NULL, diff_ActualCodeBytes - base_ActualCodeBytes) AS bytes,"
    " CASE WHEN reasons != '' THEN 'diff' WHEN result = 'Miss' THEN 'missed'"
    "  WHEN result = 'Error' OR failure IS NOT NULL THEN 'failed' WHEN result = 'Skipped' THEN 'skipped'"
    "  WHEN findings THEN 'debug ranges' WHEN no_code IS NOT NULL THEN 'no code' ELSE 'clean' END AS status,"
    " coalesce(miss_query || iif(miss_kind = '" MISS_UNRECORDED "', '', ' (' || miss_kind || ')'), failure, no_code)"
    "  AS cause FROM rows;"

    "CREATE VIEW causes AS SELECT status, cause, count(*) AS contexts, min(id) AS id, name FROM contexts"
    " WHERE cause IS NOT NULL GROUP BY status, cause ORDER BY contexts DESC, id;"

    "CREATE VIEW attached AS SELECT collection, context, kind, CAST(data AS TEXT) AS text FROM attachments";

void outline_create_views(struct database *database)
{
    database_run(database, common_views);
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (topics[i]->views)
            database_run(database, topics[i]->views);
}

struct outline outline_of(struct results *results, enum audience audience)
{
    struct outline outline = {results,
                              &results->arena,
                              audience,
                              results_totals(results),
                              results_verdict(results),
                              .cure = results_cure(results)};
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        topics[i]->add(&outline);
    return outline;
}

void outline_remark(struct outline *outline, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    arena_push(outline->arena, &outline->remarks, arena_string(outline->arena, text));
}

void outline_count(struct outline *outline, const char *what, uint64_t count, const char *rest)
{
    if (count)
        outline_remark(outline, "%s: %s%s.", what, format_count(outline->arena, count), rest);
}

static bool shows(const struct outline *outline, char type)
{
    return outline->audience != FOR_TERMINAL || islower((unsigned char)type);
}

void outline_row(struct outline *outline, struct section *section, const char *const *cells)
{
    for (size_t i = 0; section->types[i]; i++)
        if (shows(outline, section->types[i]))
            arena_push(outline->arena, &section->cells, cells[i]);
}

void outline_table(struct outline *outline, struct section section)
{
    char *types = arena_new(outline->arena, char, strlen(section.types) + 1);
    size_t width = 0;
    for (const char *type = section.types; *type; type++)
        if (shows(outline, *type))
            types[width++] = (char)tolower((unsigned char)*type);
    section.types = types;
    if (section.cells.count > width)
        arena_push(outline->arena, &outline->sections, section);
}

const char *outline_context(const struct outline *outline, uint64_t id)
{
    size_t count = outline->results->collections.count, collection = MIN(id >> 32, count - 1);
    if (outline->audience == FOR_TERMINAL)
        return arena_printf(outline->arena, "%s#%u", count > 1 ? outline_collection(outline, collection) : "",
                            (uint32_t)id);
    return count > 1 ? arena_printf(outline->arena, "%zu/%u", collection + 1, (uint32_t)id)
                     : arena_printf(outline->arena, "%u", (uint32_t)id);
}

const char *outline_collection(const struct outline *outline, size_t collection)
{
    const char *name = results_collection_name(outline->results, collection);
    bool is_numbered = outline->audience != FOR_TERMINAL && outline->results->collections.count > 1;
    return is_numbered ? arena_printf(outline->arena, "%zu: %s", collection + 1, name) : name;
}

static const char *format_cell(struct outline *outline, int type, sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) != SQLITE_INTEGER)
        return arena_string(outline->arena, column_text(row, column));
    int64_t number = sqlite3_column_int64(row, column);
    if (type == 'x' || type == 'e')
        return outline_context(outline, (uint64_t)number);
    return type == 's' ? format_change(outline->arena, number) : format_count(outline->arena, (uint64_t)number);
}

void outline_list(struct outline *outline, struct section section, unsigned terminal_rows, unsigned report_rows,
                  const char *sql)
{
    unsigned limits[] = {[FOR_TERMINAL] = terminal_rows, [FOR_REPORT] = report_rows, [FOR_JSON] = 0};
    if (!limits[outline->audience])
        return;
    struct database *database = &outline->results->database;
    sqlite3_stmt *row =
        database_prepare(database, arena_printf(outline->arena, "%s LIMIT %u", sql, limits[outline->audience]));
    for (int i = 0; row && section.types[i]; i++)
        if (shows(outline, section.types[i]))
            arena_push(outline->arena, &section.cells, arena_string(outline->arena, sqlite3_column_name(row, i)));
    while (database_step(database, row))
        for (int i = 0; section.types[i]; i++)
            if (shows(outline, section.types[i]))
                arena_push(outline->arena, &section.cells, format_cell(outline, tolower(section.types[i]), row, i));
    sqlite3_finalize(row);
    outline_table(outline, section);
}

void outline_json_list(struct outline *outline, const char *name, const char *sql)
{
    arena_push(outline->arena, &outline->json_lists,
               (struct json_list){name, arena_printf(outline->arena, "%s LIMIT %d", sql, ROWS_IN_JSON)});
}

bool outline_examples(struct outline *outline, struct section section, const char *sql)
{
    struct arena *arena = outline->arena;
    struct database *database = &outline->results->database;
    sqlite3_stmt *row = outline->audience == FOR_JSON ? NULL : database_prepare(database, sql);
    while (row && database_step(database, row)) {
        uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
        const char *place = outline->audience == FOR_TERMINAL ? outline_context(outline, id) : "";
        arena_push(arena, &section.examples,
                   (struct example){
                       arena_printf(arena, "%s %s", column_text(row, 1), place),
                       arena_string(arena, column_text(row, 2)), arena_string(arena, column_text(row, 3)),
                       results_command(outline->results, NULL, arena_printf(arena, " -c %u", (uint32_t)id), id >> 32)});
    }
    sqlite3_finalize(row);
    if (section.examples.count)
        arena_push(arena, &outline->sections, section);
    return section.examples.count;
}

void outline_causes(struct outline *outline, struct section section, unsigned terminal_rows, const char *status)
{
    section.types = "nceC";
    outline_list(outline, section, terminal_rows, CAUSES_IN_REPORT,
                 arena_printf(outline->arena,
                              "SELECT contexts AS Contexts, cause AS Cause, id AS First, name AS Method FROM causes"
                              " WHERE status = '%s'",
                              status));
}
