// Writes the view as GitHub's Markdown. Each part has a share of a comment's length, and says what did not fit.
#include "diff/report/markdown.h"

#include "diff/report/attachments.h"
#include "diff/results/summary_heat.h"
#include "diff/results/verdict.h"
#include "support/escape.h"
#include "support/text.h"

enum {
    MAX_BYTES = 60000, // GitHub takes 65,536 characters, which leaves room for the notices and for a user's own words.
    MAX_SECTION_BYTES = 5000,
    MAX_REPRO_BYTES = 4000,
    MAX_CELL_CHARACTERS = 160,
    MAX_LINE_CHARACTERS = 200,
};

// The text's first characters.
static const char *clipped(struct view *view, const char *text, size_t characters)
{
    const char *end = text;
    while (*end && characters--)
        next_character(&end);
    return *end ? arena_printf(&view->arena, "%.*s...", (int)(end - text), text) : text;
}

// Within `code`, GitHub makes no links of addresses, mentions or numbers.
static void write_cell(struct view *view, const char *text, bool code, struct buffer *out)
{
    code &= *text != '\0';
    buffer_text(out, code ? "<code>" : "");
    escape_markdown(out, clipped(view, text, MAX_CELL_CHARACTERS));
    buffer_text(out, code ? "</code>" : "");
}

// The fence is longer than any run of backticks in the text.
static void write_block(struct view *view, const char *language, const char *text, size_t width, struct buffer *out)
{
    size_t fence = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        fence = MAX(fence, strspn(at, "`") + 1);
    memset(buffer_extend(out, fence), '`', fence);
    buffer_printf(out, "%s\n", language);
    struct lines lines = lines_of(arena_string(&view->arena, text));
    for (const char *line; (line = lines_next(&lines));) {
        escape_line(out, clipped(view, line, width));
        buffer_byte(out, '\n');
    }
    memset(buffer_extend(out, fence), '`', fence);
    buffer_text(out, "\n\n");
}

static void write_row(struct view *view, const struct section *section, size_t first, struct buffer *out)
{
    for (size_t i = 0; section->types[i]; i++) {
        buffer_text(out, "| ");
        write_cell(view, section->cells.items[first + i], first && section->types[i] == 'c', out);
        buffer_byte(out, ' ');
    }
    buffer_text(out, "|\n");
    for (const char *type = section->types; !first && *type; type++)
        buffer_printf(out, "|%s%s", *type == 'n' ? "--:" : "---", type[1] ? "" : "|\n");
}

static void write_section(struct view *view, const struct section *section, struct buffer *out)
{
    size_t start = out->size, width = strlen(section->types);
    buffer_printf(out, "<details%s><summary>%s%s%s</summary>\n\n", section->open ? " open" : "", section->title,
                  *section->gist ? ": " : "", section->gist);
    for (size_t first = 0; first < section->cells.count; first += width) {
        size_t row = out->size;
        write_row(view, section, first, out);
        if (out->size - start > MAX_SECTION_BYTES) {
            out->size = row;
            buffer_printf(out, "\nMore rows in index.html: %zu.\n", (section->cells.count - first) / width);
            break;
        }
    }
    buffer_text(out, "\n</details>\n\n");
}

// The hottest diffs, the most common edits, and then the largest wins, losses and other changes among those that are
// short.
static const char examples[] =
    "SELECT methods, all_bytes, collection, context, name, data, chosen.samples FROM ("
    " SELECT * FROM (SELECT 1 AS methods, bytes AS all_bytes, collection, context, -1 AS kind, 0 AS rank, samples"
    "  FROM diffs JOIN rows USING (collection, context) WHERE samples AND bytes IS NOT NULL" HOTTEST " 3) UNION ALL"
    " SELECT methods, all_bytes, collection, context, kind, row_number() OVER (PARTITION BY kind ORDER BY iif(kind = "
    "0, edit, lines > 16), abs(all_bytes) DESC,"
    "  edit), 0 FROM (SELECT *, CASE WHEN edit <= 3 AND methods > 1 THEN 0 WHEN all_bytes < 0 THEN 1"
    "  WHEN all_bytes > 0 THEN 2 ELSE 3 END AS kind FROM edits)) AS chosen"
    " JOIN rows USING (collection, context) JOIN attachments USING (collection, context)"
    " WHERE rank <= iif(chosen.kind = 3, 1, 3) AND attachments.kind = '" ATTACHMENT_SHORT_DIFF "'"
    " ORDER BY chosen.kind, rank, chosen.samples DESC, collection, context";

