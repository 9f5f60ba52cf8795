// What an output says of a run, before it has a format: the verdict, remarks, and sections. The terminal's text,
// Markdown and HTML each render this. All of its text is raw, and each format escapes it.
#pragma once

#include "diff/results/facts.h"
#include "diff/results/headline.h"

enum audience {
    FOR_TERMINAL,
    FOR_REPORT,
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
    // A letter for each column: `t` text, `c` code or a name, `n` a number, `s` a signed change, `x` a context, and `e`
    // one context as an example of the row. A capital marks a column that the terminal leaves out.
    const char *types;
    word_list cells; // Row by row, from the headings on.
    bool open;       // A report shows it unfolded.
    VECTOR(struct example) examples;
    word_list lines;
};

// What the page shows below a context's listing. The query takes the collection as ?1 and the context as ?2. A row is
// a line, and may have more lines in a second column.
struct context_detail {
    const char *heading, *sql;
};

struct sections {
    struct results *results;
    struct arena *arena;
    enum audience audience;
    struct totals totals;
    const char *verdict, *cure; // As in headline.h.
    word_list remarks;          // They hold no text of the user's.
    VECTOR(struct section) list;
    VECTOR(struct context_detail) context_details;
};

// The results must be finished, and the sections last as long as they do.
struct sections sections_build(struct results *results, enum audience audience);

// The rest is for the section_*.c files. Each has one subject, such as failures. It has tables for its facts, defines
// each of its lists as a view, and adds the sections that show them.
struct section_source {
    const char *tables; // SQL to run before the first row, or NULL.
    // SQL to run after the last row, or NULL. Views are stored, so they avoid what an older SQLite cannot parse.
    const char *views;
    void (*add_sections)(struct sections *sections);
};

extern const struct section_source totals_sections, failures_sections, determinism_sections, profile_sections,
    tpdiff_sections, metrics_sections, changes_sections, misses_sections, debug_ranges_sections;
// In the order shown, and then NULL.
extern const struct section_source *const section_sources[];

#define ADD_REMARK(sections, ...) \
    arena_push((sections)->arena, &(sections)->remarks, arena_printf((sections)->arena, __VA_ARGS__))
#define ADD_LINE(sections, section, ...) \
    arena_push((sections)->arena, &(section)->lines, arena_printf((sections)->arena, __VA_ARGS__))
// Cells beyond the section's columns are ignored.
#define ADD_ROW(sections, section, ...) sections_add_row(sections, section, (const char *[]){__VA_ARGS__, NULL})
void sections_add_row(struct sections *sections, struct section *section, const char *const *cells);
// Adds the section, unless it is empty or has only headings.
void sections_add(struct sections *sections, struct section section);

// Adds a table of a query's first rows, with its columns' names as the headings. A context is given by its `id`.
void sections_add_list(struct sections *sections, struct section section, unsigned terminal_rows, unsigned report_rows,
                       const char *sql);
// Adds the contexts of one `status`, counted by their `cause`.
void sections_add_causes(struct sections *sections, struct section section, unsigned terminal_rows, const char *status);
// The same, but the terminal names the contexts of each cause, and explains the smallest.
void sections_add_groups(struct sections *sections, const char *title, const char *status);
// Adds an example for each row of a query, whose columns are a context's `id`, a label, the method and the text.
// Returns whether there were any.
bool sections_add_examples(struct sections *sections, struct section section, const char *sql);
void sections_add_context_detail(struct sections *sections, const char *heading, const char *sql);

// For the terminal "#7", or "name.db#7" where there are several collections; for a report "7" or "2/7".
const char *sections_name_context(const struct sections *sections, uint64_t id);
// Its file name, or its path where another has that name too. In a report of several, its number from 1 comes first.
const char *sections_name_collection(const struct sections *sections, size_t collection);

// Numbers as people read them, with thousands separated.
const char *format_count(struct arena *arena, uint64_t count);
// With a sign, unless it is 0.
const char *format_change(struct arena *arena, int64_t change);
// The change as a share of the base; empty where the base is 0.
const char *format_growth(struct arena *arena, double base, double diff);
// The part as a share of the whole, such as "12.50%".
const char *format_share(struct arena *arena, uint64_t part, uint64_t whole);
