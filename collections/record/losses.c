// Prints a warning for each note in a recording's status: a count, the cause, and the first names.
#include "collections/record/spool_folder.h"

#include "support/print.h"

#include <inttypes.h>

enum {
    MAX_LINE_BYTES = 1600, // A notice is cut short not far beyond this.
};

void print_note(const struct spool_status *status, uint32_t index, const struct note *note, const char *before,
                const char *after)
{
    LOCAL_BUFFER(text);
    buffer_printf(&text, "%s%s", *note->cause ? ": " : "", note->cause);
    if (note->error)
        buffer_printf(&text, ": %s", strerror(note->error));
    uint64_t named = 0;
    struct noted_name name;
    for (uint32_t i = 0; i < MAX_NAMES && text.size < MAX_LINE_BYTES; i++)
        if (status_read_name(status, index, i, &name))
            buffer_printf(&text, "%s%s", named++ ? "; " : " (", name.text);
    if (named && named < note->count)
        buffer_printf(&text, "; and %" PRIu64 " more", note->count - named);
    print_warning("%s%" PRIu64 " %s%s%s", before, note->count, after, buffer_string(&text), named ? ")" : "");
}

static void report_kind(const struct spool_status *status, enum note_kind kind, const char *what)
{
    uint64_t told = 0;
    struct note note;
    for (uint32_t i = 0; i < MAX_NOTES; i++) {
        if (!status_read_note(status, i, &note) || note.kind != kind)
            continue;
        print_note(status, i, &note, "", what);
        told += note.count;
    }
    if (told < status->totals[kind])
        print_warning("%" PRIu64 " %s, of more causes than can be listed", status->totals[kind] - told, what);
}

bool losses_report(const struct spool_status *status)
{
    if (!status)
        return false;
    report_kind(status, NOTE_LOST, "contexts were lost");
    report_kind(status, NOTE_UNRECORDED, "processes ran a JIT unrecorded");
    return status->totals[NOTE_LOST] || status->totals[NOTE_UNRECORDED];
}
