// In a worker, aligns the sides of a differing context, checks its debug ranges, weighs it, and gives its row what the
// terminal and the reports need to show it.
#pragma once

#include "diff/debug/debug_check.h"
#include "diff/listing/alignment.h"
#include "diff/profile/profile.h"
#include "diff/results/facts.h"
#include "replay/engine/engine.h"
#include "replay/run/run.h"

// One worker's. Set `config`, and zero the rest.
struct explainer {
    const struct run_config *config;
    struct best_examples best;
    struct buffer text, compressed;
    struct profile *profile; // Or NULL.
};

// `results` are the compiles that gave the row its result: one for each side where it has reasons, and else at least
// the one whose debug ranges -check-debug wants, as the last. Nothing here changes the row's result or its reasons, and
// a crash or a hang here costs only this work.
void explain_row(struct explainer *explainer, const struct worker_state *worker, const struct compile_result *results,
                 size_t count, struct row *row);

// What the JIT tells only when a setting asks for it. Both are NULL where the compile missed, failed or made other code
// than the first.
struct recompiled {
    const struct output *rich; // Made under RichDebugInfo.
    const char *printed;
};

// Compiles once more a context of which `first` made code. With `disassemble`, the JIT is asked for its listing too.
struct recompiled recompile(const struct worker_state *worker, const struct compile_result *first, bool disassemble);

// Gives the output the inline tree and the rich mappings of another, which may be NULL.
void take_inline_scopes(struct output *output, const struct output *from);

// These name things in the present context, and load its names only when one is asked for.
struct address_namer address_namer_of(const struct worker_state *worker);
struct address_namer method_namer_of(const struct worker_state *worker);

// These check debug ranges, and put the counts and the findings in the row. The first takes one compile by itself, with
// its inline scopes, and does nothing where that made no code.
void check_ranges_of(const struct worker_state *worker, const struct compile_result *result, struct row *row);
void check_ranges_across(const struct worker_state *worker, const struct alignment *alignment, struct row *row);
// The same where there is no finding. Otherwise it leaves the row as it is, and returns false.
bool ranges_are_clean(const struct worker_state *worker, const struct alignment *alignment, struct row *row);

// Reads the samples of -profile in the parent, from which the workers inherit them. They are matched against the code
// of all the collections, whatever is selected, so that every shard has the same profile. Puts its counts in the
// results.
struct profile *read_run_profile(struct run *run, struct error *error);
uint64_t samples_of(const struct profile *profile, const struct row *row);

// Gives the row of a differing context its callers and its samples on changed instructions. Returns the weight of each
// row of the aligned code, or NULL where there is none or neither side has the code that ran. `alignment` is NULL where
// only one side made code, and `profile` where the run has none.
const struct profile_weight *weigh_diff(const struct profile *profile, const struct worker_state *worker,
                                        const struct alignment *alignment, struct row *row);
