// Remembers the recorded JIT's bad-inlinee marks. A later context that sees one gets what it takes to be compiled as if
// the mark had not been made: the answers that led the JIT to make it.
#pragma once

#include "jitiface/context/marks.h"

// One for each JIT, shared by its threads. It only grows.
struct mark_table {
    struct known_mark *buckets[4096];
    // Methods with handlers, all from modules that wrap exceptions alike. There are several, since any can get marked.
    uint64_t probes[16];
    uint32_t probes_added;
    uint64_t first_probe_module; // For the marks that were made before there was a probe.
};

// What one compile has asked, marked and seen.
struct mark_notes {
    VECTOR(const struct entry *) asked; // The answers that the JIT has got, in order and with repeats.
    VECTOR(struct inline_attempt {
        uint64_t inlinee;
        size_t first_asked;
    }) attempts;
    VECTOR(uint64_t) made; // The methods.
    VECTOR(struct seen_mark {
        const struct known_mark *mark;
        uint64_t context; // That of the call, where it is known.
    }) seen;              // Those that the context does not tell of yet.
    uint64_t module;      // Of the method being compiled.
};

struct recording;

void marks_begin(struct recording *recording);
// Call it before each notification is passed on.
void marks_before_notification(struct recording *recording, const struct call *call);
// Call it for each answer of the runtime's. `entry` may be NULL.
void marks_after_answer(struct recording *recording, const struct call *call, const struct entry *entry);
// Adds the marks that have been seen to the context. It asks the runtime, so it must run under a trap.
void marks_add_to_context(struct recording *recording);
// Call it, under a trap, where the method being compiled can never be unloaded.
void marks_offer_probe(struct recording *recording);

// Once a method is marked, canInline refuses it. This gives what that query would say in this compile without the mark.
// It must run under a trap.
struct unmarked_answer {
    bool is_marked, is_known;
    uint32_t can_inline;
};
struct unmarked_answer marks_can_inline(struct recording *recording, uint64_t method);

// Notes which of this compile's marks an extra JIT has made too.
void marks_note_remade(struct recording *recording, uint32_t extra, const mark_uses *uses);
// Lifts the marks that it did not make, and returns whether there are any.
bool marks_lift_for_extra(struct recording *recording, uint32_t extra, inherited_marks *marks);
