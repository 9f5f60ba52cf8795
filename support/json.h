// Writes JSON, with the commas in their places. `key` is NULL for an array's item and for the outermost value.
#pragma once

#include "support/buffer.h"

#include <sqlite3.h>

// Set `out`, and `indents` for one value a line. The buffer may be emptied between calls.
struct json {
    struct buffer *out;
    bool indents;
    int depth;
    bool has_items; // The innermost object or array.
};

// The bracket is that of an object or of an array.
void json_begin(struct json *json, const char *key, char bracket);
void json_end(struct json *json, char bracket);

// NULL is null.
void json_text(struct json *json, const char *key, const char *text);
void json_texts(struct json *json, const char *key, const char *const *texts, size_t count);
void json_count(struct json *json, const char *key, uint64_t count);
// JSON has no infinity and no NaN, so they are 0.
void json_number(struct json *json, const char *key, double number);
void json_bool(struct json *json, const char *key, bool value);
// A whole number, null, or else text.
void json_column(struct json *json, const char *key, sqlite3_stmt *row, int column);
