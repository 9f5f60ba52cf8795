// Settings such as EnableAVX2=0. The runtime applies them, not the JIT, so a replay edits the recorded JIT flags.
#pragma once

#include "jitiface/context/context.h"

// Sets a bit for each instruction set that the settings turn off, and for each that cannot stay on without those.
void instruction_sets_disabled(const struct interface *interface, enum architecture architecture,
                               struct setting_sources sources, uint64_t bits[INSTRUCTION_SET_WORDS]);

// Whether a setting of that name turns instruction sets on and off.
bool instruction_sets_have_switch(const struct process *process, const char *name);
// Whether the setting would turn on, or off, an instruction set that the context's recorded flags lack.
bool instruction_set_is_lacking(const struct context *context, const struct setting *setting);

// Fills the frame with an answer to getJitFlags. Returns the CORJIT_FLAGS in it; NULL where the entry is NULL or has
// none.
uint8_t *read_jit_flags(const struct interface *interface, const struct entry *entry, uint64_t *frame,
                        struct arena *arena);
// Clears those bits in a CORJIT_FLAGS. Returns whether that made Vector<T> narrower.
bool instruction_sets_apply(const struct interface *interface, enum architecture architecture,
                            const uint64_t bits[INSTRUCTION_SET_WORDS], void *flags);
