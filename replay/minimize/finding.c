// Compares findings, and passes them from a worker to the parent.
#include "replay/minimize/finding.h"

static bool share_an_edit(const struct edits *a, const struct edits *b)
{
    return vector_find(edit, a, edits_hold(b, edit->signature));
}

bool finding_meets(const struct finding *finding, const struct finding *goal)
{
    if (goal->kind == FINDING_NONE || finding->kind == FINDING_NONE)
        return finding->kind != FINDING_NONE;
    if (finding->kind != goal->kind || finding->side != goal->side ||
        finding->other_side_compiles < goal->other_side_compiles)
        return false;
    if (goal->kind == FINDING_DIFF)
        return share_an_edit(&finding->edits, &goal->edits);
    return goal->kind == FINDING_HANG || strcmp(finding->text, goal->text) == 0;
}

void finding_write(const struct finding *finding, struct buffer *out)
{
    buffer_append(out, finding, sizeof *finding);
    buffer_sized_string(out, finding->text);
    vector_each (edit, &finding->edits) {
        buffer_append(out, &edit->signature, sizeof edit->signature);
        buffer_sized_string(out, edit->text);
    }
}

static const char *read_text(struct reader *reader, struct arena *arena)
{
    const char *text = reader_sized_string(reader);
    return arena_string(arena, text ? text : "");
}

struct finding finding_read(struct reader *reader, struct arena *arena)
{
    struct finding finding;
    reader_copy(reader, &finding, sizeof finding);
    finding.text = read_text(reader, arena);
    size_t count = finding.edits.count;
    finding.edits = (struct edits){0};
    while (count-- && !reader->failed) {
        struct edit edit;
        reader_copy(reader, &edit.signature, sizeof edit.signature);
        edit.text = read_text(reader, arena);
        arena_push(arena, &finding.edits, edit);
    }
    return finding;
}
