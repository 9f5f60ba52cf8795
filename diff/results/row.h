// What became of one context in a run.
#pragma once

#include "diff/results/attachments.h"
#include "jitiface/context/context.h"

enum result {
    RESULT_SUCCESS, // Code; or no code, for the same reason as in the recording.
    RESULT_SKIPPED,
    RESULT_MISS,
    RESULT_ERROR,
    RESULT_COUNT,
};

// One side's part. Plain data.
struct side_result {
    enum result result;
    uint32_t borrowed, made_up;
    bool known;            // It came from the recording or the cache, without a compile.
    bool reusable;         // It depends on nothing outside the cache's key.
    uint64_t instructions; // Executed in the JIT, where they were counted.
    struct summary summary;
};

enum recording_match {
    MATCH_UNCHECKED,
    MATCH_YES,
    MATCH_NO,
    MATCH_MISMATCHED, // No, though this is the recording JIT with the recorded settings.
};

// Text or data that goes with a row, such as a listing.
struct attachment {
    const char *kind;
    const void *bytes; // Followed by a zero byte.
    size_t size;
};

// The summary prints this many diffs, so workers must explain at least the best examples; see `row_example_rank`.
enum {
    TERMINAL_EXAMPLES = 2,
    TERMINAL_HANDFUL = 10, // Where -c or -name selects no more than this, each diff is printed whole.
};

// Why a query had no answer.
#define MISS_UNRECORDED "unrecorded"
#define MISS_UNUSABLE "unusable"
#define MISS_VECTOR_WIDTH "vector width"

struct row {
    struct row_facts {
        uint32_t collection; // From 0.
        uint32_t context;
        uint32_t size; // Of its entries in memory.
        enum tier tier;
        struct side_result sides[SIDES]; // A run with one JIT has only the base.
        enum recording_match match;
        unsigned reasons; // A set of `enum diff_reason`.
        struct debug_counts {
            uint32_t invalid, slips;       // The two kinds of finding.
            uint32_t checked, not_checked; // Edges of ranges.
        } debug;
        struct {
            uint64_t samples, on_changes;
            bool unmapped; // Neither side has the code that ran, so no sample can be put on an instruction.
        } profile;
    } facts;
    const char *failure; // The crash's signature, the assert's text or the missing question; or NULL.
    VECTOR(struct attachment) attachments;

    // These do not pass between processes, and only a row that `results_keep` keeps needs them.
    const char *name;
    struct hash hash;
    uint32_t recorded_bytes;            // Of code.
    const char *miss_query, *miss_kind; // Of a context that missed.
    const char *no_code;                // Of one without code: the CorJitResult's name, or "exception".
};

static inline uint32_t row_findings(const struct row *row)
{
    return row->facts.debug.invalid + row->facts.debug.slips;
}

// The worse of the sides' results.
enum result row_result(const struct row *row);
// Whether it was compared and showed nothing to look into.
bool row_is_clean(const struct row *row);
// Whether both sides came to a like end, so that their metrics and instructions count in the totals.
bool row_is_measured(const struct row *row);
// Whether every side rejected the method in the recorded way, or met the runtime's exception.
bool row_is_without_code(const struct row *row);
// Among the diffs whose size changed in one direction, the lowest makes the best example: it is in the code, and short.
uint64_t row_example_rank(const struct row *row);
const char *result_name(enum result result);

// Copies the bytes. Nothing is attached where there are none.
void row_attach(struct row *row, const char *kind, const void *bytes, size_t size, struct arena *arena);
// NULL where there is none.
const struct attachment *row_attachment(const struct row *row, const char *kind);

// Between processes of one run. What is read points into the reader's bytes.
void row_write(const struct row *row, struct buffer *out);
bool row_read(struct row *row, struct reader *reader, struct arena *arena);
