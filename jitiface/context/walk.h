// Visits the words of an entry with their names and types. Safe on any words, however damaged.
#pragma once

#include "jitiface/context/entry.h"

enum entry_part {
    PART_KEY,
    PART_ANSWER,
};

struct visit {
    enum {
        VISIT_VALUE,
        VISIT_BYTES, // An array of narrow scalars, or a string.
        VISIT_NULL,  // A null pointer.
        VISIT_OPEN,  // Any other pointee or array. Its content follows, and then VISIT_CLOSE.
        VISIT_CLOSE,
    } event;
    const struct step *step;
    const char *name;      // The step's, or else that of the nearest step around it that has one.
    const char *parameter; // The name of the outermost step.
    // The value; for an array, the word that holds its count + 1. They point into the entry, so a visitor of an entry
    // that it owns may edit through them.
    uint64_t *word;
    uint8_t *bytes;
    size_t size; // Of `bytes`.
};

typedef void visitor(void *state, const struct visit *visit);

// Returns whether the words fit the plan. `visit` may be NULL.
bool plan_walk(const struct plan *plan, const uint64_t *words, size_t count, visitor *visit, void *state);
bool entry_walk(const struct interface *interface, const struct entry *entry, enum entry_part part, visitor *visit,
                void *state);
bool entry_is_well_formed(const struct interface *interface, const struct entry *entry);

// The first value or bytes of that name. `word` is NULL where there is none.
struct visit entry_find(const struct interface *interface, const struct entry *entry, enum entry_part part,
                        const char *name);
// 0 where there is none.
uint64_t entry_value(const struct interface *interface, const struct entry *entry, enum entry_part part,
                     const char *name);

// In a context value: the method being compiled.
#define ROOT_CONTEXT 1

// Whether the value is a handle that is valid only in its own compile, so that no other context can share it.
bool visit_is_private(const struct visit *visit);
// Whether that part of the entry holds such a value.
bool entry_is_private(const struct interface *interface, const struct entry *entry, enum entry_part part);
