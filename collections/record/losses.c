// One line for each note: a count, the cause, and the first names.
#include "collections/record/losses.h"

#include "support/print.h"

#include <inttypes.h>

enum {
    MAX_LINE_BYTES = 1600, // A notice is cut short not far beyond this.
};

void note_describe(const struct spool_status *status, uint32_t index, const struct note *note, struct buffer *out)
{
    buffer_printf(out, "%s%s", *note->cause ? ": " : "", note->cause);
    if (note->error)
        buffer_printf(out, ": %s", strerror(note->error));
    uint64_t named = 0;
    struct noted_name name;
    for (uint32_t i = 0; i < MAX_NAMES && out->size < MAX_LINE_BYTES; i++)
        if (status_read_name(status, index, i, &name))
            buffer_printf(out, "%s%s", named++ ? "; " : " (", name.text);
    if (named && named < note->count)
        buffer_printf(out, "; and %" PRIu64 " more", note->count - named);
    buffer_text(out, named ? ")" : "");
}

static void report_kind(const struct spool_status *status, enum note_kind kind, const char *what)
{
    uint64_t told = 0;
    struct note note;
    struct buffer text = {0};
    for (uint32_t i = 0; i < MAX_NOTES; i++) {
        if (!status_read_note(status, i, &note) || note.kind != kind)
            continue;
        text.size = 0;
        note_describe(status, i, &note, &text);
        print_warning("%" PRIu64 " %s%s", note.count, what, buffer_string(&text));
        told += note.count;
    }
    if (told < status->totals[kind])
        print_warning("%" PRIu64 " %s, of more causes than can be listed", status->totals[kind] - told, what);
    buffer_free(&text);
}

bool losses_report(const struct spool_status *status)
{
    if (!status)
        return false;
    report_kind(status, NOTE_LOST, "contexts were lost");
    report_kind(status, NOTE_UNRECORDED, "processes ran a JIT unrecorded");
    return status->totals[NOTE_LOST] || status->totals[NOTE_UNRECORDED];
}
