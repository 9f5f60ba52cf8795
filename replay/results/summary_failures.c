// The summary's part on failures: a group for each signature, with the triage of its smallest context.
#include "replay/results/summary.h"

#include "replay/run/failure.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/text.h"

#include <inttypes.h>

enum {
    SHOWN_GROUPS = 20,
    EXPLAINED_GROUPS = 8,
    SHOWN_CONTEXTS = 5,
};

// A difference can have a cause, too, and is no failure.
#define FAILED "failure IS NOT NULL AND (result = 'Error' OR result != 'Miss' AND reasons = '')"
#define ATTACHED(kind) \
    "(SELECT data FROM attachments a WHERE a.collection = rows.collection AND a.context = rows.context" \
    " AND kind = '" kind "')"

enum column {
    COLLECTION,
    CONTEXT,
    NAME,
    BASE_FAILED,
    TRIAGE,
    TRIAGE_OPTIONS,
};

static void print_context(const struct results *results, sqlite3_stmt *row, struct buffer *out)
{
    buffer_text(out, "    ");
    if (results->collections.count > 1) {
        escape_line(out, file_name(results->collections.items[sqlite3_column_int(row, COLLECTION)].path));
        buffer_byte(out, ' ');
    }
    buffer_printf(out, "#%s  ", column_text(row, CONTEXT));
    escape_line(out, column_text(row, NAME));
    buffer_byte(out, '\n');
}

// `verb` is empty, or starts with a space.
static void print_command(const struct results *results, sqlite3_stmt *row, const char *label, const char *verb,
                          struct buffer *out)
{
    const char *path = results->collections.items[sqlite3_column_int(row, COLLECTION)].path;
    const char *selection = column_text(row, TRIAGE_OPTIONS);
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

static void explain(struct results *results, sqlite3_stmt *row, bool in_full, struct buffer *out)
{
    struct lines lines = lines_of(arena_string(&results->scratch, in_full ? column_text(row, TRIAGE) : ""));
    for (const char *line; (line = lines_next(&lines));) {
        buffer_text(out, "      ");
        escape_line(out, line);
        buffer_byte(out, '\n');
    }
    bool has_verb = strcmp(results->kind, "replay") != 0 && strcmp(results->kind, "asmdiffs") != 0;
    print_command(results, row, "Repeat", has_verb ? arena_printf(&results->scratch, " %s", results->kind) : "", out);
    if (in_full && *column_text(row, TRIAGE)) {
        bool names_side = results->run.side_count == SIDES && sqlite3_column_int(row, BASE_FAILED);
        print_command(results, row, "Debug", names_side ? " debug -side base" : " debug", out);
    }
}

static void print_group(struct results *results, sqlite3_stmt *group, bool in_full, struct buffer *out)
{
    int64_t count = sqlite3_column_int64(group, 1);
    buffer_text(out, "  ");
    escape_line(out, column_text(group, 0));
    buffer_printf(out, ": %" PRId64 " context%s\n", count, count == 1 ? "" : "s");
    sqlite3_stmt *row = database_prepare(
        &results->database,
        "SELECT collection, context, name, base_result = 'Error', " ATTACHED(ATTACHMENT_TRIAGE) ", " ATTACHED(
            ATTACHMENT_TRIAGE_OPTIONS) " FROM rows WHERE " FAILED
                                       " AND failure = ? ORDER BY size, collection, context LIMIT ?");
    database_bind(&results->database, row, "ti", column_text(group, 0), (int64_t)SHOWN_CONTEXTS);
    for (bool first = true; database_step(&results->database, row); first = false) {
        print_context(results, row, out);
        if (first)
            explain(results, row, in_full, out);
    }
    sqlite3_finalize(row);
    if (count > SHOWN_CONTEXTS)
        buffer_printf(out, "    and %" PRId64 " more\n", count - SHOWN_CONTEXTS);
}

void summarize_failures(struct results *results, struct buffer *out)
{
    sqlite3_stmt *group = database_prepare(&results->database, "SELECT failure, count(*) FROM rows WHERE " FAILED
                                                               " GROUP BY failure ORDER BY 2 DESC, min(size), failure");
    unsigned count = 0;
    for (; database_step(&results->database, group); count++) {
        if (count < SHOWN_GROUPS) {
            buffer_text(out, count ? "\n" : "\nFailures\n");
            print_group(results, group, count < EXPLAINED_GROUPS, out);
        }
    }
    sqlite3_finalize(group);
    if (count > SHOWN_GROUPS)
        buffer_printf(out, "\n  and %u more signatures, which -details lists\n", count - SHOWN_GROUPS);
}
