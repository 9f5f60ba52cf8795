// A run's results, as a SQLite file. Every summary and report is a view of it.
#pragma once

#include "replay/results/reported.h"
#include "replay/results/run_description.h"
#include "support/file.h"

// Counts of contexts, of answers, of debug ranges, and of samples.
// clang-format off
#define TALLIES(X) \
    X(compared) X(differing) X(improved) X(regressed) X(missed) X(failed) X(skipped) X(matching) X(not_matching) \
    X(broken) X(known) X(borrowed_answers) X(made_up_answers) \
    X(with_debug_findings) X(invalid_debug_ranges) X(slipped_debug_edges) X(debug_edges_checked) \
    X(debug_edges_not_checked) \
    X(samples) X(samples_not_compared) X(samples_in_diffs) X(samples_on_changes) X(samples_unmapped)
// clang-format on

struct totals {
#define X(name) uint64_t name;
    TALLIES(X)
#undef X
    // Over the contexts that were compared.
    uint64_t metrics[SIDES][METRIC_COUNT];
    uint64_t instructions[SIDES];
};

union totals_view {
    struct totals totals;
    uint64_t numbers[sizeof(struct totals) / sizeof(uint64_t)];
};

void totals_add(struct totals *sum, const struct totals *more);
// Every context that got a row.
uint64_t totals_tried(const struct totals *totals);

struct collection_results {
    const char *path;
    struct hash identity;
    uint64_t selected, unfit; // As in `struct collection`.
    uint64_t taken;           // This shard's part of those selected.
    // By whether the context is MinOpts.
    struct totals totals[2];
    reported_totals reported[2]; // Over the same contexts as the totals' metrics.
};

// The same for a collection wherever it lies.
struct hash collection_identity(const struct store *store);

// Besides the tables of docs/results.md, its SQL has the functions collection_path(collection), and
// place(collection, context), which gives "#7", or "name.db#7" where there are several collections.
struct results {
    struct database database;
    struct new_file file; // Of -results.
    const char *kind;
    struct run_description run;
    bool has_diff_columns;
    bool keeps_clean_rows; // Otherwise those count only in the totals, which is quicker.
    VECTOR(struct collection_results) collections;
    sqlite3_stmt *insert_row, *insert_attachment;
    struct arena arena, scratch;
};

// Close it even where this fails. Closing all zeroes does nothing.
bool results_create(struct results *results, const char *kind, bool has_diff_columns, const struct workload *workload,
                    const struct sides *sides, struct error *error);
// The part of that which makes the empty tables. The results must not move afterwards.
bool results_begin(struct results *results, struct error *error);
// Whether it would go in the table, and not only in the totals.
bool results_keep(const struct results *results, const struct row *row);
// `store` is the row's collection.
bool results_add(struct results *results, const struct row *row, struct store *store, struct error *error);
bool results_finish(struct results *results, struct error *error);
void results_close(struct results *results);

sqlite3_stmt *results_prepare_insert(struct database *database, const char *table, size_t columns);

// Whether this is a tpdiff.
bool results_count_instructions(const struct results *results);
// The name, base count and diff count of its functions. Those without a name are one row.
#define CHANGED_FUNCTIONS \
    "SELECT * FROM (SELECT name, sum(base) AS base, sum(diff) AS diff FROM functions GROUP BY name)" \
    " WHERE base != diff ORDER BY abs(diff - base) DESC, name"

// Some of the contexts: those of some tiers in a range of collections.
struct slice {
    size_t first, count;
    enum {
        FULL_OPTS_TIERS,
        MIN_OPTS_TIERS,
        ALL_TIERS
    } tiers;
};

struct totals slice_totals(const struct results *results, struct slice slice);
// Sorted by name. The items are in the results' arena.
reported_totals slice_reported(struct results *results, struct slice slice);
// Those two, of all contexts.
struct totals results_totals(const struct results *results);
reported_totals results_reported(struct results *results);
uint64_t results_unfit(const struct results *results);
// Contexts that were taken but never judged, since -failureLimit cut the run short.
uint64_t results_not_tried(const struct results *results);
// Its file name, or its path where another collection has that name too.
const char *results_collection_name(const struct results *results, size_t collection);
// Appends the start of a shell command like the run's: the verb, the JITs and all that shapes their compiles.
void results_quote_start(const struct results *results, struct buffer *out);
// Appends a shell command that repeats the run for one context; or for the whole collection, where `context` is 0.
void results_repro(const struct results *results, uint32_t collection, uint32_t context, struct buffer *out);
bool results_miss_too_often(const struct results *results);
int results_exit_code(const struct results *results);
