// Weighs contexts and their instructions by the samples of -profile. The parent reads it, and the workers inherit it.
#pragma once

#include "diff/listing/alignment.h"
#include "diff/profile/profile.h"
#include "replay/run/run.h"

// Against the code of all the collections, whatever is selected, so that every shard has the same profile. Puts its
// counts in the results.
struct profile *read_run_profile(struct run *run, struct error *error);

uint64_t samples_of(const struct profile *profile, const struct row *row);

// Gives the row of a differing context its callers and its samples on changed instructions. Returns the weight of each
// row of the aligned code, or NULL where there is none or neither side has the code that ran. `alignment` is NULL where
// only one side made code, and `profile` where the run has none.
const struct profile_weight *weigh_diff(const struct profile *profile, const struct worker_state *worker,
                                        const struct alignment *alignment, struct row *row);
