// What an output says of a run, before it has a format: the verdict, remarks, and sections. The terminal's text,
// Markdown, HTML and JSON each render one. All of its text is raw, and each format escapes it.
//
// The sections come from topics. A topic is one file, which defines its lists as SQL views and says how to show them.
#pragma once

#include "diff/results/numbers.h"
#include "diff/results/results.h"

enum audience {
    FOR_TERMINAL,
    FOR_REPORT,
    FOR_JSON,
};

// A diff, or another piece of a listing.
struct example {
    const char *label, *method, *text;
    const char *command; // Repeats it.
};

// A table; or, where there are no `types`, examples or lines for the terminal.
struct section {
    const char *title;
    const char *subtitle; // Or NULL.
    // A letter for each column: `t` text, `c` code or a name, `n` a number, `s` a change, `x` a context, and `e` one
    // context as an example of the row. A capital marks a column that the terminal leaves out; `outline_table` removes
    // it.
    const char *types;
    word_list cells; // Row by row, from the headings on.
    bool open;       // A report shows it unfolded.
    VECTOR(struct example) examples;
    word_list lines;
};

struct json_list {
    const char *name, *sql;
};

struct outline {
    struct results *results;
    struct arena *arena;
    enum audience audience;
    struct totals totals;
    const char *verdict, *cure; // As in verdict.h.
    word_list remarks;          // They hold no text of the user's.
    VECTOR(struct section) sections;
    VECTOR(struct json_list) json_lists;
};

// The results must be finished, and the outline lasts as long as they do. Here and in every renderer, a failure of
// SQLite's is left in the database for the caller to check.
struct outline outline_of(struct results *results, enum audience audience);
// Stores the views of all topics in the results.
void outline_create_views(struct database *database);

// The rest is for topics.

struct topic {
    const char *views; // Or NULL. They are stored, so they avoid syntax that an older SQLite cannot parse, such as ->>.
    void (*add)(struct outline *outline);
};

extern const struct topic totals_topic, failures_topic, determinism_topic, profile_topic, tpdiff_topic, changes_topic,
    misses_topic, debug_ranges_topic;

PRINTF_LIKE(2) void outline_remark(struct outline *outline, const char *format, ...);
// Adds the remark "WHAT: COUNT" and `rest`, unless the count is 0.
void outline_count(struct outline *outline, const char *what, uint64_t count, const char *rest);

#define ADD_ROW(outline, section, ...) outline_row(outline, section, (const char *[]){__VA_ARGS__})
void outline_row(struct outline *outline, struct section *section, const char *const *cells);
// Adds the section, unless it has only headings.
void outline_table(struct outline *outline, struct section section);

// Adds a table of a query's first rows, with its columns' names as the headings. A context is given by its `id`.
void outline_list(struct outline *outline, struct section section, unsigned terminal_rows, unsigned report_rows,
                  const char *sql);
// Adds an array of a query's first rows to the JSON.
void outline_json_list(struct outline *outline, const char *name, const char *sql);
// Adds an example for each row of a query, whose columns are a context's `id`, a label, the method and the text.
// Returns whether there were any.
bool outline_examples(struct outline *outline, struct section section, const char *sql);
// Adds the contexts of one `status`, counted by their `cause`.
void outline_causes(struct outline *outline, struct section section, unsigned terminal_rows, const char *status);

// Contexts in groups by their cause. The terminal explains the smallest context of each.
struct grouping {
    const char *title, *status;
    const char *explanation, *options; // Kinds of attachment.
    bool can_be_debugged;
};

void outline_groups(struct outline *outline, const struct grouping *grouping);

// For the terminal "#7", or "name.db#7" where there are several collections; for a report "7" or "2/7".
const char *outline_context(const struct outline *outline, uint64_t id);
// Its name; in a report of several, after its number from 1.
const char *outline_collection(const struct outline *outline, size_t collection);
