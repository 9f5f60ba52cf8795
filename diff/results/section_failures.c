// Failures, in groups by their signature, with the explanation of the smallest context of each.
#include "diff/results/sections.h"

enum {
    SHOWN_GROUPS = 20,
    EXPLAINED_GROUPS = 8,
    SHOWN_CONTEXTS = 5,
};

static const char tables[] = "CREATE TABLE explanations(collection, context, text, options)";

static const char views[] =
    "CREATE INDEX explanations_by_row ON explanations(collection, context);"
    "CREATE VIEW problems AS SELECT * FROM contexts WHERE failure IS NOT NULL ORDER BY result = 'Miss', id";

void row_add_explanation(struct row *row, const char *text, const char *options, struct arena *arena)
{
    row_add_record(row, "explanations", FIELDS(ROW_KEY(row), TEXT("text", text), TEXT("options", options)), arena);
}

static const char members[] = "SELECT id, name, status = 'failed', base_result = 'Error', text, options"
                              " FROM contexts LEFT JOIN explanations USING (collection, context)"
                              " WHERE status = ? AND cause = ? ORDER BY size, id LIMIT ?";

enum member_column {
    ID,
    NAME,
    FAILED,
    BASE_FAILED,
    EXPLANATION,
    OPTIONS,
};

static void explain(struct sections *sections, struct section *section, sqlite3_stmt *member, bool in_full)
{
    struct results *results = sections->results;
    uint64_t id = (uint64_t)sqlite3_column_int64(member, ID);
    struct lines lines = lines_of(arena_string(sections->arena, in_full ? column_text(member, EXPLANATION) : ""));
    for (const char *line; (line = lines_next(&lines));)
        ADD_LINE(sections, section, "      %s", line);
    const char *selection = column_text(member, OPTIONS);
    selection = *selection ? selection : arena_printf(sections->arena, " -c %u", (uint32_t)id);
    ADD_LINE(sections, section, "      Repeat: %s", results_command(results, NULL, selection, id >> 32));
    bool names_side = results->run.side_count == SIDES && sqlite3_column_int(member, BASE_FAILED);
    if (sqlite3_column_int(member, FAILED) && lines.number)
        ADD_LINE(sections, section, "      Debug: %s",
                 results_command(results, names_side ? "debug -side base" : "debug", selection, id >> 32));
}

static void add_group(struct sections *sections, struct section *section, const char *status, sqlite3_stmt *group,
                      bool in_full)
{
    struct database *database = &sections->results->database;
    long long count = sqlite3_column_int64(group, 1);
    ADD_LINE(sections, section, "  %s: %lld context%s", column_text(group, 0), count, count == 1 ? "" : "s");
    sqlite3_stmt *member = database_prepare(database, members);
    database_bind(database, member, "tti", status, column_text(group, 0), (int64_t)SHOWN_CONTEXTS);
    for (bool first = true; query_next(database, member); first = false) {
        ADD_LINE(sections, section, "    %s  %s",
                 sections_name_context(sections, (uint64_t)sqlite3_column_int64(member, ID)),
                 column_text(member, NAME));
        if (first)
            explain(sections, section, member, in_full);
    }
    if (count > SHOWN_CONTEXTS)
        ADD_LINE(sections, section, "    and %lld more", count - SHOWN_CONTEXTS);
}

void sections_add_groups(struct sections *sections, const char *title, const char *status)
{
    struct section section = {title, .open = true};
    if (sections->audience != FOR_TERMINAL) {
        sections_add_causes(sections, section, 0, status);
        return;
    }
    struct database *database = &sections->results->database;
    sqlite3_stmt *group = database_prepare(database, "SELECT cause, contexts FROM causes WHERE status = ?");
    database_bind(database, group, "t", status);
    unsigned count = 0;
    for (; query_next(database, group); count++) {
        if (count && count <= SHOWN_GROUPS)
            arena_push(sections->arena, &section.lines, "");
        if (count < SHOWN_GROUPS)
            add_group(sections, &section, status, group, count < EXPLAINED_GROUPS);
    }
    if (count > SHOWN_GROUPS)
        ADD_LINE(sections, &section, "  and %u more groups, which -details lists", count - SHOWN_GROUPS);
    sections_add(sections, section);
}

static void add_sections(struct sections *sections)
{
    if (sections->totals.failed || sections->totals.mismatched)
        sections_add_groups(sections, "Failures", "failed");
}

const struct section_source failures_sections = {tables, views, add_sections};
