// Outputs written out by hand, and seeded ones.
#include "tests/unit/helpers/outputs.h"

#include "support/buffer.h"
#include "support/random.h"
#include "tests/unit/helpers/testing.h"

struct arena test_arena;

static void append_hex(struct block *block, const char *hex)
{
    uint8_t *bytes = arena_allocate(&test_arena, block->size + strlen(hex) / 2, 1);
    copy_bytes(bytes, block->bytes, block->size);
    for (hex += strspn(hex, " "); *hex; hex += 2 + strspn(hex + 2, " "))
        bytes[block->size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    block->bytes = bytes;
    block->allocated = block->size;
}

void add_block(struct output *output, enum block_role role, uint64_t address, const char *hex)
{
    struct block block = {.role = role, .address = address};
    append_hex(&block, hex);
    arena_push(&test_arena, &output->blocks, block);
}

struct output *output_of(enum architecture architecture, uint64_t address, const char *hex)
{
    struct output *output = arena_new(&test_arena, struct output, 1);
    output->target = (struct target){architecture, TARGET_OS_UNIX};
    add_block(output, BLOCK_HOT_CODE, address, hex);
    return output;
}

void add_relocation(struct output *output, uint32_t block, uint32_t offset, enum relocation_kind kind, uint64_t target,
                    int64_t addend)
{
    arena_push(&test_arena, &output->relocations, (struct relocation){kind, 0, block, offset, target, addend});
}

static const struct sample {
    enum architecture architecture;
    enum relocation_kind kind, partner; // The partner is in the next instruction.
    uint32_t offset;
    int addend;
    bool data;
    const char *hex;
} samples[] = {
    {ARCHITECTURE_X64, RELOCATION_RELATIVE32, 0, 1, 0, false, "e8 00000000"},
    {ARCHITECTURE_X64, RELOCATION_RELATIVE32, 0, 2, 0, false, "ff15 00000000"},
    {ARCHITECTURE_X64, RELOCATION_RELATIVE32, 0, 2, -1, false, "833d 00000000 07"},
    {ARCHITECTURE_X64, RELOCATION_RELATIVE32, 0, 2, -4, false, "c705 00000000 01020304"},
    {ARCHITECTURE_X64, RELOCATION_ABSOLUTE64, 0, 2, 0, false, "48b8 0000000000000000"},
    {ARCHITECTURE_X64, RELOCATION_SECTION_RELATIVE32, 0, 1, 24, false, "b9 00000000"},
    {ARCHITECTURE_X64, RELOCATION_X64_TLS_GD, 0, 4, 0, false, "66488d3d 00000000"},
    {ARCHITECTURE_X64, RELOCATION_ABSOLUTE64, 0, 0, 0, true, "0000000000000000"},
    {ARCHITECTURE_ARM64, RELOCATION_ARM64_BRANCH26, 0, 0, 0, false, "00000094"},
    {ARCHITECTURE_ARM64, RELOCATION_ARM64_BRANCH26, 0, 0, 0, false, "00000014"},
    {ARCHITECTURE_ARM64, RELOCATION_ARM64_PAGE21, RELOCATION_ARM64_LOW12_ADD, 0, 0, false, "0b000090 6b010091"},
    {ARCHITECTURE_ARM64, RELOCATION_ARM64_PAGE21, RELOCATION_ARM64_LOW12_LOAD, 0, 0, false, "01000090 210040b9"},
    {ARCHITECTURE_ARM64, RELOCATION_ARM64_PAGE21, RELOCATION_ARM64_LOW12_LOAD, 0, 0, false, "01000090 2000c03d"},
    {ARCHITECTURE_ARM64, RELOCATION_ARM64_TLS_PAGE21, RELOCATION_ARM64_TLS_LOW12_LOAD, 0, 0, false,
     "00000090 020040f9"},
    {ARCHITECTURE_ARM64, RELOCATION_ARM64_TLS_LOW12_ADD, RELOCATION_ARM64_TLS_CALL, 0, 0, false, "00000091 40003fd6"},
    {ARCHITECTURE_ARM64, RELOCATION_ARM64_SECTION_HIGH12, RELOCATION_ARM64_SECTION_LOW12, 0, 0x12340, false,
     "00004091 00000091"},
    {ARCHITECTURE_ARM64, RELOCATION_ABSOLUTE64, 0, 0, 0, true, "0000000000000000"},
    {ARCHITECTURE_ARM64, RELOCATION_RELATIVE32, 0, 0, 0, true, "00000000"},
    {ARCHITECTURE_ARM32, RELOCATION_THUMB_BRANCH24, 0, 0, 0, false, "00f000f8"},
    {ARCHITECTURE_ARM32, RELOCATION_THUMB_BRANCH24, 0, 0, 0, false, "00f000b8"},
    {ARCHITECTURE_ARM32, RELOCATION_THUMB_MOV32, 0, 0, 0, false, "40f20003 c0f20003"},
    {ARCHITECTURE_ARM32, RELOCATION_THUMB_MOV32_RELATIVE, 0, 0, 0, false, "40f2000c c0f2000c fc44"},
    {ARCHITECTURE_ARM32, RELOCATION_ABSOLUTE32, 0, 0, 0, true, "00000000"},
};

static uint64_t random_target(const struct output *output, uint64_t site, uint64_t *seed)
{
    static const unsigned ranges[] = {20, 24, 27, 31, 32, 40};
    if (random_below(seed, 4) == 0)
        return output->blocks.items[random_below(seed, output->blocks.count)].address;
    uint64_t range = UINT64_C(1) << ranges[random_below(seed, COUNT_OF(ranges))];
    uint64_t distance = range + random_below(seed, 64) - 32;
    distance += random_below(seed, 2) ? 0 : random_below(seed, range);
    uint64_t target = align_up(random_below(seed, 2) ? site + distance : site - distance, 16);
    // Where it wraps, a target stays clear of the blocks.
    return output->target.architecture == ARCHITECTURE_ARM32 && range > INT32_MAX ? (uint32_t)target | 1U << 31
                                                                                  : target;
}

static void add_sample(struct output *output, const struct sample *sample, uint64_t *seed)
{
    uint32_t index = sample->data ? 2 : (uint32_t)random_below(seed, 2);
    struct block *block = &output->blocks.items[index];
    uint32_t offset = block->size + sample->offset;
    uint64_t target = random_target(output, block->address + offset, seed);
    append_hex(block, sample->hex);
    add_relocation(output, index, offset, sample->kind, target, sample->addend);
    if (sample->partner)
        add_relocation(output, index, offset + 4, sample->partner, target, sample->addend);
}

static void *random_bytes(size_t size, uint64_t *seed)
{
    uint8_t *bytes = arena_allocate(&test_arena, size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_next(seed);
    return bytes;
}

#define fill_vector(vector, seed) \
    ((vector)->count = (vector)->capacity = 1 + random_below(seed, 3), \
     (vector)->items = random_bytes((vector)->count * sizeof *(vector)->items, seed))

static void add_tables(struct output *output, uint64_t *seed)
{
    output->gc_info_size = 12;
    output->gc_info = random_bytes(output->gc_info_size, seed);
    for (uint32_t cold = 0; cold < 2; cold++)
        arena_push(&test_arena, &output->unwind_infos,
                   (struct unwind_info){cold, 0, output->blocks.items[cold].size, 0, 8, random_bytes(8, seed)});
    fill_vector(&output->eh_clauses, seed);
    fill_vector(&output->boundaries, seed);
    fill_vector(&output->variables, seed);
    fill_vector(&output->inline_tree, seed);
    fill_vector(&output->rich_mappings, seed);
    fill_vector(&output->other_reports, seed);
}

struct output *random_output(enum architecture architecture, uint64_t *seed)
{
    static const char *const adds[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_X64] = "01c8", [ARCHITECTURE_ARM64] = "2000028b", [ARCHITECTURE_ARM32] = "8818"};
    uint64_t address =
        (architecture == ARCHITECTURE_ARM32 ? 0x30000000 : 0x7f0000000000) + 16 * random_below(seed, 999);
    struct output *output = output_of(architecture, address, adds[architecture]);
    add_block(output, BLOCK_COLD_CODE, address + 0x400, adds[architecture]);
    add_block(output, BLOCK_DATA, address + 0x10000, "000000000000f03f");
    output->ahead_of_time = random_below(seed, 2);
    while (output->relocations.count < 16) {
        const struct sample *sample = &samples[random_below(seed, COUNT_OF(samples))];
        if (sample->architecture == architecture)
            add_sample(output, sample, seed);
    }
    add_tables(output, seed);
    return output;
}

#define clone_vector(arena, vector) \
    ((vector)->capacity = (vector)->count, \
     (vector)->items = arena_copy(arena, (vector)->items, (vector)->count * sizeof *(vector)->items))

struct output *output_clone(const struct output *output, struct arena *arena)
{
    struct output *clone = arena_copy(arena, output, sizeof *output);
    clone_vector(arena, &clone->blocks);
    clone_vector(arena, &clone->relocations);
    clone_vector(arena, &clone->eh_clauses);
    clone_vector(arena, &clone->unwind_infos);
    clone_vector(arena, &clone->boundaries);
    clone_vector(arena, &clone->variables);
    clone_vector(arena, &clone->inline_tree);
    clone_vector(arena, &clone->rich_mappings);
    clone_vector(arena, &clone->other_reports);
    clone_vector(arena, &clone->notifications);
    clone->gc_info = arena_copy(arena, clone->gc_info, clone->gc_info_size);
    vector_each (block, &clone->blocks)
        block->bytes = arena_copy(arena, block->bytes, block->size);
    vector_each (info, &clone->unwind_infos)
        info->bytes = arena_copy(arena, info->bytes, info->size);
    return clone;
}

void move_block(struct output *output, uint32_t block, uint64_t address)
{
    struct block *moved = &output->blocks.items[block];
    vector_each (relocation, &output->relocations)
        if (relocation->target - moved->address <= moved->allocated)
            relocation->target += address - moved->address;
    moved->address = address;
}

static const char *name_of(void *context, uint64_t value)
{
    (void)context;
    switch (value) {
    case NAMED_HELPER:
        return "CORINFO_HELP_NEWSFAST";
    case NAMED_STRING:
        return "\"two\nlines\"";
    case NAMED_METHOD:
    case NAMED_METHOD + 8:
        return "C:M";
    default:
        return NULL;
    }
}

struct listing *listed(const struct output *output)
{
    struct error error;
    struct listing *listing = listing_of(output, (struct address_namer){name_of, NULL}, &test_arena, &error);
    if (!listing)
        fail_msg("%s", error.message);
    return listing;
}
