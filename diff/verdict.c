// An output's canonical form has one part for each reason. The verdict compares the parts, and the digest hashes them
// all. Collections keep digests, so the form must never change.
#include "diff/verdict.h"

#include "diff/relocation/site.h"

// These go into the form as they lie in memory, so they must have no padding and gain no member.
_Static_assert(sizeof(struct site) == 40 && sizeof(struct eh_clause) == 24 && sizeof(struct boundary) == 12 &&
                   sizeof(struct variable_range) == 32 && sizeof(struct inline_node) == 24 &&
                   sizeof(struct rich_mapping) == 16 && offsetof(struct unwind_info, size) == 16,
               "stored digests depend on these layouts");

enum {
    PART_COUNT = 6,
};

// It is written twice: first with no `bytes`, to learn its size.
struct form {
    const struct output *output;
    struct sites sites;
    uint8_t *bytes;
    size_t size;
    size_t starts[PART_COUNT + 1];
};

static void put(struct form *form, const void *bytes, size_t size)
{
    if (form->bytes)
        copy_bytes(form->bytes + form->size, bytes, size);
    form->size += size;
}

static void put_number(struct form *form, size_t number)
{
    uint32_t word = (uint32_t)number;
    put(form, &word, sizeof word);
}

static void put_array(struct form *form, const void *items, size_t count, size_t size)
{
    put_number(form, count);
    put(form, items, count * size);
}

#define put_vector(form, vector) put_array(form, (vector)->items, (vector)->count, sizeof *(vector)->items)

// A site goes in without its block's index, which a split of the code changes for the data too.
static void put_sites(struct form *form, struct sites sites)
{
    put_number(form, sites.count);
    vector_each (site, &sites)
        put(form, (const uint8_t *)site + sizeof site->block, sizeof *site - sizeof site->block);
}

static void put_blocks(struct form *form, bool data)
{
    const struct output *output = form->output;
    for (uint32_t i = 0; i < output->blocks.count; i++) {
        const struct block *block = &output->blocks.items[i];
        if ((block->role == BLOCK_DATA) != data)
            continue;
        struct sites sites = sites_in_block(form->sites, i);
        put_number(form, block->role);
        put_array(form, block->bytes, block->size, 1);
        if (form->bytes)
            sites_fill(sites, output->target.architecture, form->bytes + form->size - block->size, block->size, 0);
        put_sites(form, sites);
    }
}

static void put_code(struct form *form)
{
    put_number(form, architecture_machine(form->output->target.architecture));
    put_sites(form, sites_in_block(form->sites, UINT32_MAX));
    put_blocks(form, false);
}

static void put_data(struct form *form)
{
    put_blocks(form, true);
}

static void put_gc(struct form *form)
{
    put_array(form, form->output->gc_info, form->output->gc_info_size, 1);
}

static void put_eh(struct form *form)
{
    put_vector(form, &form->output->eh_clauses);
}

static void put_unwind(struct form *form)
{
    vector_each (info, &form->output->unwind_infos) {
        put(form, info, offsetof(struct unwind_info, size));
        put_array(form, info->bytes, info->size, 1);
    }
}

static void put_debug(struct form *form)
{
    put_vector(form, &form->output->boundaries);
    put_vector(form, &form->output->variables);
    put_vector(form, &form->output->inline_tree);
    put_vector(form, &form->output->rich_mappings);
    put_vector(form, &form->output->other_reports);
}

// In the order of the reasons' bits.
static const struct {
    const char *name;
    void (*put)(struct form *form);
} parts[] = {
    {"code", put_code},     {"data", put_data},   {"gc", put_gc},    {"eh", put_eh},
    {"unwind", put_unwind}, {"debug", put_debug}, {"outcome", NULL},
};

static void put_parts(struct form *form)
{
    form->size = 0;
    for (size_t part = 0; part < PART_COUNT; part++) {
        parts[part].put(form);
        put_number(form, form->size - form->starts[part]);
        form->starts[part + 1] = form->size;
    }
}

static struct form form_of(const struct output *output, struct arena *arena)
{
    struct form form = {.output = output, .sites = output_sites(output, arena)};
    put_parts(&form);
    form.bytes = arena_allocate(arena, form.size, 1);
    put_parts(&form);
    return form;
}

unsigned outputs_compare(const struct output *base, const struct output *diff, struct arena *arena)
{
    struct form a = form_of(base, arena);
    struct form b = form_of(diff, arena);
    unsigned reasons = 0;
    for (size_t part = 0; part < PART_COUNT; part++) {
        size_t size = a.starts[part + 1] - a.starts[part];
        if (size != b.starts[part + 1] - b.starts[part] ||
            !same_bytes(a.bytes + a.starts[part], b.bytes + b.starts[part], size))
            reasons |= 1U << part;
    }
    return reasons;
}

struct hash output_digest(const struct output *output, struct arena *arena)
{
    struct form form = form_of(output, arena);
    return hash_bytes(form.bytes, form.size);
}

void diff_reasons_text(struct buffer *out, unsigned reasons)
{
    const char *separator = "";
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        if (reasons & 1U << part) {
            buffer_printf(out, "%s%s", separator, parts[part].name);
            separator = " ";
        }
    }
}
