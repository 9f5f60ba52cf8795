// Reads the loader's link maps and the modules' program headers.
#include "support/modules.h"

#include "support/file.h"
#include "support/text.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <unistd.h>

struct search {
    uint64_t address;
    struct loaded_module found;
};

static int search_module(struct dl_phdr_info *info, UNUSED size_t size, void *state)
{
    struct search *search = state;
    struct loaded_module module = {info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum, NULL};
    vector_each (segment, &module) {
        if (segment->p_type == PT_LOAD && search->address - module.base - segment->p_vaddr < segment->p_memsz) {
            search->found = module;
            search->found.segment = segment;
        }
    }
    return search->found.segment != NULL;
}

struct loaded_module module_at(uint64_t address)
{
    struct search search = {.address = address};
    dl_iterate_phdr(search_module, &search);
    return search.found;
}

bool module_is_runtime(const char *path)
{
    static const char *const names[] = {
        "libc.so",   "libm.so",    "libdl.so",  "librt.so",   "libpthread.", "libstdc++.",  "libgcc_s.", "libc++",
        "libunwind", "libatomic.", "libffi.so", "libasan.so", "libubsan.so", "libclang_rt", "ld-linux",  "linux-vdso"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(file_name(path), names[i]))
            return true;
    return false;
}

bool module_is_system(const char *path)
{
    Dl_info libc;
    size_t folder = (size_t)(file_name(path) - path);
    return module_is_runtime(path) ||
           (dladdr(gnu_get_libc_version(), &libc) && file_name(libc.dli_fname) == libc.dli_fname + folder &&
            strncmp(path, libc.dli_fname, folder) == 0);
}

struct link_map *module_open(const char *path, int flags)
{
    return ((void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen"))(path, flags);
}

struct link_map *module_dependency(const struct link_map *module, size_t number)
{
    uint64_t strings = 0;
    for (const Elf64_Dyn *entry = module->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) // The loader relocates it only where it can write.
            strings = entry->d_un.d_ptr + (entry->d_un.d_ptr < module->l_addr ? module->l_addr : 0);
    for (const Elf64_Dyn *entry = module->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED || number--)
            continue;
        LOCAL_BUFFER(path);
        module_expand_origin(module->l_name, as_pointer(strings + entry->d_un.d_val), &path);
        struct link_map *dependency = module_open(buffer_string(&path), RTLD_NOW | RTLD_NOLOAD);
        return dependency ? dependency : (struct link_map *)module;
    }
    return NULL;
}

void module_expand_origin(const char *module_path, const char *name, struct buffer *path)
{
    static const char *const origins[] = {"$ORIGIN/", "${ORIGIN}/", COPY_FOLDER};
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        const char *rest = starts_with(name, origins[i]) ? name + strlen(origins[i]) : "";
        if (rest[strspn(rest, "0123456789")]) {
            buffer_printf(path, "%.*s%s", (int)(file_name(module_path) - module_path), module_path, rest);
            return;
        }
    }
    buffer_text(path, name);
}

// A sanitizer's memcpy would object to the gaps between an instrumented module's variables.
__attribute__((no_sanitize("address"))) static void copy_words(uint64_t *to, const volatile uint64_t *from, size_t size)
{
    for (size_t i = 0; i < size / sizeof *to; i++)
        to[i] = from[i];
}

// Even pages that have been written to are lost when their file is truncated.
static bool detach_segment(uint64_t base, const Elf64_Phdr *segment)
{
    uint64_t page = (uint64_t)getpagesize(), start = (base + segment->p_vaddr) / page * page;
    size_t size = align_up(base + segment->p_vaddr + segment->p_filesz, page) - start;
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (copy == MAP_FAILED)
        return false;
    copy_words(copy, as_pointer(start), size);
    return mprotect(copy, size, protection) == 0 &&
           mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, as_pointer(start)) != MAP_FAILED;
}

bool module_detach(const struct link_map *handle, struct error *error)
{
    struct loaded_module module = module_at(as_word(handle->l_ld));
    vector_each (segment, &module)
        if (segment->p_type == PT_LOAD && segment->p_filesz && !detach_segment(module.base, segment))
            return fail_errno(error, "cannot make a private copy of %s", handle->l_name);
    // What the loader made read-only after relocating it must stay so, or a wild write there would go unnoticed.
    uint64_t page = (uint64_t)getpagesize();
    vector_each (segment, &module) {
        uint64_t start = module.base + segment->p_vaddr, first = start / page * page;
        if (segment->p_type == PT_GNU_RELRO)
            (void)mprotect(as_pointer(first), (start + segment->p_memsz) / page * page - first, PROT_READ);
    }
    return true;
}

struct hashing {
    struct hash hash;
    size_t left;
};

static int hash_notes(struct dl_phdr_info *module, UNUSED size_t size, void *state)
{
    struct hashing *hashing = state;
    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_NOTE)
            hashing->hash = hash_more(hashing->hash, as_pointer(module->dlpi_addr + part->p_vaddr), part->p_memsz);
    return --hashing->left == 0;
}

struct hash modules_hash(struct hash before, size_t count)
{
    struct hashing hashing = {before, count};
    dl_iterate_phdr(hash_notes, &hashing);
    return hashing.hash;
}
