// What list, show and stats share: they take the selected contexts, and print.
#pragma once

#include "collections/selection/selection.h"

// Appends to `out`, which is printed in pieces.
typedef bool browser(struct selection *selection, struct buffer *out, struct error *error);

// What was appended before a failure is printed too.
bool browse_contexts(const struct selector *selector, browser *browse, struct error *error);

// Prints and empties the buffer once it is large.
bool print_when_full(struct buffer *out, struct error *error);

// Appends a line for each collection that holds answers beyond its contexts' own. It looks in the selected packs, and
// in those where a copy puts such answers.
void append_spare_answer_notes(struct buffer *out, struct selection *selection);

// `PATH:` where several collections are named, and else nothing.
void append_collection_prefix(struct buffer *out, const struct selection *selection,
                              const struct selected_pack *selected);
