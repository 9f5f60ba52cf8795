// Reads symbols and lines with libdw, which opens a module's parts only when they are asked for.
#include "support/process/symbols.h"

#include "support/file.h"
#include "support/snapshot.h"
#include "support/text.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

static bool has_build_id_of(int file, Dwfl_Module *module)
{
    const unsigned char *wanted = NULL;
    const void *id = NULL;
    GElf_Addr address;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &id) : -1;
    bool same =
        size >= 0 && size == dwfl_module_build_id(module, &wanted, &address) && same_bytes(id, wanted, (size_t)size);
    elf_end(elf);
    return same;
}

// libdw's own search may go to the network.
#define UNUSED __attribute__((unused))
static int open_debug_file(Dwfl_Module *module, UNUSED void **data, const char *name, UNUSED Dwarf_Addr base,
                           UNUSED const char *main_file, UNUSED const char *link, UNUSED GElf_Word checksum,
                           UNUSED char **found)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s.dbg", name);
    int file = open(snapshot_path(buffer_string(&path)), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    buffer_free(&path);
    if (file < 0 || has_build_id_of(file, module))
        return file;
    (void)close(file);
    return -1;
}

const char *symbols_module_path(const struct symbols *symbols, uint32_t module)
{
    const char *path = symbols->state->modules[module].path;
    return strcmp(path, file_name(symbols->library_path)) == 0 ? symbols->library_path : path;
}

static Dwfl_Module *module_of(struct symbols *symbols, uint32_t index)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = open_debug_file};
    const char *path = symbols_module_path(symbols, index);
    bool is_found = path == symbols->library_path || strchr(path, '/');
    if (!symbols->files[index] && is_found && (symbols->files[index] = dwfl_begin(&callbacks))) {
        symbols->modules[index] = dwfl_report_elf(symbols->files[index], path, snapshot_path(path), -1, 0, true);
        dwfl_report_end(symbols->files[index], NULL, NULL);
    }
    return symbols->modules[index];
}

// Without its parameters, which make C++ names too long to read.
static void print_name(const char *symbol, struct buffer *out)
{
    char *demangled = starts_with(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
    char *at = demangled ? strrchr(demangled, ')') : NULL;
    for (int depth = 0; at && at > demangled; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            *at = '\0';
            break;
        }
    }
    buffer_text(out, demangled ? demangled : symbol);
    free(demangled);
}

static void print_line(Dwfl_Module *module, uint64_t offset, struct buffer *out)
{
    int number = 0;
    Dwfl_Line *line = dwfl_module_getsrc(module, offset);
    const char *source = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    if (source)
        buffer_printf(out, " %s:%d", file_name(source), number);
}

void symbols_print(struct symbols *symbols, const struct frame *frame, enum frame_detail detail, struct buffer *out)
{
    if (!frame->module) {
        buffer_printf(out, "0x%" PRIx64 ", in no module", frame->offset);
        return;
    }
    Dwfl_Module *module = module_of(symbols, frame->module);
    const char *file = file_name(symbols->state->modules[frame->module].path);
    uint64_t inside = frame->offset - frame->is_call;
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = module ? dwfl_module_addrinfo(module, inside, &offset, &symbol, NULL, NULL, NULL) : NULL;
    if (!name || offset >= symbol.st_size) {
        buffer_printf(out, "%s+0x%" PRIx64, file, detail == FRAME_FUNCTION ? frame->function : frame->offset);
        return;
    }
    print_name(name, out);
    if (detail != FRAME_FUNCTION)
        buffer_printf(out, "+0x%" PRIx64, offset + frame->is_call);
    if (detail != FRAME_SOURCE) {
        buffer_printf(out, " (%s)", file);
        return;
    }
    buffer_printf(out, " (%s+0x%" PRIx64 ")", file, frame->offset);
    print_line(module, inside, out);
}

void symbols_free(struct symbols *symbols)
{
    for (size_t i = 0; i < MAX_MODULES; i++)
        dwfl_end(symbols->files[i]);
}
