// Escapes text. Each format is a rule for single ASCII characters; `escape` handles everything else.
#include "support/escape.h"

#include "support/text.h"

#include <ctype.h>
#include <stdio.h>

// Writes the character and returns true, or returns false where the format cannot hold it.
typedef bool ascii_rule(struct buffer *out, char character);

static void escape(struct buffer *out, const char *text, ascii_rule *rule)
{
    while (*text) {
        const char *start = text;
        int32_t character = next_character(&text);
        if (character >= 0xa0) {
            buffer_append(out, start, (size_t)(text - start));
        } else if (character < 0 || character >= 0x7f || !rule(out, (char)character)) {
            for (; start < text; start++) {
                char spelled[8];
                (void)snprintf(spelled, sizeof spelled, "\\x%02X", (uint8_t)*start);
                escape(out, spelled, rule);
            }
        }
    }
}

static bool line_rule(struct buffer *out, char character)
{
    if (character >= ' ')
        buffer_byte(out, (uint8_t)character);
    return character >= ' ';
}

static bool csv_rule(struct buffer *out, char character)
{
    if (character == '"')
        buffer_byte(out, '"');
    return line_rule(out, character);
}

static bool json_rule(struct buffer *out, char character)
{
    if (character == '"' || character == '\\' || character == '\n')
        buffer_printf(out, "\\%c", character == '\n' ? 'n' : character);
    else if (character < ' ' || character == '<')
        buffer_printf(out, "\\u%04x", character);
    else
        buffer_byte(out, (uint8_t)character);
    return true;
}

static bool markdown_rule(struct buffer *out, char character)
{
    if (!strchr("\\`*_[]<>&|~!#$@\"", character))
        return line_rule(out, character);
    buffer_printf(out, "&#%d;", character);
    return true;
}

void escape_line(struct buffer *out, const char *text)
{
    escape(out, text, line_rule);
}

void escape_whole_line(struct buffer *out, const char *text)
{
    escape_line(out, text);
    buffer_byte(out, '\n');
}

void escape_csv(struct buffer *out, const char *text)
{
    bool formula = *text && strchr("=+-@", *text);
    bool quoted = formula || strpbrk(text, ",;\"");
    if (quoted)
        buffer_text(out, formula ? "\"'" : "\"");
    escape(out, text, csv_rule);
    if (quoted)
        buffer_byte(out, '"');
}

void escape_json(struct buffer *out, const char *text)
{
    buffer_byte(out, '"');
    escape(out, text, json_rule);
    buffer_byte(out, '"');
}

void escape_markdown(struct buffer *out, const char *text)
{
    escape(out, text, markdown_rule);
}

void escape_shell(struct buffer *out, const char *text)
{
    bool plain = *text;
    for (const char *at = text; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at);
    if (plain) {
        buffer_text(out, text);
        return;
    }
    buffer_byte(out, '\'');
    for (; *text; text++)
        buffer_append(out, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    buffer_byte(out, '\'');
}
