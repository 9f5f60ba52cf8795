// Scans the tokens of a description's ABI and meaning.
#include "jitiface/description/scanner.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct scanner scanner_of(const char *text, struct arena *arena, struct error *error)
{
    return (struct scanner){.arena = arena, .lines = lines_of(arena_string(arena, text)), .at = "", .error = error};
}

void scan_fail(struct scanner *scanner, const char *format, ...)
{
    if (!scanner->failed) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(scanner->error->message, sizeof scanner->error->message, format, arguments);
        va_end(arguments);
        fail_within(scanner->error, "line %u", scanner->lines.number);
    }
    scanner->failed = true;
    scanner->at = "";
}

static void fail_expecting(struct scanner *scanner, const char *expected)
{
    if (scan_at_end(scanner))
        scan_fail(scanner, "expected %s, but the line ends", expected);
    else
        scan_fail(scanner, "expected %s at \"%.40s\"", expected, scanner->at);
}

bool scan_at_end(struct scanner *scanner)
{
    scanner->at += strspn(scanner->at, " \t");
    return !*scanner->at;
}

bool scan_line(struct scanner *scanner)
{
    if (!scan_at_end(scanner))
        fail_expecting(scanner, "the end of the line");
    for (char *line; !scanner->failed && (line = lines_next(&scanner->lines));) {
        line[strcspn(line, "#")] = '\0';
        scanner->at = line;
        scanner->indented = isblank((unsigned char)*line);
        if (!scan_at_end(scanner))
            return true;
    }
    return false;
}

static bool in_word(const char *at)
{
    return isalnum((unsigned char)*at) || *at == '_' || *at == '.' || (*at == '-' && at[1] != '>');
}

bool scan_accept(struct scanner *scanner, const char *token)
{
    if (scan_at_end(scanner) || *scanner->at != *token || !starts_with(scanner->at, token) ||
        (in_word(token) && in_word(scanner->at + strlen(token))))
        return false;
    scanner->at += strlen(token);
    return true;
}

void scan_expect(struct scanner *scanner, const char *token)
{
    if (!scan_accept(scanner, token))
        fail_expecting(scanner, arena_printf(scanner->arena, "\"%s\"", token));
}

const char *scan_word(struct scanner *scanner, const char *expected)
{
    if (scan_at_end(scanner) || !in_word(scanner->at)) {
        fail_expecting(scanner, expected);
        return "";
    }
    const char *start = scanner->at;
    while (in_word(scanner->at))
        scanner->at++;
    return arena_copy(scanner->arena, start, (size_t)(scanner->at - start));
}

uint64_t scan_number(struct scanner *scanner, uint64_t limit)
{
    const char *word = scan_word(scanner, "a number");
    uint64_t value;
    if (parse_unsigned(word, 0, &value) && value <= limit)
        return value;
    scan_fail(scanner, "expected a number from 0 to %" PRIu64 ", not \"%.40s\"", limit, word);
    return 0;
}

const char *scan_quoted(struct scanner *scanner)
{
    if (!scan_accept(scanner, "\""))
        return NULL;
    size_t length = strcspn(scanner->at, "\"");
    const char *text = arena_copy(scanner->arena, scanner->at, length);
    scanner->at += length;
    scan_expect(scanner, "\"");
    return length ? text : NULL;
}

const char *scan_rest(struct scanner *scanner)
{
    const char *rest = scan_at_end(scanner) ? "" : scanner->at;
    scanner->at = "";
    return rest;
}
