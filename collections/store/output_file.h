// The rules for every file that the user names as an output: it replaces no input, no collection unless -force is
// given, and nobody can read it who cannot read all the sources.
#pragma once

#include "jitiface/context/context.h"
#include "support/file.h"
#include "support/text.h"

struct output_rules {
    word_list sources;        // The collections or results files that the outputs are made from.
    word_list other_inputs;   // A path may be NULL.
    const char *context_list; // Or NULL.
    bool force;
};

// Call it once, before any of the others.
void output_rules_set(const struct output_rules *rules);

// Fails if the path, which may be NULL, must not be written or removed. This alone decides that.
bool check_output_path(const char *path, struct error *error);

// The mode for a new file at the path. It has only what all the sources allow.
mode_t output_mode(const char *path);

// As `new_file_open`. The path is checked now, and again at the commit.
bool output_open(struct new_file *file, const char *path, struct error *error);
// For a file that is written as the run goes. `flags` is O_TRUNC, O_APPEND or O_EXCL. Returns a descriptor, or -1.
int output_open_in_place(const char *path, int flags, struct error *error);

// Writes a collection of one context, unless that very collection is there already.
bool output_save_context(const char *path, const struct context *context, struct error *error);
