// What summary.md and index.html both show. All of its text is raw: each format escapes it.
//
// While a view is open, the results have three more tables:
// - `diffs`: each differing context, with its edit;
// - `edits`: each group of diffs that are the same edit, from the most common, with the diff that is its example;
// - `listed`: the contexts that the page lists, with the most important as row 1.
#pragma once

#include "diff/results/results.h"

// In the first line of each of the two files, so that a later report knows them for ours.
#define REPORT_MARK "<!-- A report of replay. -->"

// A table.
struct section {
    const char *title;
    const char *gist;           // Shown beside the title while the table is folded.
    const char *types;          // A letter for each column: `t` text, `c` code or a name, `n` a number.
    VECTOR(const char *) cells; // Row by row, from the headings on.
    bool open;
};

struct view {
    struct results *results;
    const char *headline;
    word_list remarks;
    VECTOR(struct section) sections;
    struct arena arena;
};

// A failure of SQLite's is left in the database for the caller to check.
void view_open(struct view *view, struct results *results);
void view_close(struct view *view);

// With thousands separated. A change has a sign unless it is 0.
const char *view_number(struct view *view, uint64_t number);
const char *view_change(struct view *view, int64_t change);
// The change, as a share of the base; empty where the base is 0.
const char *view_percent(struct view *view, double base, double diff);
// Its name; where there are several, after its number from 1.
const char *view_collection(struct view *view, size_t collection);
// As `results_repro`.
const char *view_repro(struct view *view, uint32_t collection, uint32_t context);
