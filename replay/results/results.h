// A run's results, as a SQLite file. Every summary and report is a view of it.
#pragma once

#include "replay/results/row.h"
#include "replay/run/sides.h"

// Counts of contexts, and then of answers.
// clang-format off
#define TALLIES(X) \
    X(compared) X(differing) X(improved) X(regressed) X(missed) X(failed) X(skipped) X(matching) X(not_matching) \
    X(broken) X(known) X(borrowed_answers) X(made_up_answers)
// clang-format on

struct totals {
#define X(name) uint64_t name;
    TALLIES(X)
#undef X
    // Over the contexts that were compared.
    uint64_t metrics[SIDES][METRIC_COUNT];
    uint64_t instructions[SIDES];
};

struct collection_results {
    const char *path;
    uint64_t taken, unfit;
    struct totals totals[2]; // By whether the context is MinOpts.
};

struct results {
    struct database database;
    const char *kind;
    bool has_diff_columns;
    bool keeps_clean_rows; // Otherwise those count only in the totals, which is quicker.
    VECTOR(struct collection_results) collections;
    sqlite3_stmt *insert_row, *insert_attachment;
    struct arena arena, scratch;
};

// Close it even where this fails. Closing all zeroes does nothing.
bool results_create(struct results *results, const char *kind, bool has_diff_columns, const struct workload *workload,
                    const struct sides *sides, struct error *error);
// `store` is the row's collection.
bool results_add(struct results *results, const struct row *row, struct store *store, struct error *error);
bool results_finish(struct results *results, struct error *error);
void results_close(struct results *results);

struct totals results_totals(const struct results *results);
int results_exit_code(const struct results *results);
