// Attributes instructions to the IL offset and the inlinee that they came from. Inlinees are known only from rich
// mappings, which the JIT reports under RichDebugInfo=1; without them, all code belongs to the method itself.
#pragma once

#include "diff/listing/alignment.h"

// Adds a note, on both sides, to each instruction whose origin differs from that of the one before it, and to the first
// instruction of each hunk.
void annotate_alignment(struct alignment *alignment, struct address_namer namer, struct arena *arena);

// An inlinee's own code, without that of the inlinees inside it.
struct inlinee_change {
    uint64_t method; // 0 for the method itself.
    uint32_t gained, lost;
};

typedef VECTOR(struct inlinee_change) inlinee_change_list;

// Those that gained or lost any bytes, in the order of the code. All gains less all losses is the change in code size.
inlinee_change_list inlinee_changes(const struct alignment *alignment, struct arena *arena);
