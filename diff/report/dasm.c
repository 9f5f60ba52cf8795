// Writes a listing for jit-analyze, which reads its first and last lines. The last must end with the method's name,
// which a Release JIT leaves out. So both lines are written here, and they keep whatever metrics the JIT gave.
#include "diff/report/attachments.h"

#include "support/escape.h"

#define FOOTER "; Total bytes of code "
#define BEFORE_NAME " for method "

const char *dasm_find(const char *printed)
{
    const char *start = strstr(printed, DASM_HEADER);
    return start && strstr(start, "\n" FOOTER) ? start : NULL;
}

static void append_footer(struct buffer *out, const struct dasm_method *method, char *given)
{
    char *name = given ? strstr(given, BEFORE_NAME) : NULL;
    if (name) {
        *name = '\0';
        escape_line(out, given);
    } else {
        buffer_printf(out, FOOTER "%u, instruction count %u", method->code_bytes, method->instructions);
    }
    buffer_text(out, BEFORE_NAME);
    escape_whole_line(out, method->name);
}

void dasm_write(struct buffer *out, const struct dasm_method *method, const char *listing)
{
    buffer_text(out, DASM_HEADER);
    escape_whole_line(out, method->name);
    char *copy = copy_string(listing), *footer = NULL;
    struct lines lines = lines_of(copy);
    for (char *line; (line = lines_next(&lines));) {
        if (starts_with(line, FOOTER)) {
            footer = line;
        } else if (!starts_with(line, DASM_HEADER)) {
            for (char *tab = line; (tab = strchr(tab, '\t'));)
                *tab = ' ';
            escape_whole_line(out, line);
        }
    }
    append_footer(out, method, footer);
    free(copy);
}
