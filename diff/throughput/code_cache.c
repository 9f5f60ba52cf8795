// Lays out a code cache: the data, and then the unwind information and the code. These start on a new page, since a
// store near running code is very slow.
#include "diff/throughput/internal.h"

#include <dwarf.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    GROWTH = 8,            // Room for each byte of the library's code.
    SPARE_CODE = 1 << 20,  // For a small library that grows more.
    SEARCH_STEP = 1 << 20, // Between addresses to try for the cache.
    REACH = 1536 << 20,    // Leaves room for the library's own size.
    DWARF_RSP = 7,
    DWARF_RIP = 16,
};

void register_frames(void *frames) __asm__("__register_frame");

static uint8_t *map_near(const uint8_t *library, size_t size)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    uint8_t *near = (uint8_t *)library - (uintptr_t)library % PAGE;
    for (size_t distance = SEARCH_STEP; distance + size < REACH; distance += SEARCH_STEP) {
        uint8_t *places[] = {near - distance - size, near + distance};
        for (size_t i = 0; i < COUNT_OF(places); i++)
            if (mmap(places[i], size, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0) == places[i])
                return places[i];
    }
    return NULL;
}

void code_cache_emit(struct code_cache *cache, const void *bytes, size_t size)
{
    if (size > (size_t)(cache->end - cache->next)) {
        // This is under a signal handler, with nobody to return an error to.
        fputs("replay: the JIT's code is too large to count its instructions\n", stderr);
        abort();
    }
    memcpy(cache->next, bytes, size);
    cache->next += size;
}

static uint8_t *emit_32_bits(struct code_cache *cache, uint32_t value)
{
    code_cache_emit(cache, &value, sizeof value);
    return cache->next - sizeof value;
}

void code_cache_link(uint8_t *displacement, const uint8_t *instruction_end, const void *target)
{
    uint32_t distance = (uint32_t)((uintptr_t)target - (uintptr_t)instruction_end);
    memcpy(displacement, &distance, sizeof distance);
}

uint8_t *code_cache_emit_relative(struct code_cache *cache, const void *bytes, size_t size, const void *target)
{
    code_cache_emit(cache, bytes, size);
    uint8_t *displacement = emit_32_bits(cache, 0);
    code_cache_link(displacement, cache->next, target);
    return displacement;
}

uint8_t *code_cache_emit_count(struct code_cache *cache, uint64_t *count, bool may_change_flags)
{
    if (may_change_flags) {
        uint8_t *displacement = EMIT_RELATIVE(cache, "\x48\x81\x05", count); // add [count], amount
        uint8_t *amount = emit_32_bits(cache, 0);
        code_cache_link(displacement, cache->next, count);
        return amount;
    }
    EMIT_RELATIVE(cache, "\x48\x89\x05", &cache->data->saved_rax); // mov [saved_rax], rax
    EMIT_RELATIVE(cache, "\x48\x8b\x05", count);                   // mov rax, [count]
    EMIT(cache, "\x48\x8d\x80");                                   // lea rax, [rax + amount]
    uint8_t *amount = emit_32_bits(cache, 0);
    EMIT_RELATIVE(cache, "\x48\x89\x05", count);                   // mov [count], rax
    EMIT_RELATIVE(cache, "\x48\x8b\x05", &cache->data->saved_rax); // mov rax, [saved_rax]
    return amount;
}

