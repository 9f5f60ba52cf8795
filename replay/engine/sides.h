// The one or two JITs of a run, with their settings. They are loaded here but started only in workers.
#pragma once

#include "collections/selection/selection.h"
#include "jitiface/jit/jit.h"
#include "replay/cli/verb.h"

struct side {
    struct jit jit;
    const struct settings *settings;
    struct hash system; // Of the modules that were loaded once it was, such as the C library.
    // In a worker, for compiles that only ask for inline scopes, and for those that ask for a listing too.
    struct jit spare_jits[2];

    // What a trial run in a worker has shown.
    char guid[GUID_TEXT_SIZE];
    uint32_t targets;    // A set of `target_bit`s.
    setting_reads reads; // Those that it makes when it starts, and for an empty method.
};

struct sides {
    struct side items[SIDES];
    size_t count;
    struct remade_marks *remade_marks;
    struct arena arena;
};

// Whether the command line asks for a diff side.
bool options_have_diff_side(void);

// Loads the JITs, tries them, and selects the selection's contexts that fit them. Refuses two sides that are one
// module, or that only settings without effect would set apart. Returns an exit code. Close them even where this fails.
enum exit_code sides_open(struct sides *sides, struct selection *selection, struct error *error);
void sides_close(struct sides *sides);

// Where the side's settings come from when it replays that process's contexts.
struct setting_sources side_sources(const struct side *side, const struct process *process);
