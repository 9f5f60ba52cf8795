// Finds what an instruction refers to: the method's own code or data, or an address or handle that may have a name.
#include "diff/listing/internal.h"

#include "support/escape.h"

#include <inttypes.h>

static const char *name_of(struct lister *lister, uint64_t value)
{
    const char *name = lister->namer.name_of ? lister->namer.name_of(lister->namer.state, value) : NULL;
    if (!name)
        return NULL;
    lister->scratch->size = 0;
    escape_line(lister->scratch, name);
    return arena_string(lister->arena, buffer_string(lister->scratch));
}

static struct reference outside(struct lister *lister, const char *name, uint64_t value, int64_t offset)
{
    return (struct reference){.kind = REFERENCE_OUTSIDE,
                              .position = value,
                              .identity = hash_word(hash_word(0, value), (uint64_t)offset),
                              .name = offset ? arena_printf(lister->arena, "%s%+" PRId64, name, offset) : name};
}

static struct reference in_code(struct lister *lister, uint32_t block, int64_t offset)
{
    const struct listing *listing = lister->listing;
    uint32_t start = block ? listing->hot_size : 0;
    uint32_t size = block ? listing->code_size - start : listing->hot_size;
    if (offset < 0)
        return outside(lister, block ? "cold" : "hot", block, offset);
    if (offset < size)
        return (struct reference){.kind = REFERENCE_CODE,
                                  .position =
                                      start + ((uint64_t)offset & ~(uint64_t)lister->machine->target->thumb_bit),
                                  .identity = (uint64_t)offset & lister->machine->target->thumb_bit};
    return outside(lister, block ? "cold_end" : "hot_end", block, offset - size);
}

static struct reference in_data(struct lister *lister, uint64_t number, int64_t offset)
{
    const struct output *output = lister->listing->output;
    uint32_t block = 0;
    while (output->blocks.items[block].role != BLOCK_DATA)
        block++;
    uint64_t position = lister->data_starts[block + number] + (uint64_t)offset;
    if (position >= lister->listing->data_size)
        return outside(lister, "data", number, (int64_t)position);
    return (struct reference){.kind = REFERENCE_DATA, .position = position};
}

struct reference reference_of_site(struct lister *lister, const struct site *site, int64_t bias)
{
    int64_t offset = (int64_t)((uint64_t)site->offset + (uint64_t)bias);
    if (site->referent == REFERENT_CODE)
        return in_code(lister, (uint32_t)site->value, offset);
    if (site->referent == REFERENT_DATA)
        return in_data(lister, site->value, offset);
    bool handle = site->referent == REFERENT_HANDLE;
    uint64_t value = site->value + (handle ? 0 : (uint64_t)offset);
    const char *name = name_of(lister, value);
    struct reference reference =
        outside(lister, name ? name : arena_printf(lister->arena, "0x%" PRIx64, value), value, handle ? offset : 0);
    reference.identity = hash_word(hash_word(reference.identity, site->kind), site->number);
    return reference;
}

static struct reference from_position(struct lister *lister, uint32_t block, const struct decoding *decoding)
{
    if (decoding->position >= 0 && decoding->position < decoding->block_size)
        return in_code(lister, block, decoding->position);
    struct site site = site_of_address(lister->listing->output, decoding->block_address + (uint64_t)decoding->position);
    if (site.referent == REFERENT_CODE || site.referent == REFERENT_DATA)
        return reference_of_site(lister, &site, 0);
    return outside(lister, ".", 0, decoding->position - decoding->at);
}

void reference_from_text(struct lister *lister, uint32_t block, struct decoding *decoding, struct reference *reference)
{
    if (decoding->relative) {
        *reference = from_position(lister, block, decoding);
        return;
    }
    // Ahead of time, a handle always has a relocation; a number that equals one is a coincidence.
    bool may_be_handle = decoding->immediate && !lister->listing->output->ahead_of_time;
    const char *name = may_be_handle ? name_of(lister, decoding->immediate) : NULL;
    if (name) {
        *reference = outside(lister, name, decoding->immediate, 0);
        decoding_replace(decoding, decoding->text + decoding->immediate_start, decoding->text + decoding->immediate_end,
                         PLACEHOLDER);
    }
}
