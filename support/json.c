// Writes JSON values one after another.
#include "support/json.h"

#include "support/database.h"
#include "support/escape.h"

#include <inttypes.h>
#include <math.h>

static void break_line(struct json *json)
{
    if (json->indents)
        buffer_printf(json->out, "\n%*s", 2 * json->depth, "");
}

static struct buffer *start_value(struct json *json, const char *key)
{
    if (json->has_items)
        buffer_byte(json->out, ',');
    if (json->depth)
        break_line(json);
    if (key) {
        escape_json(json->out, key);
        buffer_text(json->out, json->indents ? ": " : ":");
    }
    json->has_items = true;
    return json->out;
}

void json_begin(struct json *json, const char *key, char bracket)
{
    buffer_byte(start_value(json, key), (uint8_t)bracket);
    json->depth++;
    json->has_items = false;
}

void json_end(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_items)
        break_line(json);
    buffer_byte(json->out, (uint8_t)bracket);
    json->has_items = true;
}

void json_text(struct json *json, const char *key, const char *text)
{
    if (text)
        escape_json(start_value(json, key), text);
    else
        buffer_text(start_value(json, key), "null");
}

void json_texts(struct json *json, const char *key, const char *const *texts, size_t count)
{
    json_begin(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_text(json, NULL, texts[i]);
    json_end(json, ']');
}

void json_count(struct json *json, const char *key, uint64_t count)
{
    buffer_printf(start_value(json, key), "%" PRIu64, count);
}

void json_number(struct json *json, const char *key, double number)
{
    buffer_printf(start_value(json, key), "%.16g", isfinite(number) ? number : 0);
}

void json_bool(struct json *json, const char *key, bool value)
{
    buffer_text(start_value(json, key), value ? "true" : "false");
}

void json_column(struct json *json, const char *key, sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        buffer_text(start_value(json, key), column_text(row, column));
    else
        json_text(json, key, type == SQLITE_NULL ? NULL : column_text(row, column));
}
