// Settings such as EnableAVX2=0. The runtime applies these, not the JIT, so a replay applies them to the recorded
// flags.
#pragma once

#include "jitiface/description/interface.h"
#include "jitiface/settings.h"

// Sets a bit for each instruction set that the settings turn off, and for each that cannot stay on without those.
void instruction_sets_disabled(const struct interface *interface, enum architecture architecture,
                               struct setting_sources sources, uint64_t bits[INSTRUCTION_SET_WORDS]);

// Clears those bits in a CORJIT_FLAGS. Returns whether that made Vector<T> narrower.
bool instruction_sets_apply(const struct interface *interface, enum architecture architecture,
                            const uint64_t bits[INSTRUCTION_SET_WORDS], void *flags);
