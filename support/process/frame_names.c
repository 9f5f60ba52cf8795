// Prints stack frames by function, offset and source line. A module's symbols are opened on first use.
#include "support/process/frame_names.h"

#include "support/file.h"

#include <inttypes.h>

const char *frame_names_module(const struct frame_names *names, uint32_t module)
{
    const char *path = names->state->modules[module].path;
    return strcmp(path, file_name(names->library_path)) == 0 ? names->library_path : path;
}

static const struct symbols *symbols_of(struct frame_names *names, uint32_t module)
{
    const char *path = frame_names_module(names, module);
    if (!names->modules[module].session && (path == names->library_path || strchr(path, '/')))
        names->modules[module] = symbols_open(path);
    return &names->modules[module];
}

// Without its parameters, which make C++ names too long to read.
static void print_function(const char *symbol, struct buffer *out)
{
    size_t start = out->size;
    append_demangled(out, symbol);
    const char *name = buffer_string(out) + start, *at = strrchr(name, ')');
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            out->size = start + (size_t)(at - name);
            break;
        }
    }
}

void frame_names_print(struct frame_names *names, const struct frame *frame, enum frame_detail detail,
                       struct buffer *out)
{
    if (!frame->module) {
        buffer_printf(out, "0x%" PRIx64 ", in no module", frame->offset);
        return;
    }
    const struct symbols *symbols = symbols_of(names, frame->module);
    const char *file = file_name(names->state->modules[frame->module].path);
    uint64_t inside = frame->offset - frame->is_call;
    struct function_symbol function = symbols_function_at(symbols, inside);
    if (!function.name) {
        buffer_printf(out, "%s+0x%" PRIx64, file, detail == FRAME_FUNCTION ? frame->function : frame->offset);
        return;
    }
    print_function(function.name, out);
    if (detail != FRAME_FUNCTION)
        buffer_printf(out, "+0x%" PRIx64, frame->offset - function.address);
    if (detail != FRAME_SOURCE) {
        buffer_printf(out, " (%s)", file);
        return;
    }
    buffer_printf(out, " (%s+0x%" PRIx64 ")", file, frame->offset);
    int line = 0;
    const char *source = symbols_source_at(symbols, inside, &line);
    if (source)
        buffer_printf(out, " %s:%d", file_name(source), line);
}

void frame_names_free(struct frame_names *names)
{
    for (size_t i = 0; i < MAX_MODULES; i++)
        symbols_close(&names->modules[i]);
}
