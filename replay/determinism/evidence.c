// Lists, aligns and cuts short.
#include "replay/determinism/evidence.h"

#include "diff/listing/render.h"
#include "support/text.h"

enum {
    CONTEXT_LINES = 2,
    SHOWN_LINES = 24,
};

void print_difference(const struct output *reference, const struct output *varied, struct context_names *names,
                      struct arena *arena, struct buffer *out)
{
    struct error error;
    struct address_namer namer = {context_names_address, names};
    const struct alignment *alignment = align_outputs(reference, varied, namer, arena, &error);
    struct buffer text = {0};
    if (alignment)
        render_diff(&text, alignment, CONTEXT_LINES, arena);
    else
        buffer_text(&text, error.message);
    struct lines lines = lines_of(buffer_string(&text));
    for (const char *line; lines.number <= SHOWN_LINES && (line = lines_next(&lines));)
        buffer_printf(out, "%s\n", lines.number <= SHOWN_LINES ? line : "...");
    buffer_free(&text);
}
