// What a run was asked to do: enough to say what was compared and to repeat it, on a machine that has only the results.
#pragma once

#include "jitiface/settings.h"
#include "jitiface/side.h"
#include "support/hash.h"
#include "support/text.h"

struct side_description {
    const char *jit;           // As the user gave it. A diff side that is a private copy has the base's.
    struct hash content, file; // Of all its libraries, and of its own file.
    struct settings settings;  // Those that the JIT took from the environment, as plain ones, and then the options.
    bool relocated;            // The path is no longer the run's own.
};

// Of the whole trace, in every shard. The first two do not depend on the collections.
// clang-format off
#define PROFILE_COUNTS(X) \
    X(samples) X(map_lines) X(attributed) X(guessed) X(ranges) X(invalid_ranges) X(matched_map_lines) \
    X(ambiguous_map_lines)
// clang-format on

// All zeroes without -profile.
struct profile_counts {
#define X(name) uint64_t name;
    PROFILE_COUNTS(X)
#undef X
};

struct run_description {
    const char *version;        // Ours.
    const char *command;        // The whole command line, quoted for a shell.
    const char *selection;      // The options that select contexts, each after a space and quoted for a shell.
    struct hash selection_hash; // Of what they say, whatever the path of a .mcl file.
    const char *verb_options;   // Those of the verb's own that were given, without paths.
    struct side_description sides[SIDES];
    size_t side_count;
    bool private_copy; // There was no -diff.
    bool borrows, ignores_stored_config, checks_debug;
    struct profile_counts profile;
    uint64_t rebase;
    word_list interface_files;
    double miss_limit;      // In percent; below 0 for none.
    uint64_t shard, shards; // From 1. Both are 0 for a whole run, and for shards that have been merged.
};

// What keeps two runs from being parts of one, such as "base JIT"; or NULL. Paths and shards play no part.
const char *run_difference(const struct run_description *a, const struct run_description *b);

// Appends a space, and the word quoted for a shell.
void quote_word(struct buffer *out, const char *word);
// Likewise, all the options that shape a compile: the JITs, their settings and the rest.
void run_quote_options(const struct run_description *run, struct buffer *out);
