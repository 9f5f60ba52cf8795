// Named, typed values on their way into and out of SQL. A list of fields ends with one that has no name.
#pragma once

#include "support/arena.h"
#include "support/database.h"
#include "support/hash.h"

struct field {
    const char *name;
    enum field_type {
        FIELD_BOOL,
        FIELD_NUMBER,
        FIELD_FRACTION,
        FIELD_TEXT,
        FIELD_HASH,
        FIELD_BYTES, // A `struct reader`.
    } type;
    void *place; // Or NULL, for SQL's NULL.
};

// clang-format off
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})
#define NUMBER(name, value) {name, FIELD_NUMBER, &(uint64_t){value}}
#define TEXT(name, value) {name, FIELD_TEXT, &(const char *){value}}
// A variable, which can be loaded too.
#define FIELD(name, variable) {name, _Generic(variable, bool: FIELD_BOOL, uint64_t: FIELD_NUMBER, \
    double: FIELD_FRACTION, const char *: FIELD_TEXT, struct hash: FIELD_HASH, struct reader: FIELD_BYTES), &(variable)}
// clang-format on

// The names, each after the prefix, with commas between them.
const char *fields_names(const struct field *fields, const char *prefix, struct arena *arena);
// Text and bytes are not copied.
void field_bind(sqlite3_stmt *statement, int parameter, const struct field *field);
// Takes the columns of the statement's row, in order.
void fields_load(sqlite3_stmt *statement, const struct field *fields, struct arena *arena);

// Between processes of one run, and only numbers and text. What is read points into the reader's bytes.
void fields_write(struct buffer *out, const struct field *fields);
const struct field *fields_read(struct reader reader, struct arena *arena);

// Steps through a query's rows. It finalizes the statement after the last, and else closing the database does.
bool query_next(struct database *database, sqlite3_stmt *statement);
// Valid until the statement's next step.
struct reader column_bytes(sqlite3_stmt *statement, int column);
