// Renders the sections as an HTML page.
#include "diff/report/internal.h"

// The contexts that the page lists, with the most important as row 1.
static const char make_listed[] =
    "CREATE TEMP TABLE IF NOT EXISTS listed AS SELECT row_id FROM contexts WHERE NOT clean"
    " ORDER BY NOT reason_bits, NOT reason_bits AND NOT findings, result != 'Error', samples DESC,"
    " iif(reason_bits, abs(bytes), NULL) DESC, id LIMIT 100000";

#define CHANGE_IN(metric) "iif(diffs.bytes IS NULL, NULL, diff_" metric " - base_" metric ")"

// The page's script knows these columns by name.
// clang-format off
static const char contexts[] =
    "SELECT collection, context, name, tier, min_opts AS minOpts, status, nullif(findings, 0) AS findings,"
    " nullif(samples, 0) AS samples, iif(samples, samples_on_changes, NULL) AS onChanges,"
    " CASE WHEN contexts.bytes IS NOT NULL THEN failure WHEN base_bytes THEN 'Only the base side made code.'"
    "  WHEN diff_ActualCodeBytes THEN 'Only the diff side made code.' ELSE 'The sides gave up in different ways.' END"
    "  AS failure, reasons, change, edit, base_bytes AS base, diffs.bytes, instructions,"
    " " CHANGE_IN("ReadOnlyDataBytes") " AS data, " CHANGE_IN("GCInfoBytes") " AS gc,"
    " inlines_gained AS gained, inlines_lost AS lost"
    " FROM listed CROSS JOIN contexts USING (row_id) LEFT JOIN diffs USING (row_id)"
    " LEFT JOIN edit_groups USING (signature) ORDER BY listed.rowid";
// clang-format on

static void write_sections(const struct sections *sections, struct json *json)
{
    struct results *results = sections->results;
    json_text(json, "verdict", sections->verdict);
    json_text(json, "cure", sections->cure);
    json_texts(json, "remarks", sections->remarks.items, sections->remarks.count);
    json_bool(json, "twoSides", results->has_diff_columns);
    json_count(json, "notClean", database_number(&results->database, "SELECT count(*) FROM rows WHERE NOT clean"));
    json_begin(json, "totals", '{');
    totals_write_counts(&sections->totals, json);
    json_end(json, '}');
    json_begin(json, "sections", '[');
    vector_each (section, &sections->list) {
        if (!section->types)
            continue;
        json_begin(json, NULL, '{');
        json_text(json, "title", section->title);
        json_text(json, "subtitle", section->subtitle);
        json_text(json, "types", section->types);
        json_texts(json, "cells", section->cells.items, section->cells.count);
        json_end(json, '}');
    }
    json_end(json, ']');
    json_begin(json, "collections", '[');
    for (size_t i = 0; i < results->collections.count; i++) {
        const char *texts[] = {sections_name_collection(sections, i), folder_of_collection(results, i, sections->arena),
                               results_command(results, NULL, "", i)};
        json_texts(json, NULL, texts, COUNT_OF(texts));
    }
    json_end(json, ']');
}

// The names of the columns, and then the rows.
static bool write_contexts(struct database *database, struct json *json, struct new_file *file, struct error *error)
{
    database_run(database, make_listed);
    sqlite3_stmt *row = database_prepare(database, contexts);
    int count = sqlite3_column_count(row);
    json_begin(json, "contexts", '[');
    json_begin(json, NULL, '[');
    for (int i = 0; i < count; i++)
        json_text(json, NULL, sqlite3_column_name(row, i));
    json_end(json, ']');
    bool written = true;
    while (written && query_next(database, row)) {
        json_begin(json, NULL, '[');
        for (int i = 0; i < count; i++)
            json_column(json, NULL, row, i);
        json_end(json, ']');
        written = output_write_if_large(file, json->out, error);
    }
    json_end(json, ']');
    return written;
}

bool page_write(const struct sections *sections, struct new_file *file, struct error *error)
{
    struct database *database = &sections->results->database;
    LOCAL_BUFFER(out);
    struct json json = {.out = &out};
    buffer_printf(&out, "<!DOCTYPE html>" REPORT_MARK "\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n");
    buffer_printf(&out, "<style>\n%s</style>\n%s", page_style, page_markup);
    buffer_text(&out, "<script type=\"application/json\" id=\"data\">");
    json_begin(&json, NULL, '{');
    write_sections(sections, &json);
    bool written = write_contexts(database, &json, file, error);
    json_end(&json, '}');
    buffer_printf(&out, "</script>\n<script>\n%s</script>\n", page_script);
    written = written && new_file_write(file, &out, error) && chunks_write(sections, file, error);
    return written;
}
