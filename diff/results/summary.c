// Renders the sections for a terminal. Tables fit 100 columns.
#include "diff/results/sections.h"
#include "support/escape.h"

enum {
    LINE_WIDTH = 100,
    LABEL_WIDTH = 32, // The most for text with columns after it, and the least for the text that ends a line.
};

static size_t characters_in(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += (text[i] & 0xc0) != 0x80;
    return count;
}

static size_t width_of(const char *text)
{
    return characters_in(text, strlen(text));
}

// The text, escaped, in at most `width` characters. It loses any signature first, and then its middle.
static const char *clipped(struct arena *arena, const char *text, size_t width)
{
    struct buffer safe = {0};
    escape_line(&safe, text);
    text = arena_take(arena, &safe);
    if (width_of(text) > width && *text != '(')
        text = arena_copy(arena, text, strcspn(text, "("));
    size_t total = width_of(text), room = width - strlen("...");
    if (total <= width)
        return text;
    const char *head_end = text, *tail = text;
    for (size_t i = 0; i < total - (room - room / 4); i++) {
        next_character(&tail);
        head_end = i < room / 4 ? tail : head_end;
    }
    return arena_printf(arena, "%.*s...%s", (int)(head_end - text), text, tail);
}

static void write_title(const struct section *section, struct buffer *out)
{
    buffer_printf(out, "\n%s%s%s\n", section->title, section->subtitle ? ": " : "",
                  section->subtitle ? section->subtitle : "");
}

// Where there are headings, a label that follows the numbers stands a little apart from them.
static void write_row(const char *types, const size_t *widths, const char *const *cells, struct arena *arena,
                      struct buffer *out)
{
    size_t start = out->size;
    for (size_t i = 0; types[i]; i++) {
        size_t used = characters_in((const char *)out->bytes + start, out->size - start) + 2;
        bool is_number = strchr("ns", types[i]), is_last = !types[i + 1] || types[i + 1] == 'e';
        size_t room = is_last && used + LABEL_WIDTH < LINE_WIDTH ? LINE_WIDTH - used : LABEL_WIDTH;
        const char *text = clipped(arena, cells[i], room);
        int padding = is_last && !is_number ? 0 : (int)(widths[i] - width_of(text));
        const char *gap = is_number || strchr("ns", *types) ? "  " : i ? "   " : "";
        buffer_text(out, types[i] == 'e' ? ", such as " : gap);
        buffer_printf(out, "%*s%s%*s", is_number ? padding : 0, "", text, is_number ? 0 : padding, "");
    }
    buffer_byte(out, '\n');
}

// A table whose rows start with labels has its headings. One whose rows start with numbers is a list under its title.
static void write_table(const struct section *section, struct arena *arena, struct buffer *out)
{
    size_t count = strlen(section->types), first = strchr("ns", *section->types) ? count : 0;
    size_t *widths = arena_new(arena, size_t, count);
    for (size_t i = first; i < section->cells.count; i++)
        widths[i % count] = MAX(widths[i % count], width_of(clipped(arena, section->cells.items[i], LABEL_WIDTH)));
    if (first)
        write_title(section, out);
    else
        buffer_byte(out, '\n');
    for (size_t i = first; i < section->cells.count; i += count)
        write_row(section->types, widths, section->cells.items + i, arena, out);
}

static void write_example(const struct example *example, struct arena *arena, struct buffer *out)
{
    buffer_byte(out, '\n');
    escape_whole_line(out, arena_printf(arena, "%s  %s", example->label, example->method));
    struct lines lines = lines_of(arena_string(arena, example->text));
    for (const char *line; (line = lines_next(&lines));)
        escape_whole_line(out, line);
}

bool summary_write(struct results *results, struct buffer *out, struct error *error)
{
    struct sections sections = sections_build(results, FOR_TERMINAL);
    escape_whole_line(out, sections.verdict);
    vector_each (remark, &sections.remarks)
        escape_whole_line(out, *remark);
    vector_each (section, &sections.list) {
        if (section->types)
            write_table(section, sections.arena, out);
        if (section->lines.count)
            write_title(section, out);
        vector_each (line, &section->lines)
            escape_whole_line(out, *line);
    }
    vector_each (section, &sections.list)
        vector_each (example, &section->examples)
            write_example(example, sections.arena, out);
    return database_check(&results->database, error);
}
