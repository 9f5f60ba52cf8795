// The summary's part on failures: a group for each signature, with the triage of its smallest context.
#include "diff/results/summary_failures.h"

#include "diff/results/summary.h"
#include "replay/triage/failure.h"
#include "support/escape.h"
#include "support/text.h"

#include <inttypes.h>

enum {
    SHOWN_GROUPS = 20,
    EXPLAINED_GROUPS = 8,
    SHOWN_CONTEXTS = 5,
};

#define ATTACHED \
    "(SELECT data FROM attachments a WHERE (a.collection, a.context, kind) = (rows.collection, rows.context, ?))"

enum column {
    COLLECTION,
    CONTEXT,
    PLACE_AND_NAME,
    BASE_FAILED,
    EXPLANATION,
    SELECTION,
};

// `verb` is empty, or starts with a space.
static void print_command(const struct results *results, sqlite3_stmt *row, const char *label, const char *verb,
                          struct buffer *out)
{
    const char *path = results->collections.items[sqlite3_column_int(row, COLLECTION)].path;
    const char *selection = column_text(row, SELECTION);
    struct buffer command = {0};
    buffer_printf(&command, "replay%s", verb);
    run_quote_options(&results->run, &command);
    buffer_printf(&command, "%s%s", *selection ? "" : " -c ", *selection ? selection : column_text(row, CONTEXT));
    buffer_text(&command, *path == '-' ? " -- " : " ");
    escape_shell(&command, path);
    buffer_printf(out, "      %s: ", label);
    escape_line(out, buffer_string(&command));
    buffer_byte(out, '\n');
    buffer_free(&command);
}

static void explain(struct results *results, const struct grouping *grouping, sqlite3_stmt *row, bool in_full,
                    struct buffer *out)
{
    struct lines lines = lines_of(arena_string(&results->scratch, in_full ? column_text(row, EXPLANATION) : ""));
    for (const char *line; (line = lines_next(&lines));) {
        buffer_text(out, "      ");
        escape_line(out, line);
        buffer_byte(out, '\n');
    }
    bool has_verb = strcmp(results->kind, "replay") != 0 && strcmp(results->kind, "asmdiffs") != 0;
    print_command(results, row, "Repeat", has_verb ? arena_printf(&results->scratch, " %s", results->kind) : "", out);
    if (grouping->can_be_debugged && in_full && *column_text(row, EXPLANATION)) {
        bool names_side = results->run.side_count == SIDES && sqlite3_column_int(row, BASE_FAILED);
        print_command(results, row, "Debug", names_side ? " debug -side base" : " debug", out);
    }
}

static void print_group(struct results *results, const struct grouping *grouping, sqlite3_stmt *group, bool in_full,
                        struct buffer *out)
{
    int64_t count = sqlite3_column_int64(group, 1);
    buffer_text(out, "  ");
    escape_line(out, column_text(group, 0));
    buffer_printf(out, ": %" PRId64 " context%s\n", count, count == 1 ? "" : "s");
    const char *sql = arena_printf(
        &results->scratch,
        "SELECT collection, context, place(collection, context) || '  ' || name, base_result = 'Error', %s, %s"
        " FROM rows WHERE %s AND failure = ? ORDER BY size, collection, context LIMIT %d",
        ATTACHED, ATTACHED, grouping->condition, SHOWN_CONTEXTS);
    sqlite3_stmt *row = database_prepare(&results->database, sql);
    database_bind(&results->database, row, "ttt", grouping->explanation, grouping->selection, column_text(group, 0));
    for (bool first = true; database_step(&results->database, row); first = false) {
        buffer_text(out, "    ");
        escape_line(out, column_text(row, PLACE_AND_NAME));
        buffer_byte(out, '\n');
        if (first)
            explain(results, grouping, row, in_full, out);
    }
    sqlite3_finalize(row);
    if (count > SHOWN_CONTEXTS)
        buffer_printf(out, "    and %" PRId64 " more\n", count - SHOWN_CONTEXTS);
}

void summarize_groups(struct results *results, const struct grouping *grouping, struct buffer *out)
{
    const char *sql = arena_printf(
        &results->scratch, "SELECT failure, count(*) FROM rows WHERE %s GROUP BY 1 ORDER BY 2 DESC, min(size), 1",
        grouping->condition);
    sqlite3_stmt *group = database_prepare(&results->database, sql);
    unsigned count = 0;
    for (; database_step(&results->database, group); count++) {
        if (!count)
            buffer_printf(out, "\n%s", grouping->title);
        if (count < SHOWN_GROUPS) {
            buffer_byte(out, '\n');
            print_group(results, grouping, group, count < EXPLAINED_GROUPS, out);
        }
    }
    sqlite3_finalize(group);
    if (count > SHOWN_GROUPS)
        buffer_printf(out, "\n  and %u more groups, which -details lists\n", count - SHOWN_GROUPS);
}

void summarize_failures(struct results *results, struct buffer *out)
{
    // A difference can have a cause too, and is no failure.
    static const struct grouping failures = {
        "Failures", "failure IS NOT NULL AND (result = 'Error' OR result != 'Miss' AND reasons = '')",
        ATTACHMENT_TRIAGE, ATTACHMENT_TRIAGE_OPTIONS, true};
    summarize_groups(results, &failures, out);
}
