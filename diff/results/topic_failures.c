// Failures, in groups by their signature.
#include "diff/results/outline.h"

enum {
    SHOWN_GROUPS = 20,
    EXPLAINED_GROUPS = 8,
    SHOWN_CONTEXTS = 5,
};

#define ADD_LINE(outline, section, ...) \
    arena_push((outline)->arena, &(section)->lines, arena_printf((outline)->arena, __VA_ARGS__))

#define ATTACHED "(SELECT text FROM attached a WHERE (a.collection, a.context, kind) = (c.collection, c.context, ?))"

static const char members[] = "SELECT id, name, base_result = 'Error', " ATTACHED ", " ATTACHED " FROM contexts c"
                              " WHERE status = ? AND cause = ? ORDER BY size, id LIMIT ?";

enum member_column {
    ID,
    NAME,
    BASE_FAILED,
    EXPLANATION,
    OPTIONS,
};

static void explain(struct outline *outline, struct section *section, const struct grouping *grouping,
                    sqlite3_stmt *member, bool in_full)
{
    struct results *results = outline->results;
    uint64_t id = (uint64_t)sqlite3_column_int64(member, ID);
    struct lines lines = lines_of(arena_string(outline->arena, in_full ? column_text(member, EXPLANATION) : ""));
    for (const char *line; (line = lines_next(&lines));)
        ADD_LINE(outline, section, "      %s", line);
    const char *selection = column_text(member, OPTIONS);
    selection = *selection ? selection : arena_printf(outline->arena, " -c %u", (uint32_t)id);
    ADD_LINE(outline, section, "      Repeat: %s", results_command(results, NULL, selection, id >> 32));
    bool names_side = results->run.side_count == SIDES && sqlite3_column_int(member, BASE_FAILED);
    if (grouping->can_be_debugged && lines.number)
        ADD_LINE(outline, section, "      Debug: %s",
                 results_command(results, names_side ? "debug -side base" : "debug", selection, id >> 32));
}

static void add_group(struct outline *outline, struct section *section, const struct grouping *grouping,
                      sqlite3_stmt *group, bool in_full)
{
    struct database *database = &outline->results->database;
    long long count = sqlite3_column_int64(group, 1);
    ADD_LINE(outline, section, "  %s: %lld context%s", column_text(group, 0), count, count == 1 ? "" : "s");
    sqlite3_stmt *member = database_prepare(database, members);
    database_bind(database, member, "tttti", grouping->explanation, grouping->options, grouping->status,
                  column_text(group, 0), (int64_t)SHOWN_CONTEXTS);
    for (bool first = true; database_step(database, member); first = false) {
        ADD_LINE(outline, section, "    %s  %s", outline_context(outline, (uint64_t)sqlite3_column_int64(member, ID)),
                 column_text(member, NAME));
        if (first)
            explain(outline, section, grouping, member, in_full);
    }
    sqlite3_finalize(member);
    if (count > SHOWN_CONTEXTS)
        ADD_LINE(outline, section, "    and %lld more", count - SHOWN_CONTEXTS);
}

void outline_groups(struct outline *outline, const struct grouping *grouping)
{
    struct section section = {grouping->title, .open = true};
    if (outline->audience != FOR_TERMINAL) {
        outline_causes(outline, section, 0, grouping->status);
        return;
    }
    struct database *database = &outline->results->database;
    sqlite3_stmt *group = database_prepare(database, "SELECT cause, contexts FROM causes WHERE status = ?");
    database_bind(database, group, "t", grouping->status);
    unsigned count = 0;
    for (; database_step(database, group); count++) {
        if (count && count <= SHOWN_GROUPS)
            arena_push(outline->arena, &section.lines, "");
        if (count < SHOWN_GROUPS)
            add_group(outline, &section, grouping, group, count < EXPLAINED_GROUPS);
    }
    sqlite3_finalize(group);
    if (count > SHOWN_GROUPS)
        ADD_LINE(outline, &section, "  and %u more groups, which -details lists", count - SHOWN_GROUPS);
    if (count)
        arena_push(outline->arena, &outline->sections, section);
}

static void add(struct outline *outline)
{
    if (outline->totals.failed || outline->totals.mismatched)
        outline_groups(outline,
                       &(struct grouping){"Failures", "failed", ATTACHMENT_TRIAGE, ATTACHMENT_TRIAGE_OPTIONS, true});
    outline_json_list(outline, "problems",
                      "SELECT collection, context, name, result, failure FROM contexts WHERE failure IS NOT NULL"
                      " ORDER BY status = 'missed', id");
}

const struct topic failures_topic = {NULL, add};
