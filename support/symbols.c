// Reads symbols and lines with libdwfl, which opens a file's parts only when they are asked for.
#include "support/symbols.h"

#include "support/snapshot.h"
#include "support/text.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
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

// Replaces libdw's own search, which may go to the network.
static int open_debug_file(Dwfl_Module *module, UNUSED void **data, const char *name, UNUSED Dwarf_Addr base,
                           UNUSED const char *main_file, UNUSED const char *link, UNUSED GElf_Word checksum,
                           UNUSED char **found)
{
    LOCAL_BUFFER(path);
    buffer_printf(&path, "%s.dbg", name);
    int file = open(snapshot_path(buffer_string(&path)), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || has_build_id_of(file, module))
        return file;
    (void)close(file);
    return -1;
}

struct symbols symbols_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = open_debug_file};
    struct symbols symbols = {.session = dwfl_begin(&callbacks)};
    if (symbols.session) {
        symbols.module = dwfl_report_elf(symbols.session, path, snapshot_path(path), -1, 0, true);
        dwfl_report_end(symbols.session, NULL, NULL);
    }
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    dwfl_end(symbols->session);
}

// Symbol 0 of an ELF table is never used.
bool symbols_next_function(const struct symbols *symbols, struct function_symbol *symbol)
{
    for (int count = dwfl_module_getsymtab(symbols->module); ++symbol->index < count;) {
        GElf_Sym entry;
        symbol->name =
            dwfl_module_getsym_info(symbols->module, symbol->index, &entry, &symbol->address, NULL, NULL, NULL);
        if (symbol->name && GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF)
            return true;
    }
    return false;
}

struct function_symbol symbols_function_at(const struct symbols *symbols, uint64_t address)
{
    GElf_Off offset = 0;
    GElf_Sym entry;
    const char *name =
        symbols->module ? dwfl_module_addrinfo(symbols->module, address, &offset, &entry, NULL, NULL, NULL) : NULL;
    return (struct function_symbol){.name = name && offset < entry.st_size ? name : NULL, .address = address - offset};
}

const char *symbols_source_at(const struct symbols *symbols, uint64_t address, int *line)
{
    Dwfl_Line *found = symbols->module ? dwfl_module_getsrc(symbols->module, address) : NULL;
    return found ? dwfl_lineinfo(found, NULL, line, NULL, NULL, NULL) : NULL;
}

void append_demangled(struct buffer *out, const char *name)
{
    // A C function called `f` would demangle as the type "float".
    char *demangled = starts_with(name, "_Z") ? demangle(name, NULL, NULL, NULL) : NULL;
    buffer_text(out, demangled ? demangled : name);
    free(demangled);
}
