// The one or two JITs of a run. They are loaded in the parent, but started only in workers.
#pragma once

#include "collections/selection/selection.h"
#include "diff/results/exit_code.h"
#include "jitiface/jit/jit.h"
#include "replay/engine/config.h"

struct side {
    struct jit jit;
    const struct settings *settings;
    struct hash system; // Of the modules that were loaded once it was, such as the C library.

    // What starting it in a child has shown.
    char guid[GUID_TEXT_SIZE];
    uint32_t targets;    // A set of `target_bit`s.
    setting_reads reads; // The settings that it reads when it starts, and for an empty method.
};

// Set `config`, and zero the rest.
struct sides {
    const struct engine_config *config;
    struct side items[SIDES];
    size_t count;
    struct arena arena;
};

// Loads the JITs, and starts each in a child. Refuses two sides that are one module. Close them even where this fails.
enum exit_code sides_open(struct sides *sides, const struct selection *selection, struct error *error);
// Selects the contexts that are of both JITs' interface and target. Fails where there are none.
bool sides_select(const struct sides *sides, struct selection *selection, struct error *error);
void sides_close(struct sides *sides);

// Where the settings of a JIT with these options come from when it replays that process's contexts.
static inline struct setting_sources side_sources(const struct engine_config *config, const struct settings *options,
                                                  const struct process *process)
{
    return (struct setting_sources){options, config->ignore_stored_config ? NULL : &process->settings};
}

// What a side's settings come to, once precedence and the JIT's own reads are taken into account.
struct effective_settings {
    struct hash hash;         // Of the values that the JIT gets, and of the instruction sets that are turned off.
    struct hash without_sets; // Of the values alone.
    struct hash switches; // Of those values that name instruction sets, by which only an AltJit goes. Not in `hash`.
    bool prints;          // Some setting asks the JIT for dumps, disassembly or logs.
    bool has_metrics;     // The JIT reports metrics of its own, which a recording does not hold.
    bool as_recorded;     // This is the recording JIT, with the settings that it had.
};

struct effective_settings side_settings(const struct side *side, struct setting_sources sources,
                                        const struct process *process);

// Fails on a value that would be ignored for that context. Tells whether the JIT or the replayer reads the setting.
bool side_check_setting(const struct side *side, const struct setting *setting, const struct context *context,
                        bool *is_read, struct error *error);

// Names each option that has no effect, and fails if the sides then have nothing to set them apart.
bool sides_check_settings(const struct sides *sides, struct selection *selection, struct error *error);
