// The most important contexts get whole listings, the next only their changes, and the rest none, so that a browser can
// open the page however many diffs there are.
#include "diff/report/chunks.h"

#include "diff/report/attachments.h"
#include "support/escape.h"
#include "support/text.h"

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
    "SELECT " ATTACHED ", " ATTACHED ", " ATTACHED ", " ATTACHED ", collection, context,"
    " inlines_gained + inlines_lost FROM listed JOIN contexts c USING (row_id) LEFT JOIN diffs USING (id)"
    " WHERE reasons != '' OR findings ORDER BY listed.rowid";

enum column {
    LISTING,
    FINDINGS,
    REPORTED, // One for each side.
    COLLECTION = REPORTED + SIDES,
    CONTEXT,
    INLINES_CHANGED,
};

#define OF_CONTEXT " WHERE collection = ? AND context = ? "

// Each of these makes lines of text.
static const char callers[] =
    "SELECT printf('  %,d samples%s: %s', samples, iif(ranges, printf(', %,d executed ranges', ranges), ''), path)"
    " FROM callers" OF_CONTEXT;
static const char inlinees[] = "SELECT printf('  +%d -%d %s', gained, lost, inlinee) FROM inlinee_changes" OF_CONTEXT
                               "ORDER BY abs(gained - lost) DESC, rank";
static const char inlines[] =
    "SELECT iif(is_gained, '+ ', '- ') || inlinee || iif(count(*) > 1, printf(' (%d calls)', count(*)), '')"
    " FROM inline_changes" OF_CONTEXT "GROUP BY is_gained, inlinee";

struct writer {
    struct database *database;
    sqlite3_stmt *diff, *inlines, *callers, *inlinees;
    struct buffer chunk, scratch, element;
    VECTOR(const char *) lines;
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
    buffer_printf(&writer->element, "<script type=\"text/plain\" data-first=\"%llu\" data-end=\"%llu\">",
                  (unsigned long long)writer->first, (unsigned long long)writer->next);
    append_base64(&writer->element, writer->scratch.bytes, size);
    buffer_text(&writer->element, "</script>\n");
    writer->written += writer->element.size;
    writer->chunk.size = 0;
    writer->first = writer->next;
    return new_file_write(file, &writer->element, error);
}

static bool is_near_a_change(const struct writer *writer, size_t line)
{
    for (size_t i = line - MIN(line, KEPT_AROUND_CHANGES); i <= line + KEPT_AROUND_CHANGES; i++)
        if (i < writer->lines.count && *writer->lines.items[i] != MARK_SAME &&
            (i == line || *writer->lines.items[i] != MARK_HEADING))
            return true;
    return false;
}

static void append_only_changes(struct writer *writer, char *listing)
{
    writer->lines.count = 0;
    size_t texts = 0;
    for (char *line; (line = strsep(&listing, "\n")) && *line && (texts += *line == MARK_TEXT) <= KEPT_TABLE_LINES;)
        vector_push(&writer->lines, line);
    for (size_t i = 0, left_out = 0; i <= writer->lines.count; i++) {
        if (i < writer->lines.count && !is_near_a_change(writer, i)) {
            left_out++;
            continue;
        }
        if (left_out)
            buffer_printf(&writer->chunk, "%c\t%zu\n", MARK_LEFT_OUT, left_out);
        if (i < writer->lines.count)
            buffer_printf(&writer->chunk, "%s\n", writer->lines.items[i]);
        left_out = 0;
    }
    if (texts > KEPT_TABLE_LINES)
        buffer_printf(&writer->chunk, "%c\t(this page had no room for the rest)\n", MARK_TEXT);
}

static void append_listing(struct writer *writer)
{
    const void *packed = sqlite3_column_blob(writer->diff, LISTING);
    attachment_unpack(&writer->scratch, packed, (size_t)sqlite3_column_bytes(writer->diff, LISTING));
    if (writer->written < WHOLE_LISTINGS_BYTES)
        buffer_append(&writer->chunk, writer->scratch.bytes, writer->scratch.size);
    else
        append_only_changes(writer, buffer_string(&writer->scratch));
}

