// Splits the lines of a description into words and punctuation. The first mistake is kept, with its line, and later
// reads yield nothing, so a parser checks once at the end.
#pragma once

#include "support/arena.h"
#include "support/text.h"

struct scanner {
    struct arena *arena;
    struct lines lines;
    const char *at;
    bool indented, failed;
    struct error *error;
};

struct scanner scanner_of(const char *text, struct arena *arena, struct error *error);

// Moves to the next line that holds more than a comment. Anything left on the last one is a mistake.
bool scan_line(struct scanner *scanner);
bool scan_at_end(struct scanner *scanner);
// Takes this word or punctuation if it comes next.
bool scan_accept(struct scanner *scanner, const char *token);
void scan_expect(struct scanner *scanner, const char *token);
// Letters, digits and any of "_.-", but never the start of an arrow.
const char *scan_word(struct scanner *scanner, const char *expected);
uint64_t scan_number(struct scanner *scanner, uint64_t limit);
// Text in double quotes, or NULL where none comes next.
const char *scan_quoted(struct scanner *scanner);
const char *scan_rest(struct scanner *scanner);
PRINTF_LIKE(2) void scan_fail(struct scanner *scanner, const char *format, ...);
