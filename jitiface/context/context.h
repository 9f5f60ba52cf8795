// A method context: all that one compile asked and was told, and a summary of what it made.
#pragma once

#include "jitiface/context/entry.h"
#include "jitiface/settings.h"

// What the contexts that one JIT compiled in one process have in common. Their handles mean nothing elsewhere.
struct process {
    struct hash identity; // Random, so that it survives merging and copying.
    const struct interface *interface;
    struct target target;
    uint32_t pid;
    struct hash jit_hash; // Of the recording JIT's file.
    const char *jit_name;
    struct settings settings; // Those that the JIT asked for and that were not at their defaults.
};

// How a compile ended. Stores hold these numbers.
enum outcome {
    OUTCOME_CODE,
    OUTCOME_REJECTED, // compileMethod returned an error, as it does for invalid IL.
    OUTCOME_THREW,    // An exception of the runtime's left compileMethod.
    OUTCOME_SKIPPED,  // The JIT declined, as it does for another target.
    OUTCOME_UNKNOWN,  // Of a recording: it never finished, or the context has been edited since.
    // Only a replay ends in these ways.
    OUTCOME_MISS,
    OUTCOME_ASSERT,
    OUTCOME_INVALID, // The JIT broke the interface's rules, or let an exception of its own escape.
    OUTCOME_CRASH,   // The JIT ended its process, or hung.
};

// Stores hold these in this order.
#define METRICS(X) \
    X(METRIC_CODE_BYTES, "ActualCodeBytes") \
    X(METRIC_COLD_BYTES, "ColdCodeBytes") \
    X(METRIC_DATA_BYTES, "ReadOnlyDataBytes") \
    X(METRIC_GC_BYTES, "GCInfoBytes") \
    X(METRIC_EH_CLAUSES, "EHClauseCount") \
    X(METRIC_INLINES, "InlineCount")

enum metric {
    METRICS(AS_CONSTANT) METRIC_COUNT
};

// Has no padding, so it can be hashed and compared as bytes.
struct summary {
    struct hash digest; // Of the output, where the outcome is code.
    enum outcome outcome;
    uint32_t result; // What compileMethod returned.
    uint32_t metrics[METRIC_COUNT];
};

// Stores hold these numbers. The names are the JIT's own.
#define TIERS(X) \
    X(TIER_FULL_OPTS, "FullOpts") \
    X(TIER_MIN_OPTS, "MinOpts") \
    X(TIER_0, "Tier0") \
    X(TIER_0_INSTRUMENTED, "Instrumented Tier0") \
    X(TIER_1, "Tier1") \
    X(TIER_1_INSTRUMENTED, "Instrumented Tier1") \
    X(TIER_1_OSR, "Tier1-OSR") \
    X(TIER_1_OSR_INSTRUMENTED, "Instrumented Tier1-OSR") \
    X(TIER_SWITCHED_TO_FULL_OPTS, "Tier-0 switched to FullOpts") \
    X(TIER_SWITCHED_TO_MIN_OPTS, "Tier-0 switched MinOpts")

enum tier {
    TIERS(AS_CONSTANT) TIER_COUNT
};

enum context_flag {
    CONTEXT_AHEAD_OF_TIME = 1 << 0,
    CONTEXT_AMBIGUOUS = 1 << 1,     // Some query got two answers.
    CONTEXT_THROWS = 1 << 2,        // Some call threw.
    CONTEXT_UNDESCRIBED = 1 << 3,   // The JIT called a method that has no description.
    CONTEXT_LATE_SETTINGS = 1 << 4, // The JIT read a setting during the compile. Only the recorder can tell.
};

struct context {
    const struct process *process;
    // The request, then the others in the order that they were first given.
    const struct entry **entries;
    uint32_t count;
    uint32_t own_count; // Any after this many were added for other JITs or settings.
    struct summary recorded;

    // `context_describe` works these out from the entries.
    uint32_t flags;
    enum tier tier;
    uint32_t handle_megabytes; // Ahead of time, every handle lies below this many.
};

// Call this after making or editing a context's entries.
void context_describe(struct context *context);

// Whether the entries are all that their descriptions say, and so safe to answer from.
bool context_check(const struct context *context, struct error *error);

// Covers all that decides a compile: the description's GUID, the target, the settings and the entries.
struct hash context_hash(const struct context *context);

// Of the entries, in memory.
size_t context_size(const struct context *context);

// The first entry of that query, or NULL.
const struct entry *context_find(const struct context *context, const struct query *query);
// What getJitFlags answered. Needs only the entries.
uint64_t context_jit_flags(const struct interface *interface, const struct context *context);
bool jit_flags_are_ahead_of_time(const struct interface *interface, uint64_t flags);
bool jit_flags_forbid_inlining(const struct interface *interface, uint64_t flags);
// The method being compiled.
uint64_t context_method(const struct context *context);
uint32_t context_il_size(const struct context *context);

// All but the digest.
struct summary summary_of(enum outcome outcome, uint32_t result, const struct output *output);

// Whether two compiles ended alike, with equal outputs.
static inline bool summaries_match(const struct summary *a, const struct summary *b)
{
    return a->outcome == b->outcome && a->result == b->result && hash_equal(a->digest, b->digest);
}

const char *metric_name(enum metric metric);
const char *tier_name(enum tier tier);
bool tier_is_min_opts(enum tier tier);
// With copies of its entries, so that it outlives its pack.
struct context context_copy(const struct context *context, struct arena *arena);
// The context, followed by copies of those entries whose keys it lacks.
struct context context_with(const struct context *context, const struct entry *const *more, size_t count,
                            struct arena *arena);
