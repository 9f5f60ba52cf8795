// A recording's spool lies beside its store, as STORE.spool-XXXXXX, and is locked for as long as the recording lasts.
// One that is not locked was left by a recording that was killed, or that could not store what it had.
#pragma once

#include "collections/spool/status.h"
#include "support/arena.h"
#include "support/text.h"

struct spool_folder {
    const char *path; // Absolute.
    int lock;
    struct spool_status *status;        // NULL where an adopted spool has none.
    struct spool_status *public_status; // NULL for an adopted spool, and where the system has no segment to give.
    const char *variable;               // The value of SPOOL_VARIABLE.
};

// Makes the folder, with every description that a recorder may need.
bool spool_folder_create(struct spool_folder *folder, const char *store_path, const word_list *interface_files,
                         struct arena *arena, struct error *error);
// Locks a spool of this store that was left behind, if there is one.
bool spool_folder_adopt(struct spool_folder *folder, const char *store_path, struct arena *arena);
void spool_folder_remove(struct spool_folder *folder);

// Prints the note's count between the two texts, then any cause, and then the names that were kept.
void print_note(const struct spool_status *status, uint32_t index, const struct note *note, const char *before,
                const char *after);

// Prints a line for each cause of lost contexts or of unrecorded processes. Returns whether there were any.
bool losses_report(const struct spool_status *status);