// Goes to the translation of the address in rax, or to the address itself if it has none. The caller has saved rax.
static void emit_dispatcher(struct code_cache *cache)
{
    struct code_cache_data *data = cache->data;
    const uint8_t *leave = cache->next;
    EMIT(cache, "\x04\x7f\x9e");                            // add al, 0x7f; sahf: restores the flags
    EMIT_RELATIVE(cache, "\x48\x8b\x0d", &data->saved_rcx); // mov rcx, [saved_rcx]
    EMIT_RELATIVE(cache, "\x48\x8b\x05", &data->saved_rax); // mov rax, [saved_rax]
    EMIT_RELATIVE(cache, "\xff\x25", &data->destination);   // jmp [destination]

    cache->dispatcher = cache->next;
    EMIT_RELATIVE(cache, "\x48\x89\x05", &data->destination);  // mov [destination], rax
    EMIT_RELATIVE(cache, "\x48\x89\x0d", &data->saved_rcx);    // mov [saved_rcx], rcx
    EMIT(cache, "\x48\x89\xc1\x9f\x0f\x90\xc0");               // mov rcx, rax; lahf; seto al
    EMIT_RELATIVE(cache, "\x48\x2b\x0d", &data->code);         // sub rcx, [code]
    EMIT_RELATIVE(cache, "\x48\x3b\x0d", &data->code_size);    // cmp rcx, [code_size]
    EMIT_RELATIVE(cache, "\x0f\x83", leave);                   // jae leave
    EMIT(cache, "\x48\xc1\xe1\x03");                           // shl rcx, 3
    EMIT_RELATIVE(cache, "\x48\x03\x0d", &data->translations); // add rcx, [translations]
    EMIT(cache, "\x48\x8b\x09\x48\x85\xc9");                   // mov rcx, [rcx]; test rcx, rcx
    EMIT_RELATIVE(cache, "\x0f\x84", leave);                   // jz leave
    EMIT_RELATIVE(cache, "\x48\x89\x0d", &data->destination);  // mov [destination], rcx
    EMIT_RELATIVE(cache, "\xe9", leave);                       // jmp leave
}

void code_cache_emit_return_site(struct code_cache *cache, uint32_t offset)
{
    EMIT(cache, "\x0f\x1f\x80"); // nop [rax + offset]
    emit_32_bits(cache, offset);
}

// Lets exceptions through translated code. To the unwinder, a return site is a frame that takes no stack and whose
// caller is the original call, which it reads from the site's nop; the library's own tables then apply. It is marked
// as a signal frame, which is how the unwinder tells it from the next one, at the same stack address.
static void describe_frames(struct code_cache *cache, const uint8_t *code)
{
    // The CIE: version, augmentation, code and data alignments, the return address's column, no augmentation data.
    static const uint8_t common[] = {1, 'z', 'S', 0, 1, 1, DWARF_RIP, 0, DW_CFA_def_cfa, DWARF_RSP, 0, DW_CFA_nop};
    // The FDE: no augmentation data, and an expression of 14 bytes that adds the nop's offset to `code`.
    static const uint8_t rule[] = {0, DW_CFA_val_expression, DWARF_RIP, 14};
    static const uint8_t read_offset[] = {DW_OP_breg0 + DWARF_RIP, 3, DW_OP_deref_size, 4, DW_OP_const8u};
    static const uint8_t rule_end[] = {DW_OP_plus, DW_CFA_nop, DW_CFA_nop};
    const uint64_t range[] = {(uintptr_t)cache->next, (uint64_t)(cache->end - cache->next)};

    uint8_t *frames = cache->next;
    emit_32_bits(cache, sizeof(uint32_t) + sizeof common);
    emit_32_bits(cache, 0);
    code_cache_emit(cache, common, sizeof common);
    emit_32_bits(cache,
                 sizeof(uint32_t) + sizeof range + sizeof rule + sizeof read_offset + sizeof code + sizeof rule_end);
    emit_32_bits(cache, (uint32_t)(cache->next - frames));
    code_cache_emit(cache, range, sizeof range);
    code_cache_emit(cache, rule, sizeof rule);
    code_cache_emit(cache, read_offset, sizeof read_offset);
    code_cache_emit(cache, &code, sizeof code);
    code_cache_emit(cache, rule_end, sizeof rule_end);
    emit_32_bits(cache, 0);
    register_frames(frames);
}

bool code_cache_open(struct code_cache *cache, const struct loaded_library *library, struct error *error)
{
    size_t data_size = align_up(sizeof(struct code_cache_data) + library->functions.count * sizeof(uint64_t), PAGE);
    size_t size = data_size + align_up((uint64_t)library->code_size * GROWTH + SPARE_CODE, PAGE);
    uint8_t *memory = map_near(library->code, size);
    if (!memory)
        return fail_errno(error, "cannot map executable memory near it");

    *cache = (struct code_cache){(struct code_cache_data *)memory, .next = memory + data_size, .end = memory + size};
    cache->data->code = library->code;
    cache->data->code_size = library->code_size;
    describe_frames(cache, library->code);
    emit_dispatcher(cache);
    return true;
}
