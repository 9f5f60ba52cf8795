// Classifies rows, and serializes them for their way from a worker to the parent.
#include "diff/results/row.h"

#include "diff/verdict.h"

enum result row_result(const struct row *row)
{
    return MAX(row->facts.sides[BASE].result, row->facts.sides[DIFF].result);
}

bool row_is_compared(const struct row *row)
{
    return row_result(row) == RESULT_SUCCESS || row->facts.reasons || row->facts.match == MATCH_MISMATCHED;
}

bool row_is_clean(const struct row *row)
{
    return row_result(row) == RESULT_SUCCESS && !row->facts.reasons && row->facts.match != MATCH_MISMATCHED &&
           !row_findings(row);
}

bool row_is_measured(const struct row *row)
{
    return (row_result(row) == RESULT_SUCCESS || row->facts.reasons) && !(row->facts.reasons & DIFF_OUTCOME);
}

bool row_is_without_code(const struct row *row)
{
    return row_result(row) == RESULT_SUCCESS && !row->facts.reasons &&
           row->facts.sides[BASE].summary.outcome != OUTCOME_CODE;
}

uint32_t row_code_bytes(const struct row *row)
{
    uint32_t base = row->facts.sides[BASE].summary.metrics[METRIC_CODE_BYTES];
    return base ? base : row->recorded_bytes;
}

int row_growth_sign(const struct row *row)
{
    uint32_t base = row->facts.sides[BASE].summary.metrics[METRIC_CODE_BYTES],
             diff = row->facts.sides[DIFF].summary.metrics[METRIC_CODE_BYTES];
    return COMPARE(diff, base);
}

uint64_t row_example_rank(const struct row *row)
{
    uint64_t outside_code = !(row->facts.reasons & DIFF_CODE);
    return (outside_code << 40) + row->facts.sides[BASE].summary.metrics[METRIC_CODE_BYTES] +
           row->facts.sides[DIFF].summary.metrics[METRIC_CODE_BYTES];
}

const char *result_name(enum result result)
{
    static const char *const names[RESULT_COUNT] = {"Success", "Skipped", "Miss", "Error"};
    return names[result];
}

void row_attach(struct row *row, const char *kind, const void *bytes, size_t size, struct arena *arena)
{
    if (size)
        arena_push(arena, &row->attachments, (struct attachment){kind, arena_copy(arena, bytes, size), size, false});
}

const struct attachment *row_attachment(const struct row *row, const char *kind)
{
    return vector_find(attachment, &row->attachments, strcmp(attachment->kind, kind) == 0);
}

void row_add_record(struct row *row, const char *table, const struct field *fields, struct arena *arena)
{
    LOCAL_BUFFER(bytes);
    fields_write(&bytes, fields);
    row_attach(row, table, bytes.bytes, bytes.size, arena);
    row->attachments.items[row->attachments.count - 1].is_record = true;
}

void row_write(const struct row *row, struct buffer *out)
{
    buffer_append(out, &row->facts, sizeof row->facts);
    buffer_sized_string(out, row->failure);
    buffer_sized_string(out, row->miss.query);
    buffer_sized_string(out, row->miss.kind);
    buffer_sized_string(out, row->miss.callee);
    buffer_varint(out, row->attachments.count);
    vector_each (attachment, &row->attachments) {
        buffer_sized_string(out, attachment->kind);
        buffer_byte(out, attachment->is_record);
        buffer_sized(out, attachment->bytes, attachment->size + 1);
    }
}

bool row_read(struct row *row, struct reader *reader, struct arena *arena)
{
    *row = (struct row){0};
    reader_copy(reader, &row->facts, sizeof row->facts);
    row->failure = reader_sized_string(reader);
    row->miss.query = reader_sized_string(reader);
    row->miss.kind = reader_sized_string(reader);
    row->miss.callee = reader_sized_string(reader);
    for (uint64_t count = reader_varint(reader); count && !reader->failed; count--) {
        struct attachment attachment = {.kind = reader_sized_string(reader)};
        attachment.is_record = reader_byte(reader);
        attachment.bytes = reader_sized(reader, &attachment.size);
        reader->failed |= !attachment.kind || !attachment.size;
        attachment.size--; // The zero byte.
        arena_push(arena, &row->attachments, attachment);
    }
    return !reader->failed && row_result(row) < RESULT_COUNT && row->facts.tier < TIER_COUNT;
}
