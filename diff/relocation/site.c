// Turns addresses into block and offset, and puts relocations in a fixed order.
#include "diff/relocation/site.h"

#include "diff/relocation/field.h"
#include "support/search.h"

// A block owns its slack, and also the address just past that unless another block starts there. The addend has no say:
// x64 reaches the first byte of the data as that byte less the size of an immediate.
static const struct block *owner_of(const struct output *output, uint64_t target)
{
    const struct block *ending_there = NULL;
    vector_each (block, &output->blocks) {
        uint64_t offset = target - block->address;
        if (block->role != BLOCK_DATA)
            offset &= ~(uint64_t)target_info_of(output->target)->thumb_bit;
        uint64_t extent = MAX(block->size, block->allocated);
        if (offset < extent)
            return block;
        if (offset == extent)
            ending_there = block;
    }
    return ending_there;
}

static struct site site_of(const struct output *output, const struct relocation *relocation)
{
    bool placed = relocation->block < output->blocks.count;
    struct site site = {.block = placed ? relocation->block : UINT32_MAX,
                        .at = placed ? relocation->offset : 0,
                        .kind = relocation->kind,
                        .number = relocation->kind == RELOCATION_UNKNOWN ? relocation->number : 0};
    uint64_t sum = relocation->target + (uint64_t)relocation->addend;
    const struct block *owner = owner_of(output, relocation->target);
    if (owner) {
        site.referent = owner->role == BLOCK_DATA ? REFERENT_DATA : REFERENT_CODE;
        for (const struct block *earlier = output->blocks.items; earlier < owner; earlier++)
            site.value += (earlier->role == BLOCK_DATA) == (owner->role == BLOCK_DATA);
        site.offset = (int64_t)(sum - owner->address);
    } else if (output->ahead_of_time) {
        site.referent = REFERENT_HANDLE;
        site.value = relocation->target;
        site.offset = relocation->addend;
    } else {
        site.value = sum;
    }
    return site;
}

struct site site_of_address(const struct output *output, uint64_t address)
{
    return site_of(output, &(struct relocation){.block = UINT32_MAX, .target = address});
}

static uint64_t sort_key(const struct site *site)
{
    return (uint64_t)site->block << 32 | site->at;
}

struct reported_site {
    struct site site;
    size_t order;
};

static bool same_label_reference(const struct site *a, const struct site *b)
{
    return a->block != UINT32_MAX && a->referent == REFERENT_CODE && memcmp(a, b, offsetof(struct site, value)) == 0;
}

static int compare_reported(const void *left, const void *right)
{
    const struct reported_site *a = left;
    const struct reported_site *b = right;
    if (sort_key(&a->site) != sort_key(&b->site))
        return COMPARE(sort_key(&a->site), sort_key(&b->site));
    if (same_label_reference(&a->site, &b->site))
        return COMPARE(a->order, b->order);
    return memcmp(&a->site, &b->site, sizeof a->site);
}

static void put_in_order(struct sites *sites, struct arena *arena)
{
    size_t count = sites->count;
    struct reported_site *reported = arena_new(arena, struct reported_site, count);
    for (size_t i = 0; i < count; i++)
        reported[i] = (struct reported_site){sites->items[i], i};
    qsort(reported, count, sizeof *reported, compare_reported);
    sites->count = 0;
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || !same_label_reference(&reported[i].site, &reported[i + 1].site))
            sites->items[sites->count++] = reported[i].site;
}

struct sites output_sites(const struct output *output, struct arena *arena)
{
    struct sites sites = {arena_new(arena, struct site, output->relocations.count), output->relocations.count};
    bool ordered = true;
    for (size_t i = 0; i < sites.count; i++) {
        sites.items[i] = site_of(output, &output->relocations.items[i]);
        ordered &= i == 0 || sort_key(&sites.items[i - 1]) < sort_key(&sites.items[i]);
    }
    if (!ordered)
        put_in_order(&sites, arena);
    return sites;
}

struct sites sites_in_block(struct sites all, uint32_t block)
{
    size_t first = partition_point(i, all.count, all.items[i].block < block);
    size_t end = partition_point(i, all.count, all.items[i].block <= block);
    return (struct sites){all.items + first, end - first};
}

void sites_fill(struct sites sites, enum architecture architecture, uint8_t *bytes, uint32_t size, uint64_t bits)
{
    vector_each (site, &sites) {
        const struct relocation_field *field = relocation_field_of(architecture, site->kind);
        if (field && site->at < size)
            relocation_field_write(field, bytes + site->at, size - site->at, bits);
    }
}
