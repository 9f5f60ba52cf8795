// Checks IL boundaries, variable ranges, inline scopes, EH clauses and unwind ranges against the instructions that they
// describe. docs/analyses.md gives the rules.
#pragma once

#include "diff/listing/alignment.h"

struct debug_finding {
    const char *text;    // One line, which names the range.
    const char *excerpt; // A few whole lines of the listing around it, of both sides for a diff. Empty after 20.
};

// Set the namers and the arena, and zero the rest. Each check adds to it.
struct debug_check {
    struct address_namer addresses;
    struct address_namer methods;
    struct arena *arena;

    VECTOR(struct debug_finding) findings;
    uint32_t shifted;              // The findings that say "has slipped". The others are invalid ranges.
    uint32_t checked, not_checked; // Endpoints.
};

// One output by itself. It is disassembled only if something is wrong.
void debug_check_output(struct debug_check *check, const struct output *output);

// Each side by itself, and then that the endpoints of unchanged instructions have moved with them. The counts are of
// the base's endpoints.
void debug_check_alignment(struct debug_check *check, const struct alignment *alignment);
