// What a side's settings come to, once precedence and the JIT's own reads are taken into account.
#pragma once

#include "replay/engine/sides.h"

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
