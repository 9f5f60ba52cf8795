// What went wrong in a recording, in shared memory. Adding to it takes no descriptor, disk or heap, so a process can
// tell of a loss whatever it has run out of.
//
// There are two. One is a file in the spool. The other is a System V segment that any user can write, for the processes
// that cannot open that file; it is never told the name of a method.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// In the environment of the recorded program: the segment's id, a colon, and the spool's folder.
#define SPOOL_VARIABLE "REPLAY_SPOOL"
#define STATUS_FILE "%s/status"

enum {
    STATUS_MAGIC = 0x74737001, // Change this with any struct here.
    MAX_NOTES = 192,
    MAX_NAMES = 160,
    MAX_NAMES_OF_A_NOTE = 20,
    NOTE_TEXT_SIZE = 200,
};

enum note_kind {
    NOTE_LOST,       // A context.
    NOTE_UNRECORDED, // A process.
    // The rest are of an extra JIT. Once in a process:
    NOTE_STARTED,
    NOTE_UNFIT,
    NOTE_BAD_SETTING,
    NOTE_AHEAD_OF_TIME,
    NOTE_GIVEN_UP,
    // Once for a method:
    NOTE_SKIPPED,
    NOTE_FAILED,
    NOTE_KIND_COUNT,
};

struct event {
    enum note_kind kind;
    uint32_t extra;    // Which extra JIT.
    const char *cause; // May be NULL.
    int error;         // The errno that goes with the cause, or 0.
};

struct spool_status {
    uint32_t magic;
    uint32_t finished;                // Nothing more will be read from the spool.
    uint64_t spooled;                 // Contexts that were written to the spool, and have not been stored yet.
    uint64_t totals[NOTE_KIND_COUNT]; // These include the events that found no room below.
    uint32_t note_count, name_count;  // These can pass their limits.
    // Counts the events that are alike. `count` is 0 until the rest is filled in.
    struct note {
        uint64_t count;
        uint32_t kind, extra;
        int32_t error;
        char cause[NOTE_TEXT_SIZE];
    } notes[MAX_NOTES];
    struct noted_name {
        uint32_t note; // Its index, plus 1; 0 until the text is filled in.
        char text[NOTE_TEXT_SIZE];
    } names[MAX_NAMES];
};

// These two give NULL, with errno set, where there is no such status or it is out of reach.
struct spool_status *status_map_file(const char *folder);
struct spool_status *status_attach_segment(int id);

// `name` is of the method or the process, or NULL.
void status_note(struct spool_status *status, struct event event, const char *name);
// Notes that this process, or one of its JITs, runs unrecorded.
void status_note_unrecorded(struct spool_status *status, const char *cause, int error);

// Copies a note, which its writer may have left in any state. Returns false where there is none at that index.
bool status_read_note(const struct spool_status *status, uint32_t index, struct note *note);
// Likewise for a name, if it is one of that note's.
bool status_read_name(const struct spool_status *status, uint32_t note, uint32_t index, struct noted_name *name);
