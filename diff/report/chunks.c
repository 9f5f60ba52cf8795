// Writes each context's details into the page. The most important contexts get whole listings, the next only their
// changes, and the rest none, so that a browser can open the page however many diffs there are.
#include "diff/report/internal.h"

#include <zlib.h>

enum {
    CHUNK_BYTES = 256 << 10,
    WHOLE_LISTINGS_BYTES = 16 << 20, // Of the page.
    ALL_LISTINGS_BYTES = 80 << 20,
    KEPT_AROUND_CHANGES = 3,
    KEPT_TABLE_LINES = 6,
    DEFLATE_LEVEL = 3,
};

#define ATTACHED "(SELECT data FROM attachments a WHERE (a.collection, a.context, kind) = (c.collection, c.context, ?))"

static const char listed_diffs[] =
    "SELECT " ATTACHED ", " ATTACHED ", " ATTACHED ", collection, context"
    " FROM listed JOIN contexts c USING (row_id) WHERE reason_bits OR findings ORDER BY listed.rowid";

enum column {
    LISTING,
    JIT_METRICS, // One for each side.
    COLLECTION = JIT_METRICS + SIDES,
    CONTEXT,
};

struct writer {
    struct database *database;
    sqlite3_stmt *diff;
    struct buffer chunk, scratch;
    struct arena arena;   // For one context.
    uint64_t first, next; // The places in the list of the chunk's first context, and of the one after its last.
    size_t written;
};

static void append_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        uint8_t group[3] = {0};
        size_t count = MIN(3, size - i);
        memcpy(group, bytes + i, count);
        uint32_t bits = (uint32_t)(group[0] << 16 | group[1] << 8 | group[2]);
        for (size_t digit = 0; digit < 4; digit++)
            buffer_byte(out, digit <= count ? digits[bits >> (18 - 6 * digit) & 63] : '=');
    }
}

static bool write_chunk(struct writer *writer, struct new_file *file, struct error *error)
{
    uLongf size = compressBound(writer->chunk.size);
    writer->scratch.size = 0;
    if (compress2(buffer_extend(&writer->scratch, size), &size, writer->chunk.bytes, writer->chunk.size, DEFLATE_LEVEL))
        return fail(error, "cannot compress the listings of %s: out of memory", file->path);
    LOCAL_BUFFER(element);
    buffer_printf(&element, "<script type=\"text/plain\" data-first=\"%llu\" data-end=\"%llu\">",
                  (unsigned long long)writer->first, (unsigned long long)writer->next);
    append_base64(&element, writer->scratch.bytes, size);
    buffer_text(&element, "</script>\n");
    writer->written += element.size;
    writer->chunk.size = 0;
    writer->first = writer->next;
    return new_file_write(file, &element, error);
}

static bool is_near_a_change(const word_list *lines, size_t line)
{
    for (size_t i = line - MIN(line, KEPT_AROUND_CHANGES); i <= line + KEPT_AROUND_CHANGES; i++)
        if (i < lines->count && *lines->items[i] != MARK_SAME && (i == line || *lines->items[i] != MARK_HEADING))
            return true;
    return false;
}

static void append_only_changes(struct writer *writer, char *listing)
{
    word_list lines = {0};
    size_t texts = 0;
    for (char *line; (line = strsep(&listing, "\n")) && *line && (texts += *line == MARK_TEXT) <= KEPT_TABLE_LINES;)
        arena_push(&writer->arena, &lines, line);
    for (size_t i = 0, left_out = 0; i <= lines.count; i++) {
        if (i < lines.count && !is_near_a_change(&lines, i)) {
            left_out++;
            continue;
        }
        if (left_out)
            buffer_printf(&writer->chunk, "%c\t%zu\n", MARK_LEFT_OUT, left_out);
        if (i < lines.count)
            buffer_printf(&writer->chunk, "%s\n", lines.items[i]);
        left_out = 0;
    }
    if (texts > KEPT_TABLE_LINES)
        buffer_printf(&writer->chunk, "%c\t(this page had no room for the rest)\n", MARK_TEXT);
}

// Appends a line of text, after its heading if it is the first.
static void append_line(struct buffer *out, const char **heading, const char *text)
{
    if (*heading)
        buffer_printf(out, "%c\t%s\n", MARK_HEADING, *heading);
    *heading = NULL;
    buffer_printf(out, "%c\t", MARK_TEXT);
    escape_whole_line(out, *text ? text : " ");
}

static void append_detail(struct writer *writer, const char *heading, sqlite3_stmt *query)
{
    database_bind(writer->database, query, "ii", (int64_t)sqlite3_column_int64(writer->diff, COLLECTION),
                  (int64_t)sqlite3_column_int64(writer->diff, CONTEXT));
    while (database_step(writer->database, query)) {
        append_line(&writer->chunk, &heading, column_text(query, 0));
        struct lines more =
            lines_of(arena_string(&writer->arena, sqlite3_column_count(query) > 1 ? column_text(query, 1) : ""));
        for (const char *line; (line = lines_next(&more));)
            append_line(&writer->chunk, &heading, line);
    }
}

static void append_jit_metrics(struct writer *writer)
{
    const char *heading = "Metrics that the JITs reported";
    metric_totals metrics = {0};
    for (enum side_index side = BASE; side < SIDES; side++)
        jit_metrics_add(&metrics, side, column_bytes(writer->diff, JIT_METRICS + side), &writer->arena);
    jit_metrics_drop_unmeasured(&metrics, SIDES);
    vector_each (metric, &metrics)
        if (metric->sums[BASE] != metric->sums[DIFF])
            append_line(&writer->chunk, &heading,
                        arena_printf(&writer->arena, "  %s: %.2f -> %.2f", metric->name, metric->sums[BASE],
                                     metric->sums[DIFF]));
    arena_reset(&writer->arena);
}

// The diffs, and then the other contexts with findings, come first in the list.
bool chunks_write(const struct sections *sections, struct new_file *file, struct error *error)
{
    struct database *database = &sections->results->database;
    struct writer writer = {.database = database, .diff = database_prepare(database, listed_diffs)};
    database_bind(database, writer.diff, "ttt", ATTACHMENT_LISTING, ATTACHMENT_METRICS(BASE), ATTACHMENT_METRICS(DIFF));
    VECTOR(sqlite3_stmt *) queries = {0};
    vector_each (detail, &sections->context_details)
        arena_push(sections->arena, &queries, database_prepare(database, detail->sql));
    bool written = true;
    while (written && writer.written < ALL_LISTINGS_BYTES && database_step(database, writer.diff)) {
        attachment_decompress(&writer.scratch, column_bytes(writer.diff, LISTING));
        if (writer.written < WHOLE_LISTINGS_BYTES)
            buffer_append(&writer.chunk, writer.scratch.bytes, writer.scratch.size);
        else
            append_only_changes(&writer, buffer_string(&writer.scratch));
        for (size_t i = 0; i < queries.count; i++)
            append_detail(&writer, sections->context_details.items[i].heading, queries.items[i]);
        append_jit_metrics(&writer);
        buffer_byte(&writer.chunk, '\f');
        writer.next++;
        written = writer.chunk.size < CHUNK_BYTES || write_chunk(&writer, file, error);
    }
    written = written && (!writer.chunk.size || write_chunk(&writer, file, error));
    sqlite3_finalize(writer.diff);
    vector_each (query, &queries)
        sqlite3_finalize(*query);
    buffer_free(&writer.chunk);
    buffer_free(&writer.scratch);
    arena_free(&writer.arena);
    return written;
}
