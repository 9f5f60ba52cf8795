// Finds a library's functions in the search table of its .eh_frame, which stripping leaves, and names them with libelf.
#include "diff/throughput/library.h"

#include "support/snapshot.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <unistd.h>

enum {
    MOST_CODE = 128 << 20
};

// The form of .eh_frame_hdr that linkers write. Addresses are relative to its start.
struct frame_index {
    uint8_t version, frames_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, frame;
    } table[];
};

struct search {
    uintptr_t address;
    struct loaded_library *library;
    const struct frame_index *index;
    unsigned code_segments;
};

static int search_object(struct dl_phdr_info *object, __attribute__((unused)) size_t size, void *data)
{
    struct search *search = data;
    struct loaded_library *library = search->library;
    library->base = (const uint8_t *)object->dlpi_addr;
    search->index = NULL;
    search->code_segments = 0;
    bool found = false;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type == PT_GNU_EH_FRAME)
            search->index = (const struct frame_index *)(library->base + segment->p_vaddr);
        if (segment->p_type != PT_LOAD)
            continue;
        found |= search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz;
        if (segment->p_flags & PF_X) {
            search->code_segments++;
            library->code = library->base + segment->p_vaddr;
            library->code_size = (uint32_t)MIN(segment->p_memsz, MOST_CODE);
        }
    }
    return found;
}

bool loaded_library_find(const void *address, struct loaded_library *library, struct error *error)
{
    *library = (struct loaded_library){0};
    struct search search = {(uintptr_t)address, .library = library};
    if (!dl_iterate_phdr(search_object, &search))
        return fail(error, "it is not loaded");
    if (search.code_segments != 1 || library->code_size == MOST_CODE)
        return fail(error, "its code is not one segment of under %d MB", MOST_CODE >> 20);
    const struct frame_index *index = search.index;
    if (!index || index->count_encoding != DW_EH_PE_udata4 ||
        index->table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return fail(error, "it has no table of functions; link it with --eh-frame-hdr");

    vector_push(&library->functions, 0);
    for (uint32_t i = 0; i < index->count; i++) {
        ptrdiff_t start = (const uint8_t *)index + index->table[i].function - library->code;
        if (start > library->functions.items[library->functions.count - 1] && start < library->code_size)
            vector_push(&library->functions, (uint32_t)start);
    }
    return true;
}

size_t loaded_library_function(const struct loaded_library *library, uint32_t offset)
{
    size_t low = 0, high = library->functions.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(library->functions.items[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

struct namer {
    const struct loaded_library *library;
    struct arena *arena;
    const char **names;
};

static void name_from_table(struct namer *namer, Elf *file, Elf_Data *table, size_t strings)
{
    const struct loaded_library *library = namer->library;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        uint64_t offset = symbol.st_value - (uint64_t)(library->code - library->base);
        const char *name = elf_strptr(file, strings, symbol.st_name);
        size_t function = loaded_library_function(library, (uint32_t)offset);
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_shndx || !name ||
            library->functions.items[function] != offset)
            continue;
        // Of several names for one function, any two builds must pick the same.
        if (!namer->names[function] || strcmp(name, namer->names[function]) < 0)
            namer->names[function] = arena_string(namer->arena, name);
    }
}

static void name_from_file(struct namer *namer, Elf *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));)
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            name_from_table(namer, file, elf_getdata(section, NULL), header.sh_link);
}

// libelf takes NULL as a file with nothing in it.
static Elf *map_file(const char *path)
{
    int descriptor = open(snapshot_path(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    elf_cntl(file, ELF_C_FDREAD);
    close(descriptor);
    return file;
}

static bool is_same_build(Elf *a, Elf *b)
{
    const void *a_id = NULL, *b_id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(a, &a_id);
    return size >= 0 && size == dwelf_elf_gnu_build_id(b, &b_id) && same_bytes(a_id, b_id, (size_t)size);
}

const char **loaded_library_symbols(const struct loaded_library *library, const char *path, struct arena *arena)
{
    struct namer namer = {library, arena, arena_new(arena, const char *, library->functions.count)};
    Elf *file = map_file(path), *debug_file = map_file(arena_printf(arena, "%s.dbg", path));
    name_from_file(&namer, file);
    if (file && debug_file && is_same_build(file, debug_file))
        name_from_file(&namer, debug_file);
    elf_end(file);
    elf_end(debug_file);
    return namer.names;
}
