// Writes a new collection from the contexts of others: all that merge, copy and strip do.
#pragma once

#include "collections/selection/selection.h"

struct transfer_config {
    enum transfer_kind {
        TRANSFER_MERGE, // All of every collection.
        TRANSFER_COPY,  // What is selected, or all; and what can be saved, where the collection is damaged.
        TRANSFER_STRIP, // What is not selected.
    } kind;
    const struct selector *selector;
    const char *output;
    bool keep_answers; // Those that the contexts can borrow.
};

// Says what it wrote. Where it saved only a part, it returns false with an empty message.
bool transfer_contexts(const struct transfer_config *config, struct error *error);
