// Binds, loads and serializes fields.
#include "diff/results/fields.h"

const char *fields_names(const struct field *fields, const char *prefix, struct arena *arena)
{
    struct buffer names = {0};
    for (const struct field *field = fields; field->name; field++)
        buffer_printf(&names, "%s%s%s", field == fields ? "" : ", ", prefix, field->name);
    return arena_take(arena, &names);
}

void field_bind(sqlite3_stmt *statement, int parameter, const struct field *field)
{
    const void *place = field->place;
    const struct reader *bytes = place;
    if (!place)
        sqlite3_bind_null(statement, parameter);
    else if (field->type == FIELD_NUMBER)
        sqlite3_bind_int64(statement, parameter, *(const int64_t *)place);
    else if (field->type == FIELD_TEXT)
        sqlite3_bind_text(statement, parameter, *(const char *const *)place, -1, SQLITE_STATIC);
    else if (field->type == FIELD_BOOL)
        sqlite3_bind_int(statement, parameter, *(const bool *)place);
    else if (field->type == FIELD_FRACTION)
        sqlite3_bind_double(statement, parameter, *(const double *)place);
    else if (field->type == FIELD_HASH)
        sqlite3_bind_blob(statement, parameter, place, sizeof(struct hash), SQLITE_STATIC);
    else
        sqlite3_bind_blob64(statement, parameter, bytes->next, reader_left(bytes), SQLITE_STATIC);
}

void fields_load(sqlite3_stmt *statement, const struct field *fields, struct arena *arena)
{
    for (int i = 0; fields[i].name; i++) {
        void *place = fields[i].place;
        if (fields[i].type == FIELD_NUMBER)
            *(int64_t *)place = sqlite3_column_int64(statement, i);
        else if (fields[i].type == FIELD_TEXT)
            *(const char **)place = arena_string(arena, column_text(statement, i));
        else if (fields[i].type == FIELD_BOOL)
            *(bool *)place = sqlite3_column_int64(statement, i) != 0;
        else if (fields[i].type == FIELD_FRACTION)
            *(double *)place = sqlite3_column_double(statement, i);
        else if (fields[i].type == FIELD_HASH)
            column_copy(statement, i, place, sizeof(struct hash));
        else
            *(struct reader *)place = column_bytes(statement, i);
    }
}

void fields_write(struct buffer *out, const struct field *fields)
{
    for (const struct field *field = fields; field->name; field++) {
        buffer_sized_string(out, field->name);
        buffer_byte(out, field->type);
        if (field->type == FIELD_TEXT)
            buffer_sized_string(out, *(const char **)field->place);
        else
            buffer_varint(out, *(uint64_t *)field->place);
    }
}

const struct field *fields_read(struct reader reader, struct arena *arena)
{
    VECTOR(struct field) fields = {0};
    while (reader_left(&reader) && !reader.failed) {
        const char *name = reader_sized_string(&reader);
        struct field field = {name, FIELD_NUMBER, NULL};
        if (reader_byte(&reader) == FIELD_TEXT) {
            const char *text = reader_sized_string(&reader);
            field = (struct field){name, FIELD_TEXT, arena_copy(arena, &text, sizeof text)};
        } else {
            field.place = arena_copy(arena, &(uint64_t){reader_varint(&reader)}, sizeof(uint64_t));
        }
        arena_push(arena, &fields, field);
    }
    arena_push(arena, &fields, (struct field){0});
    return fields.items;
}

bool query_next(struct database *database, sqlite3_stmt *statement)
{
    if (database_step(database, statement))
        return true;
    sqlite3_finalize(statement);
    return false;
}

struct reader column_bytes(sqlite3_stmt *statement, int column)
{
    const void *bytes = sqlite3_column_blob(statement, column);
    return reader_of(bytes, (size_t)sqlite3_column_bytes(statement, column));
}
