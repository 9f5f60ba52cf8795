// Alignments: the base and diff listings side by side, a row for each pair of instructions. One lives in an arena.
#pragma once

#include "diff/listing/listing.h"

enum aligned_kind {
    ALIGNED_SAME, // The text may still differ in a data offset, and a branch in its size.
    ALIGNED_CHANGED,
    ALIGNED_REMOVED,
    ALIGNED_ADDED,
};

struct aligned_row {
    union {
        struct {
            struct instruction *base, *diff; // One is NULL in a row that is added or removed.
        };
        struct instruction *sides[2];
    };
    enum aligned_kind kind;
    bool ambiguous; // Another pairing would be as good: an insertion could slide over this row, or it is a guess.
    uint32_t point; // A place in the code of both sides, by which labels compare. It goes up after each sure pair.
};

struct aligned_rows {
    struct aligned_row *items;
    size_t count;
};

enum code_change {
    CODE_UNCHANGED,
    CODE_REGISTERS,
    CODE_REORDERED,
    CODE_CONSTANT, // Or a target.
    CODE_OTHER,
};

// A run of code rows that are not the same.
struct hunk {
    uint32_t first, count;
    struct hash signature;
};

struct alignment {
    union {
        struct {
            struct listing *base, *diff;
        };
        struct listing *sides[2];
    };
    unsigned reasons; // The verdict: a set of `enum diff_reason`.
    struct aligned_rows code, data;
    uint32_t *row_of[2]; // The row of each instruction of the base's code, and of the diff's.
    enum code_change change;
    VECTOR(struct hunk) hunks;

    // Equal for one edit made in different methods, or made a different number of times: registers, numbers, addresses,
    // labels and all names but helpers' are left out. Where no instruction changed, it stands for the reasons.
    struct hash signature;
};

// Renumbers the labels of both listings so that one point has one name, and updates their text.
struct alignment *align_listings(struct listing *base, struct listing *diff, struct arena *arena);
// Lists both outputs and aligns them. Returns NULL where they cannot be listed.
struct alignment *align_outputs(const struct output *base, const struct output *diff, struct address_namer namer,
                                struct arena *arena, struct error *error);

// The row that holds a native offset of side 0 (the base) or 1 (the diff), or NULL past the end of the code.
const struct aligned_row *alignment_row_at(const struct alignment *alignment, unsigned side, uint32_t offset);

// "unchanged", "registers only", "reordered", "a constant or target" or "other".
const char *code_change_name(enum code_change change);
