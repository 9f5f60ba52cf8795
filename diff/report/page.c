// Writes the page as it goes, so that its size costs no memory.
#include "diff/report/page.h"

#include "diff/report/chunks.h"
#include "diff/report/folder.h"
#include "support/escape.h"

enum {
    FLUSH_BYTES = 1 << 16,
};

// The page's script knows these columns by name.
static const char contexts[] =
    "SELECT listed.collection, listed.context, name, tier, min_opts AS minOpts,"
    " CASE WHEN reasons != '' THEN 'diff' WHEN result = 'Miss' THEN 'missed' WHEN result = 'Skipped' THEN 'skipped'"
    "  WHEN findings AND failure IS NULL THEN 'debug ranges' ELSE 'failed' END AS status, nullif(findings, 0) AS "
    "findings,"
    " nullif(samples, 0) AS samples, iif(samples, samples_on_changes, NULL) AS onChanges,"
    " iif(reasons = 'outcome', printf('Only the %s side made code.', iif(base_bytes, 'base', 'diff')), failure) AS "
    "failure, reasons, diffs.change, edit, base_bytes AS base, bytes, diff_count - base_count AS instructions,"
    " data_bytes AS data, gc_bytes AS gc, json_array_length(gained) AS gained, json_array_length(lost) AS lost"
    " FROM listed JOIN rows ON rows.rowid = row_id LEFT JOIN diffs USING (collection, context)"
    " LEFT JOIN edits USING (signature) ORDER BY listed.rowid";

static void write_texts(const char *const *texts, size_t count, struct buffer *out)
{
    buffer_byte(out, '[');
    for (size_t i = 0; i < count; i++) {
        buffer_text(out, i ? "," : "");
        escape_json(out, texts[i]);
    }
    buffer_byte(out, ']');
}

static void write_sections(struct view *view, struct buffer *out)
{
    vector_each (section, &view->sections) {
        buffer_text(out, section == view->sections.items ? "\n{\"head\":" : ",\n{\"head\":");
        write_texts((const char *[]){section->title, section->gist, section->types}, 3, out);
        buffer_text(out, ",\"cells\":");
        write_texts(section->cells.items, section->cells.count, out);
        buffer_byte(out, '}');
    }
}

// Each is its name, its folder of .dasm files, and the command that repeats the run on it.
static void write_collections(struct view *view, struct buffer *out)
{
    for (uint32_t i = 0; i < view->results->collections.count; i++) {
        buffer_text(out, i ? ",\n" : "\n");
        const char *texts[] = {view_collection(view, i), folder_of_collection(view->results, i, &view->arena),
                               view_repro(view, i, 0)};
        write_texts(texts, COUNT_OF(texts), out);
    }
}

static void write_view(struct view *view, struct buffer *out)
{
    struct totals totals = results_totals(view->results);
    buffer_text(out, "\"headline\":");
    escape_json(out, view->headline);
    buffer_text(out, ",\n\"remarks\":");
    write_texts(view->remarks.items, view->remarks.count, out);
    buffer_printf(out, ",\n\"twoSides\":%d,\"notClean\":%lld,\"totals\":{", view->results->has_diff_columns,
                  (long long)database_number(&view->results->database, "SELECT count(*) FROM rows WHERE NOT clean"));
#define TOTAL(name) buffer_printf(out, "\"" #name "\":%llu,", (unsigned long long)totals.name)
    TOTAL(compared), TOTAL(differing), TOTAL(improved), TOTAL(regressed), TOTAL(matching), TOTAL(missed), TOTAL(failed);
#undef TOTAL
    out->size--;
    buffer_text(out, "},\n\"sections\":[");
    write_sections(view, out);
    buffer_text(out, "],\n\"collections\":[");
    write_collections(view, out);
    buffer_text(out, "],\n");
}

static void write_value(sqlite3_stmt *row, int column, struct buffer *out)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        buffer_text(out, column_text(row, column));
    else if (type == SQLITE_NULL)
        buffer_text(out, "null");
    else
        escape_json(out, column_text(row, column));
}

// The names of the columns, and then the rows.
static bool write_contexts(struct view *view, struct new_file *file, struct buffer *out, struct error *error)
{
    sqlite3_stmt *row = database_prepare(&view->results->database, contexts);
    int count = sqlite3_column_count(row);
    buffer_text(out, "\"contexts\":[");
    for (int i = 0; i < count; i++)
        buffer_printf(out, "%c\"%s\"", i ? ',' : '[', sqlite3_column_name(row, i));
    bool written = true;
    while (written && database_step(&view->results->database, row)) {
        for (int i = 0; i < count; i++) {
            buffer_text(out, i ? "," : "],\n[");
            write_value(row, i, out);
        }
        written = out->size < FLUSH_BYTES || new_file_write(file, out, error);
    }
    buffer_text(out, "]]");
    sqlite3_finalize(row);
    return written;
}

bool page_write(struct view *view, struct new_file *file, struct error *error)
{
    struct buffer out = {0};
    buffer_printf(&out, "<!DOCTYPE html>" REPORT_MARK "\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n");
    buffer_printf(&out, "<style>\n%s</style>\n%s", page_style, page_markup);
    buffer_text(&out, "<script type=\"application/json\" id=\"data\">{");
    write_view(view, &out);
    bool written = write_contexts(view, file, &out, error);
    buffer_printf(&out, "}</script>\n<script>\n%s</script>\n", page_script);
    written = written && new_file_write(file, &out, error) && chunks_write(view, file, error);
    buffer_free(&out);
    return written;
}
