// A run's results, as a SQLite file. Every summary and report is a view of it.
#pragma once

#include "replay/results/reported.h"
#include "replay/results/run_description.h"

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
    // By whether the context is MinOpts.
    struct totals totals[2];
    reported_totals reported[2]; // Over the same contexts as the totals' metrics.
};

struct results {
    struct database database;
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
// `store` is the row's collection.
bool results_add(struct results *results, const struct row *row, struct store *store, struct error *error);
bool results_finish(struct results *results, struct error *error);
void results_close(struct results *results);

struct totals results_totals(const struct results *results);
// Of all collections. The items are in the results' arena.
reported_totals results_reported(struct results *results);
// Contexts that were taken but never judged, since -failureLimit cut the run short.
uint64_t results_not_tried(const struct results *results);
// Appends a shell command that repeats the run for one context; or for the whole collection, where `context` is 0.
void results_repro(const struct results *results, uint32_t collection, uint32_t context, struct buffer *out);
int results_exit_code(const struct results *results);
