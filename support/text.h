// Text helpers: lines, numbers, prefixes, and conversion between UTF-8 and UTF-16.
#pragma once

#include "support/buffer.h"

typedef VECTOR(const char *) word_list;

bool word_list_has(const word_list *list, const char *word);

// Walks the lines of a string, cutting it up in place. A byte-order mark, CR, LF and CRLF are all understood.
struct lines {
    char *rest;
    unsigned number; // Of the line last returned, from 1.
};

struct lines lines_of(char *text);
// The next line without trailing blanks, or NULL at the end.
char *lines_next(struct lines *lines);

// Cuts the spaces and tabs off both ends, in place.
char *trim_blanks(char *text);

// The whole of `text` as an unsigned number. Base 0 means decimal, or hexadecimal after 0x.
bool parse_unsigned(const char *text, int base, uint64_t *value);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

// Unpaired surrogates become U+FFFD.
void append_utf16_as_utf8(struct buffer *out, const uint16_t *units, size_t count);
// Appends a terminator too. Invalid bytes become U+FFFD.
void append_utf8_as_utf16(struct buffer *out, const char *text);

// Decodes one character and moves `*text` past it. Returns -1, and moves one byte, where the text is not UTF-8.
int32_t next_character(const char **text);