// Appends a line of text, after its heading if it is the first.
static void append_line(struct buffer *out, const char **heading, const char *text)
{
    if (*heading)
        buffer_printf(out, "%c\t%s\n", MARK_HEADING, *heading);
    *heading = NULL;
    buffer_printf(out, "%c\t", MARK_TEXT);
    escape_line(out, *text ? text : " ");
    buffer_byte(out, '\n');
}

static void append_findings(struct writer *writer)
{
    const char *heading = "Debug findings";
    struct lines lines = lines_of(arena_string(&writer->arena, column_text(writer->diff, FINDINGS)));
    for (const char *line; (line = lines_next(&lines));)
        append_line(&writer->chunk, &heading, line);
}

static void append_query(struct writer *writer, const char *heading, sqlite3_stmt *lines)
{
    database_bind(writer->database, lines, "ii", (int64_t)sqlite3_column_int64(writer->diff, COLLECTION),
                  (int64_t)sqlite3_column_int64(writer->diff, CONTEXT));
    while (database_step(writer->database, lines))
        append_line(&writer->chunk, &heading, column_text(lines, 0));
}

static void append_metrics(struct writer *writer)
{
    const char *heading = "Metrics that the JITs reported";
    struct row row = {0};
    for (enum side_index side = BASE; side < SIDES; side++) {
        const void *bytes = sqlite3_column_blob(writer->diff, REPORTED + side);
        row_attach(&row, ATTACHMENT_METRICS(side), bytes, (size_t)sqlite3_column_bytes(writer->diff, REPORTED + side),
                   &writer->arena);
    }
    reported_totals metrics = {0};
    reported_add_row(&metrics, &row, &writer->arena);
    reported_drop_unmeasured(&metrics, SIDES);
    vector_each (metric, &metrics)
        if (metric->sums[BASE] != metric->sums[DIFF])
            append_line(&writer->chunk, &heading,
                        arena_printf(&writer->arena, "  %s: %.2f -> %.2f", metric->name, metric->sums[BASE],
                                     metric->sums[DIFF]));
    arena_reset(&writer->arena);
}

// The diffs, and then the other contexts with findings, come first in the list.
bool chunks_write(struct database *database, struct new_file *file, struct error *error)
{
    struct writer writer = {database, database_prepare(database, listed_diffs), database_prepare(database, inlines),
                            database_prepare(database, callers), .inlinees = database_prepare(database, inlinees)};
    database_bind(database, writer.diff, "tttt", ATTACHMENT_LISTING, ATTACHMENT_FINDINGS, ATTACHMENT_METRICS(BASE),
                  ATTACHMENT_METRICS(DIFF));
    bool written = true;
    while (written && writer.written < ALL_LISTINGS_BYTES && database_step(database, writer.diff)) {
        append_listing(&writer);
        append_findings(&writer);
        append_query(&writer, "Called from", writer.callers);
        append_query(&writer, "Bytes that inlinees gained and lost", writer.inlinees);
        if (sqlite3_column_int(writer.diff, INLINES_CHANGED))
            append_query(&writer, "Inlines lost and gained", writer.inlines);
        append_metrics(&writer);
        buffer_byte(&writer.chunk, '\f');
        writer.next++;
        written = writer.chunk.size < CHUNK_BYTES || write_chunk(&writer, file, error);
    }
    written = written && (!writer.chunk.size || write_chunk(&writer, file, error));
    sqlite3_finalize(writer.diff);
    sqlite3_finalize(writer.inlines);
    sqlite3_finalize(writer.callers);
    sqlite3_finalize(writer.inlinees);
    buffer_free(&writer.chunk);
    buffer_free(&writer.scratch);
    buffer_free(&writer.element);
    vector_free(&writer.lines);
    arena_free(&writer.arena);
    return written;
}
