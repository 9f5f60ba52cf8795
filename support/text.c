// Lines, numbers and Unicode. The C library's converters are not used: they depend on the locale or load modules, and
// this code also runs inside other programs.
#include "support/text.h"

#include <ctype.h>
#include <errno.h>

enum {
    REPLACEMENT = 0xfffd,
};

bool word_list_has(const word_list *list, const char *word)
{
    return vector_find(item, list, strcmp(*item, word) == 0);
}

struct lines lines_of(char *text)
{
    return (struct lines){starts_with(text, "\xef\xbb\xbf") ? text + 3 : text, 0};
}

char *lines_next(struct lines *lines)
{
    char *line = lines->rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    lines->rest = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
    lines->number++;
    while (end > line && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line;
}

char *trim_blanks(char *text)
{
    for (size_t length = strlen(text); length && isblank((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

bool parse_unsigned(const char *text, int base, uint64_t *value)
{
    if (base == 0)
        base = text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && !*end && !errno;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static bool is_surrogate(uint32_t character)
{
    return character >= 0xd800 && character <= 0xdfff;
}

static void append_character(struct buffer *out, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    buffer_byte(out, (uint8_t)(leads[more] | character >> (6 * more)));
    while (more--)
        buffer_byte(out, (uint8_t)(0x80 | (character >> (6 * more) & 0x3f)));
}

void append_utf16_as_utf8(struct buffer *out, const uint16_t *units, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t character = units[i];
        if (character >> 10 == 0x36 && i + 1 < count && units[i + 1] >> 10 == 0x37)
            character = 0x10000 + ((character & 0x3ff) << 10) + (units[++i] & 0x3ff);
        append_character(out, is_surrogate(character) ? REPLACEMENT : character);
    }
}

void append_utf8_as_utf16(struct buffer *out, const char *text)
{
    for (int32_t character = 1; character;) {
        character = next_character(&text);
        uint16_t units[2] = {(uint16_t)(character < 0 ? REPLACEMENT : character), 0};
        if (character >= 0x10000) {
            units[0] = (uint16_t)(0xd800 + ((character - 0x10000) >> 10));
            units[1] = (uint16_t)(0xdc00 + (character & 0x3ff));
        }
        buffer_append(out, units, units[1] ? 4 : 2);
    }
}

int32_t next_character(const char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return -1;
    int more = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t character = bytes[0] & (0x3fU >> more);
    for (int i = 1; i <= more; i++) {
        if (bytes[i] >> 6 != 2)
            return -1;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < least[more] || character > 0x10ffff || is_surrogate(character))
        return -1;
    *text += more;
    return (int32_t)character;
}
