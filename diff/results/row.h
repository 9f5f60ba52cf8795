// The result of one context in a run, with all that a worker found out about it.
#pragma once

#include "diff/results/fields.h"
#include "jitiface/context/context.h"
#include "jitiface/side.h"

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
    uint32_t borrowed, made_up; // Answers to queries that the context lacks.
    bool cached;                // It came from the recording or the cache, without a compile.
    bool reusable;              // It depends on nothing outside the cache's key.
    uint64_t instructions;      // Executed in the JIT, where they were counted.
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
    bool is_record; // `kind` is a table, and the bytes are the fields of a record to insert there.
};

// These kinds are for the parent process only, and are not stored.
#define ATTACHMENT_PRINTED(side) ((side) == BASE ? "base printed" : "diff printed")
#define ATTACHMENT_COVERAGE "determinism coverage"
// The metrics that a JIT reported: for each, a sized string and a double.
#define ATTACHMENT_METRICS(side) ((side) == BASE ? "base metrics" : "diff metrics")
// The start of a unified diff, and a unified diff with every line.
#define ATTACHMENT_SHORT_DIFF "short diff"
#define ATTACHMENT_WHOLE_DIFF "whole diff"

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
            uint32_t invalid, shifted;     // The two kinds of finding.
            uint32_t checked, not_checked; // Endpoints of ranges.
        } debug;
        struct {
            uint64_t samples, on_changes;
            bool unmapped; // Neither side has the code that ran, so no sample can be put on an instruction.
        } profile;
    } facts;
    const char *failure; // The crash's signature, the assert's text or the missed query; or NULL.
    struct row_miss {
        const char *query, *kind, *callee; // The callee is the method that the query was about, or NULL.
    } miss;
    VECTOR(struct attachment) attachments;

    // These do not pass between processes, and only a row that `results_keep` keeps needs them.
    const char *name;
    struct hash hash;
    uint32_t recorded_bytes; // Of code.
    const char *no_code;     // Of one without code: the CorJitResult's name, or "exception".
};

static inline uint32_t row_findings(const struct row *row)
{
    return row->facts.debug.invalid + row->facts.debug.shifted;
}

// The worse of the sides' results.
enum result row_result(const struct row *row);
// Whether there is an outcome to compare. A skipped method has none, unless the JIT that skips it had compiled it in
// the recording.
bool row_is_compared(const struct row *row);
// Whether it was compared and showed nothing to look into.
bool row_is_clean(const struct row *row);
// Whether both sides made code, or neither did, so that their metrics and instructions count in the totals.
bool row_is_measured(const struct row *row);
// Whether every side rejected the method in the recorded way, or met the runtime's exception.
bool row_is_without_code(const struct row *row);
// The size of the base's code, or where it made none of the recorded code. 0 where neither is known.
uint32_t row_code_bytes(const struct row *row);
// -1 where the diff side has less code than the base, 1 where it has more, and else 0.
int row_growth_sign(const struct row *row);
// Among the diffs whose size changed in one direction, the lowest makes the best example: it is in the code, and short.
uint64_t row_example_rank(const struct row *row);
const char *result_name(enum result result);

// Copies the bytes. Nothing is attached where there are none.
void row_attach(struct row *row, const char *kind, const void *bytes, size_t size, struct arena *arena);
// NULL where there is none.
const struct attachment *row_attachment(const struct row *row, const char *kind);
// Adds a record for a table, of numbers and text. ROW_KEY gives its first two fields.
void row_add_record(struct row *row, const char *table, const struct field *fields, struct arena *arena);
#define ROW_KEY(row) NUMBER("collection", (row)->facts.collection), NUMBER("context", (row)->facts.context)

// Between processes of one run. What is read points into the reader's bytes.
void row_write(const struct row *row, struct buffer *out);
bool row_read(struct row *row, struct reader *reader, struct arena *arena);