// Ends a folded part whose title has been written.
static void write_diff_and_command(struct view *view, const char *diff, uint32_t collection, uint32_t context,
                                   struct buffer *out)
{
    buffer_text(out, "</summary>\n\n");
    write_block(view, "diff", diff, MAX_LINE_CHARACTERS, out);
    write_block(view, "sh", view_repro(view, collection, context), SIZE_MAX, out);
    buffer_text(out, "</details>\n\n");
}

static void write_example(struct view *view, sqlite3_stmt *example, struct buffer *out)
{
    int64_t methods = sqlite3_column_int64(example, 0);
    buffer_text(out, "<details><summary>");
    if (sqlite3_column_int64(example, 6))
        buffer_printf(out, "%s samples, ", view_number(view, sqlite3_column_int64(example, 6)));
    buffer_printf(out, "%s bytes in %s %s ", view_change(view, sqlite3_column_int64(example, 1)),
                  view_number(view, methods), methods > 1 ? "methods with this edit, such as" : "method:");
    write_cell(view, column_text(example, 4), true, out);
    write_diff_and_command(view, column_text(example, 5), sqlite3_column_int(example, 2),
                           sqlite3_column_int(example, 3), out);
}

static void write_examples(struct view *view, size_t limit, struct buffer *out)
{
    struct database *database = &view->results->database;
    int64_t edits = database_number(database, "SELECT count(*) FROM edits");
    if (!edits)
        return;
    buffer_printf(out, "### Examples\n\nDistinct edits: %s. All are in index.html.\n\n", view_number(view, edits));
    sqlite3_stmt *example = database_prepare(database, examples);
    while (database_step(database, example)) {
        size_t start = out->size;
        write_example(view, example, out);
        out->size = out->size > limit ? start : out->size;
    }
    sqlite3_finalize(example);
}

static void write_findings(struct view *view, size_t limit, struct buffer *out)
{
    struct database *database = &view->results->database;
    sqlite3_stmt *row = database_prepare(database, "SELECT collection, context, name, " FIRST_FINDING
                                                   " FROM " ROWS_WITH_FINDINGS " LIMIT 3");
    for (const char *heading = "### Debug findings\n\n"; database_step(database, row); heading = "") {
        size_t start = out->size;
        buffer_printf(out, "%s<details><summary>The first in ", heading);
        write_cell(view, column_text(row, 2), true, out);
        write_diff_and_command(view, column_text(row, 3), sqlite3_column_int(row, 0), sqlite3_column_int(row, 1), out);
        out->size = out->size > limit ? start : out->size;
    }
    sqlite3_finalize(row);
}

// One command for all the collections.
static void write_repro(struct view *view, struct buffer *out)
{
    const char *command = results_command(view->results, NULL, view->results->run.selection, ALL_COLLECTIONS);
    buffer_text(out, "### To repeat this\n\n");
    size_t start = out->size;
    write_block(view, "sh", command, SIZE_MAX, out);
    if (out->size - start > MAX_REPRO_BYTES) {
        out->size = start;
        buffer_text(out, "The command is too long for this summary. index.html has one for each context.\n");
    }
}

void markdown_write(struct view *view, struct buffer *out)
{
    buffer_printf(out, REPORT_MARK "\n## %s\n\n", view->headline);
    vector_each (remark, &view->remarks)
        buffer_printf(out, "%s\n", *remark);
    buffer_byte(out, '\n');
    const char *cure = results_cure(view->results);
    if (cure)
        write_block(view, "sh", cure, MAX_REPRO_BYTES / 4, out);
    vector_each (section, &view->sections)
        if (out->size + MAX_SECTION_BYTES + MAX_REPRO_BYTES <= MAX_BYTES)
            write_section(view, section, out);
    write_examples(view, MAX_BYTES - MAX_REPRO_BYTES, out);
    write_findings(view, MAX_BYTES - MAX_REPRO_BYTES, out);
    write_repro(view, out);
}
