// Builds the sections of all subjects, and has the views of contexts that they share.
#include "diff/results/sections.h"

#include "diff/verdict.h"

#include <ctype.h>

enum {
    CAUSES_IN_REPORT = 20,
};

_Static_assert(DIFF_CODE == 1 && DIFF_OUTCOME == 256, "results files store these bits, and the views test them");

// Where only one side made code, `bytes` is left out, as it is from the totals.
static const char context_views[] =
    "CREATE VIEW contexts AS SELECT rowid AS row_id, collection << 32 | context AS id, *,"
    " reason_bits & 1 AS changes_code,"
    " iif(reason_bits & 256, NULL, diff_ActualCodeBytes - base_ActualCodeBytes) AS bytes,"
    " CASE WHEN reason_bits THEN 'diff' WHEN result = 'Miss' THEN 'missed'"
    "  WHEN result = 'Error' OR failure IS NOT NULL THEN 'failed' WHEN result = 'Skipped' THEN 'skipped'"
    "  WHEN findings THEN 'debug ranges' WHEN no_code IS NOT NULL THEN 'no code' ELSE 'clean' END AS status,"
    " coalesce(miss_query || iif(miss_kind = 'unrecorded', '', ' (' || miss_kind || ')'), failure, no_code)"
    "  AS cause FROM rows;"

    "CREATE VIEW causes AS SELECT status, cause, count(*) AS contexts, min(id) AS id, name FROM contexts"
    " WHERE cause IS NOT NULL GROUP BY status, cause ORDER BY contexts DESC, id";

// clang-format off
const struct section_source *const section_sources[] = {
    &(const struct section_source){.views = context_views}, &totals_sections, &failures_sections, &determinism_sections,
    &profile_sections, &tpdiff_sections, &metrics_sections, &changes_sections, &misses_sections, &debug_ranges_sections, NULL};
// clang-format on

struct sections sections_build(struct results *results, enum audience audience)
{
    struct sections sections = {.results = results,
                                .arena = &results->arena,
                                .audience = audience,
                                .totals = results_totals(results),
                                .verdict = results_verdict(results),
                                .cure = results_cure(results)};
    for (const struct section_source *const *source = section_sources; *source; source++)
        if ((*source)->add_sections)
            (*source)->add_sections(&sections);
    return sections;
}

static bool shows(const struct sections *sections, char type)
{
    return sections->audience != FOR_TERMINAL || islower((unsigned char)type);
}

void sections_add_row(struct sections *sections, struct section *section, const char *const *cells)
{
    for (const char *type = section->types; *type; type++) {
        const char *cell = *cells ? *cells++ : "";
        if (shows(sections, *type))
            arena_push(sections->arena, &section->cells, cell);
    }
}

void sections_add(struct sections *sections, struct section section)
{
    size_t width = 0;
    if (section.types) {
        char *shown = arena_new(sections->arena, char, strlen(section.types) + 1);
        for (const char *type = section.types; *type; type++)
            if (shows(sections, *type))
                shown[width++] = (char)tolower((unsigned char)*type);
        section.types = shown;
    }
    if (section.cells.count > width || section.examples.count || section.lines.count)
        arena_push(sections->arena, &sections->list, section);
}

const char *sections_name_context(const struct sections *sections, uint64_t id)
{
    size_t count = sections->results->collections.count, collection = MIN(id >> 32, count - 1);
    if (sections->audience == FOR_TERMINAL)
        return arena_printf(sections->arena, "%s#%u", count > 1 ? sections_name_collection(sections, collection) : "",
                            (uint32_t)id);
    return count > 1 ? arena_printf(sections->arena, "%zu/%u", collection + 1, (uint32_t)id)
                     : arena_printf(sections->arena, "%u", (uint32_t)id);
}

const char *sections_name_collection(const struct sections *sections, size_t collection)
{
    const char *path = sections->results->collections.items[collection].path;
    size_t namesakes = 0;
    vector_each (other, &sections->results->collections)
        namesakes += strcmp(file_name(other->path), file_name(path)) == 0;
    const char *name = namesakes > 1 ? path : file_name(path);
    bool is_numbered = sections->audience != FOR_TERMINAL && sections->results->collections.count > 1;
    return is_numbered ? arena_printf(sections->arena, "%zu: %s", collection + 1, name) : name;
}

static const char *format_cell(struct sections *sections, int type, sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) != SQLITE_INTEGER)
        return arena_string(sections->arena, column_text(row, column));
    int64_t number = sqlite3_column_int64(row, column);
    if (type == 'x' || type == 'e')
        return sections_name_context(sections, (uint64_t)number);
    return type == 's' ? format_change(sections->arena, number) : format_count(sections->arena, (uint64_t)number);
}

void sections_add_list(struct sections *sections, struct section section, unsigned terminal_rows, unsigned report_rows,
                       const char *sql)
{
    unsigned limit = sections->audience == FOR_TERMINAL ? terminal_rows : report_rows;
    if (!limit)
        return;
    struct database *database = &sections->results->database;
    sqlite3_stmt *row = database_prepare(database, arena_printf(sections->arena, "%s LIMIT %u", sql, limit));
    for (int i = 0; row && section.types[i]; i++)
        if (shows(sections, section.types[i]))
            arena_push(sections->arena, &section.cells, arena_string(sections->arena, sqlite3_column_name(row, i)));
    while (query_next(database, row))
        for (int i = 0; section.types[i]; i++)
            if (shows(sections, section.types[i]))
                arena_push(sections->arena, &section.cells, format_cell(sections, tolower(section.types[i]), row, i));
    sections_add(sections, section);
}

void sections_add_context_detail(struct sections *sections, const char *heading, const char *sql)
{
    arena_push(sections->arena, &sections->context_details, (struct context_detail){heading, sql});
}

bool sections_add_examples(struct sections *sections, struct section section, const char *sql)
{
    struct arena *arena = sections->arena;
    struct database *database = &sections->results->database;
    for (sqlite3_stmt *row = database_prepare(database, sql); query_next(database, row);) {
        uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
        const char *place = sections->audience == FOR_TERMINAL ? sections_name_context(sections, id) : "";
        struct example example = {
            .label = arena_printf(arena, "%s %s", column_text(row, 1), place),
            .method = arena_string(arena, column_text(row, 2)),
            .text = arena_string(arena, column_text(row, 3)),
            .command = results_command(sections->results, NULL, arena_printf(arena, " -c %u", (uint32_t)id), id >> 32)};
        arena_push(arena, &section.examples, example);
    }
    sections_add(sections, section);
    return section.examples.count;
}

void sections_add_causes(struct sections *sections, struct section section, unsigned terminal_rows, const char *status)
{
    section.types = "nceC";
    sections_add_list(
        sections, section, terminal_rows, CAUSES_IN_REPORT,
        arena_printf(sections->arena,
                     "SELECT contexts AS Contexts, cause AS Cause, id AS First, name AS Method FROM causes"
                     " WHERE status = '%s'",
                     status));
}
