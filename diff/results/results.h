// A run's results, as a SQLite file. Every summary and report is made from it.
#pragma once

#include "diff/results/output_paths.h"
#include "diff/results/reported.h"
#include "diff/results/run_description.h"
#include "support/database.h"

// Counts of contexts, of answers, of debug ranges, of samples and of bytes; docs/output.md explains them. Each has its
// name here, and then the name that JSON and results files give it.
// clang-format off
#define TALLIES(X, AS) \
    X(compared) X(differing) X(improved) X(regressed) X(missed) X(failed) X(skipped) X(matching) X(not_matching) \
    AS(mismatched, "broken") AS(cached, "known") X(borrowed_answers) X(made_up_answers) \
    X(with_debug_findings) X(invalid_debug_ranges) X(slipped_debug_edges) X(debug_edges_checked) \
    X(debug_edges_not_checked) \
    X(samples) X(samples_not_compared) X(samples_in_diffs) X(samples_on_changes) X(samples_unmapped) \
    X(failed_in_base) X(failed_in_diff) X(without_code) X(rejected) \
    X(tried_bytes) X(inconclusive_bytes) X(of_unknown_size)
// clang-format on

struct totals {
#define X(name, ...) uint64_t name;
    TALLIES(X, X)
#undef X
    // Over the contexts that were compared.
    uint64_t metrics[SIDES][METRIC_COUNT];
    uint64_t instructions[SIDES];
};

// The stored names of the tallies, in order, and then NULL.
extern const char *const tally_names[];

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
    uint64_t selected; // Before any shard is taken.
    uint64_t left_out; // Of another release or target than the JIT, and not counted in `selected`.
    uint64_t taken;    // This shard's part of those selected.
    // By whether the context is MinOpts.
    struct totals totals[2];
    reported_totals reported[2]; // Over the same contexts as the totals' metrics.
};

// docs/formats.md gives the tables and views. Its SQL also has the function collection_path(collection).
struct results {
    struct database database;
    struct new_file file; // Of -results.
    const char *kind;
    struct run_description run;
    bool has_diff_columns;
    struct output_paths paths;
    VECTOR(struct collection_results) collections;
    sqlite3_stmt *insert_row, *insert_attachment;
    struct arena arena, scratch;
};

// Makes the empty tables. Set `kind`, `run`, `has_diff_columns` and `collections`, and leave the rest zeroes. The
// results must not move afterwards. Close them even where this fails; closing all zeroes does nothing.
bool results_open(struct results *results, const struct output_paths *paths, struct error *error);
// Whether it goes in the table, and not only in the totals. Clean rows do only for -details and -results.
bool results_keep(const struct results *results, const struct row *row);
bool results_add_row(struct results *results, const struct row *row, struct error *error);
bool results_finish(struct results *results, struct error *error);
void results_close(struct results *results);

// Appends the columns of the table `rows`, with commas between them.
void results_row_columns(struct buffer *out);
sqlite3_stmt *results_prepare_insert(struct database *database, const char *table, size_t columns);

// Whether the run was of that kind, such as "tpdiff".
bool results_are_of(const struct results *results, const char *kind);
// What the run is about: bytes of code, or for a tpdiff the instructions that the JIT executed.
uint64_t results_measure(const struct results *results, const struct totals *totals, enum side_index side);

// Some of the contexts: those of some tiers in a range of collections.
struct slice {
    size_t first, count;
    enum tiers {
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
uint64_t results_left_out(const struct results *results);
// Contexts that were taken but never judged, since -failureLimit cut the run short.
uint64_t results_not_tried(const struct results *results);
// Its file name, or its path where another collection has that name too.
const char *results_collection_name(const struct results *results, size_t collection);

#define ALL_COLLECTIONS SIZE_MAX

// A shell command with the run's JITs and all that shapes their compiles, in the results' arena. `verb` is NULL for the
// run's own. Each option of `selection` has a space before it.
const char *results_command(struct results *results, const char *verb, const char *selection, size_t collection);

// Frees the buffer, and returns a copy of its text.
const char *arena_take(struct arena *arena, struct buffer *text);
