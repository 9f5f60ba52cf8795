// A run's results: its description and totals in memory, and its rows and their facts in a SQLite database. Every
// summary and report is made from them.
#pragma once

#include "diff/results/outputs.h"
#include "diff/results/run_description.h"
#include "diff/results/totals.h"

struct collection_results {
    const char *path;
    struct hash identity;
    uint64_t selected; // Before any shard is taken.
    uint64_t left_out; // Of another release or target than the JIT, and not counted in `selected`.
    uint64_t taken;    // This shard's part of those selected.
    // By whether the context is MinOpts.
    struct totals totals[2];
    metric_totals jit_metrics[2]; // Over the same contexts as the totals' metrics.
};

// Functions that take no error leave a SQLite failure in `database`, where a later one finds it.
struct results {
    struct database database;
    struct new_file file; // Of -results.
    struct new_file outputs[RESULTS_OUTPUT_COUNT];
    const char *kind;
    struct run_description run;
    bool has_diff_columns;
    struct output_paths paths;
    VECTOR(struct collection_results) collections;
    VECTOR(struct insertion) insertions;
    struct arena arena, scratch;
};

// Makes the empty tables. Set `kind`, `run`, `has_diff_columns` and `collections`, and leave the rest zeroes. Close the
// results even where this fails; closing all zeroes does nothing.
bool results_open(struct results *results, const struct output_paths *paths, struct error *error);
// Whether the row is stored, and not only counted in the totals. Clean rows are stored only for -details and -results.
bool results_keep(const struct results *results, const struct row *row);
bool results_add_row(struct results *results, const struct row *row, struct error *error);
// Makes the indexes and the views, after the last row.
bool results_finish(struct results *results, struct error *error);
void results_close(struct results *results);

// Creates the table where it is new. Every insertion into one table must have the same fields in the same order.
void results_insert(struct results *results, const char *table, const struct field *fields);

// Whether the run was of that kind, such as "tpdiff".
bool results_are_of(const struct results *results, const char *kind);
// What the run is about: bytes of code, or for a tpdiff the instructions that the JIT executed.
uint64_t results_measure(const struct results *results, const struct totals *totals, enum side_index side);

// Some of the contexts: those of some tiers in a range of collections.
struct slice {
    size_t first, count;
    enum tiers {
        FULL_OPTS_TIERS = 1,
        MIN_OPTS_TIERS = 2,
        ALL_TIERS = FULL_OPTS_TIERS | MIN_OPTS_TIERS,
    } tiers;
};

struct slice results_whole(const struct results *results);
struct totals slice_totals(const struct results *results, struct slice slice);
struct totals results_totals(const struct results *results);
// Sorted by name. The items are in the results' arena.
metric_totals slice_jit_metrics(struct results *results, struct slice slice);

#define ALL_COLLECTIONS SIZE_MAX

// The one place where a command to repeat something is formed. It has the run's JITs and all that shapes their
// compiles, and is in the results' arena. `verb` is NULL for the run's own. Each option of `selection` has a space
// before it.
const char *results_command(struct results *results, const char *verb, const char *selection, size_t collection);
