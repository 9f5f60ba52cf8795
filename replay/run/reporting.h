// Joins results and reports to the configuration, the JITs and the collections, of which they know nothing.
#pragma once

#include "diff/results/headline.h"
#include "diff/results/outputs.h"
#include "replay/engine/engine.h"
#include "replay/run/config.h"
#include "support/progress.h"

// Fails where two outputs would go to one place.
bool reporting_check_paths(const struct run_config *config, struct error *error);
// The descriptor for the summary and the log's lines: the standard output, unless another output goes there.
int reporting_console(const struct run_config *config);
// The file that a side's JitStdOutFile names, or NULL.
const char *reporting_printed_path(const struct run_config *config, enum side_index side);

// The same for a collection wherever it lies.
struct hash collection_identity(const struct store *store);

// Opens the results of a run. Close them even where this fails.
bool results_create(struct results *results, const char *kind, bool has_diff_columns, const struct run_config *config,
                    struct engine *engine, struct error *error);
// Adds the row, with what `store`, its collection, knows of the context.
bool results_add(struct results *results, const struct row *row, struct store *store, struct error *error);
// As -v and -w ask.
bool log_open(struct log *log, const struct run_config *config, struct error *error);

// Passes on what the JITs print, one whole compile at a time, so that workers' dumps never interleave. It goes where
// the summary does, or is appended to the file that a side's JitStdOutFile names. All zeroes is closed.
struct printed {
    const char *paths[SIDES];
    int files[SIDES];
};

bool printed_open(struct printed *printed, const struct run_config *config, struct error *error);
bool printed_pass_on(struct printed *printed, const struct row *row, struct progress *progress, struct error *error);
void printed_close(struct printed *printed);
