// Renders the sections as GitHub's Markdown. Each part has a share of a comment's length, and says what did not fit.
#include "diff/report/internal.h"

enum {
    MAX_BYTES = 60000, // GitHub takes 65,536 characters, which leaves room for the notices and for a user's own words.
    MAX_SECTION_BYTES = 5000,
    MAX_COMMAND_BYTES = 4000,
    MAX_CELL_CHARACTERS = 160,
    MAX_LINE_CHARACTERS = 200,
};

// The text's first characters.
static const char *clipped(struct arena *arena, const char *text, size_t characters)
{
    const char *end = text;
    while (*end && characters--)
        next_character(&end);
    return *end ? arena_printf(arena, "%.*s...", (int)(end - text), text) : text;
}

// Within `code`, GitHub makes no links of addresses, mentions or numbers.
static void write_cell(struct arena *arena, const char *text, bool code, struct buffer *out)
{
    code &= *text != '\0';
    buffer_text(out, code ? "<code>" : "");
    escape_markdown(out, clipped(arena, text, MAX_CELL_CHARACTERS));
    buffer_text(out, code ? "</code>" : "");
}

// The fence is longer than any run of backticks in the text.
static void write_block(struct arena *arena, const char *language, const char *text, size_t width, struct buffer *out)
{
    size_t fence = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        fence = MAX(fence, strspn(at, "`") + 1);
    memset(buffer_extend(out, fence), '`', fence);
    buffer_printf(out, "%s\n", language);
    struct lines lines = lines_of(arena_string(arena, text));
    for (const char *line; (line = lines_next(&lines));)
        escape_whole_line(out, clipped(arena, line, width));
    memset(buffer_extend(out, fence), '`', fence);
    buffer_text(out, "\n\n");
}

static void write_row(struct arena *arena, const struct section *section, size_t first, struct buffer *out)
{
    for (size_t i = 0; section->types[i]; i++) {
        buffer_text(out, "| ");
        write_cell(arena, section->cells.items[first + i], first && section->types[i] == 'c', out);
        buffer_byte(out, ' ');
    }
    buffer_text(out, "|\n");
    for (const char *type = section->types; !first && *type; type++)
        buffer_printf(out, "|%s%s", strchr("tc", *type) ? "---" : "--:", type[1] ? "" : "|\n");
}

static void write_table(struct arena *arena, const struct section *section, struct buffer *out)
{
    size_t start = out->size, width = strlen(section->types);
    buffer_printf(out, "<details%s><summary>%s%s%s</summary>\n\n", section->open ? " open" : "", section->title,
                  section->subtitle ? ": " : "", section->subtitle ? section->subtitle : "");
    for (size_t first = 0; first < section->cells.count; first += width) {
        size_t row = out->size;
        write_row(arena, section, first, out);
        if (out->size - start > MAX_SECTION_BYTES) {
            out->size = row;
            buffer_printf(out, "\nMore rows in index.html: %zu.\n", (section->cells.count - first) / width);
            break;
        }
    }
    buffer_text(out, "\n</details>\n\n");
}

// Leaves out each example that would take the text past the limit.
static void write_examples(struct arena *arena, const struct section *section, size_t limit, struct buffer *out)
{
    buffer_printf(out, "### %s\n\n", section->title);
    if (section->subtitle)
        buffer_printf(out, "%s\n\n", section->subtitle);
    vector_each (example, &section->examples) {
        size_t start = out->size;
        buffer_text(out, "<details><summary>");
        escape_markdown(out, example->label);
        write_cell(arena, example->method, true, out);
        buffer_text(out, "</summary>\n\n");
        write_block(arena, "diff", example->text, MAX_LINE_CHARACTERS, out);
        write_block(arena, "sh", example->command, SIZE_MAX, out);
        buffer_text(out, "</details>\n\n");
        out->size = out->size > limit ? start : out->size;
    }
}

static void write_command(struct arena *arena, const char *command, struct buffer *out)
{
    size_t start = out->size;
    write_block(arena, "sh", command, SIZE_MAX, out);
    if (out->size - start > MAX_COMMAND_BYTES) {
        out->size = start;
        buffer_text(out, "The command is too long for this summary. index.html has it, or one for each context.\n\n");
    }
}

void markdown_write(const struct sections *sections, struct buffer *out)
{
    struct results *results = sections->results;
    buffer_printf(out, REPORT_MARK "\n## %s\n\n", sections->verdict);
    vector_each (remark, &sections->remarks)
        buffer_printf(out, "%s\n", *remark);
    buffer_byte(out, '\n');
    if (sections->cure) {
        buffer_text(out, "To record the missed answers:\n\n");
        write_command(sections->arena, sections->cure, out);
    }
    vector_each (section, &sections->list)
        if (section->types && out->size + MAX_SECTION_BYTES + MAX_COMMAND_BYTES <= MAX_BYTES)
            write_table(sections->arena, section, out);
    vector_each (section, &sections->list)
        if (section->examples.count)
            write_examples(sections->arena, section, MAX_BYTES - MAX_COMMAND_BYTES, out);
    buffer_text(out, "### To repeat this\n\n");
    write_command(sections->arena, results_command(results, NULL, results->run.selection, ALL_COLLECTIONS), out);
}
