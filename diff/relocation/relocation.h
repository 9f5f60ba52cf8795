// Applies an output's relocations, as a runtime or a linker would.
#pragma once

#include "jitiface/output.h"

// Patches every site in place. A destination that is out of a field's range is reached through a modelled stub (for a
// call) or slot (for data): an address close to the code, outside every block, that stands for that destination alone.
// Fails on a kind that is unknown or foreign to the target, on a site outside its block, and where no stub or slot
// helps.
// `stubs` is NULL, or gets for each relocation the address of its stub or slot, or 0 where it needed none.
bool output_relocate(struct output *output, uint64_t *stubs, struct arena *arena, struct error *error);
