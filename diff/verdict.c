// Builds an output's canonical form, which has one part for each reason. The verdict compares the parts, and the digest
// hashes them all. Collections keep digests, so the form of each version must remain computable. Version 1 has the
// first six parts, without their notifications.
#include "diff/verdict.h"

#include "diff/relocation/site.h"

// These go into the form as they lie in memory, so they must have no padding and gain no member.
_Static_assert(sizeof(struct site) == 40 && sizeof(struct eh_clause) == 24 && sizeof(struct boundary) == 12 &&
                   sizeof(struct variable_range) == 32 && sizeof(struct inline_node) == 24 &&
                   sizeof(struct rich_mapping) == 16 && offsetof(struct unwind_info, size) == 16,
               "stored digests depend on these layouts");

enum {
    PART_COUNT = OUTPUT_OUTCOME,
    VERSION_1_PARTS = OUTPUT_DEBUG + 1,
};

// It is written twice: first with no `bytes`, to learn its size.
struct form {
    const struct output *output;
    bool version_1;
    struct sites sites;
    struct notifications notifications; // Of all parts.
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

// All of a part but its notifications.
static void put_content(struct form *form, enum output_part part)
{
    const struct output *output = form->output;
    if (part == OUTPUT_CODE) {
        put_number(form, target_info_of(output->target)->pe_machine);
        put_sites(form, sites_in_block(form->sites, UINT32_MAX));
        put_blocks(form, false);
    } else if (part == OUTPUT_DATA) {
        put_blocks(form, true);
    } else if (part == OUTPUT_GC) {
        put_array(form, output->gc_info, output->gc_info_size, 1);
    } else if (part == OUTPUT_EH) {
        put_vector(form, &output->eh_clauses);
    } else if (part == OUTPUT_UNWIND) {
        vector_each (info, &output->unwind_infos) {
            put(form, info, offsetof(struct unwind_info, size));
            put_array(form, info->bytes, info->size, 1);
        }
    } else if (part == OUTPUT_DEBUG) {
        put_vector(form, &output->boundaries);
        put_vector(form, &output->variables);
        put_vector(form, &output->inline_tree);
        put_vector(form, &output->rich_mappings);
        put_vector(form, &output->other_reports);
    }
}

static int compare_notifications(const void *left, const void *right)
{
    const struct notification *a = *(const struct notification *const *)left,
                              *b = *(const struct notification *const *)right;
    if (a->part != b->part)
        return COMPARE(a->part, b->part);
    if (a->unordered != b->unordered)
        return COMPARE(a->unordered, b->unordered);
    if (!a->unordered)
        return COMPARE(a, b);
    if (a->name != b->name || a->count != b->count)
        return a->name != b->name ? strcmp(a->name, b->name) : COMPARE(a->count, b->count);
    for (uint32_t i = 0; i < a->count; i++)
        if (a->words[i] != b->words[i])
            return COMPARE(a->words[i], b->words[i]);
    return 0;
}

struct notifications notifications_of(const struct output *output, unsigned parts, struct arena *arena)
{
    struct notifications sorted = {arena_new(arena, const struct notification *, output->notifications.count), 0};
    vector_each (notification, &output->notifications)
        if (parts >> notification->part & 1)
            sorted.items[sorted.count++] = notification;
    vector_sort(&sorted, compare_notifications);
    size_t kept = 0;
    vector_each (notification, &sorted)
        if (!kept || compare_notifications(&sorted.items[kept - 1], notification) != 0)
            sorted.items[kept++] = *notification;
    sorted.count = kept;
    return sorted;
}

static void put_notification(struct form *form, const struct notification *notification)
{
    put_array(form, notification->name, strlen(notification->name), 1);
    put_number(form, notification->before_allocation);
    put_array(form, notification->words, notification->count, sizeof *notification->words);
}

static void put_parts(struct form *form)
{
    form->size = 0;
    for (size_t part = 0, next = 0; part < (form->version_1 ? VERSION_1_PARTS : PART_COUNT); part++) {
        put_content(form, part);
        for (; next < form->notifications.count && form->notifications.items[next]->part == part; next++)
            put_notification(form, form->notifications.items[next]);
        put_number(form, form->size - form->starts[part]);
        form->starts[part + 1] = form->size;
    }
}

static struct form form_of(const struct output *output, bool version_1, struct arena *arena)
{
    struct form form = {output, version_1, output_sites(output, arena),
                        .notifications = notifications_of(output, version_1 ? 0 : ~0U, arena)};
    put_parts(&form);
    form.bytes = arena_allocate(arena, form.size, 1);
    put_parts(&form);
    return form;
}

unsigned outputs_compare(const struct output *base, const struct output *diff, struct arena *arena)
{
    struct form a = form_of(base, false, arena);
    struct form b = form_of(diff, false, arena);
    unsigned reasons = 0;
    for (size_t part = 0; part < PART_COUNT; part++) {
        size_t size = a.starts[part + 1] - a.starts[part];
        if (size != b.starts[part + 1] - b.starts[part] ||
            !same_bytes(a.bytes + a.starts[part], b.bytes + b.starts[part], size))
            reasons |= 1U << part;
    }
    return reasons;
}

// The high half has a byte for each part, which tells where a compile differs from its recording.
struct hash output_digest(const struct output *output, struct arena *arena)
{
    _Static_assert(PART_COUNT == sizeof(uint64_t), "each part has one byte of the digest");
    struct form form = form_of(output, false, arena);
    struct hash digest = {.low = hash_bytes(form.bytes, form.size).low};
    for (size_t part = 0; part < PART_COUNT; part++)
        digest.high |= hash_bytes(form.bytes + form.starts[part], form.starts[part + 1] - form.starts[part]).high >>
                       56 << 8 * part;
    return digest;
}

static unsigned reasons_in_metrics(const struct summary *a, const struct summary *b)
{
    static const unsigned reasons[METRIC_COUNT] = {[METRIC_CODE_BYTES] = DIFF_CODE,
                                                   [METRIC_COLD_BYTES] = DIFF_CODE,
                                                   [METRIC_DATA_BYTES] = DIFF_DATA,
                                                   [METRIC_GC_BYTES] = DIFF_GC,
                                                   [METRIC_EH_CLAUSES] = DIFF_EH};
    unsigned found = 0;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        found |= a->metrics[metric] != b->metrics[metric] ? reasons[metric] : 0;
    return found;
}

struct recording_check check_against_recording(const struct context *context, const struct summary *summary,
                                               const struct output *output, struct arena *arena)
{
    const struct summary *recorded = &context->recorded;
    if (recorded->outcome != summary->outcome || recorded->result != summary->result)
        return (struct recording_check){recorded->outcome != OUTCOME_UNKNOWN, true, DIFF_OUTCOME};
    struct recording_check check = {.checked = true, .reasons = reasons_in_metrics(summary, recorded)};
    if (summary->outcome != OUTCOME_CODE)
        return check;
    if (context_digest_is_current(context)) {
        check.differs = !hash_equal(summary->digest, recorded->digest);
        for (size_t part = 0; part < PART_COUNT; part++)
            check.reasons |= ((summary->digest.high ^ recorded->digest.high) >> 8 * part & 0xff) != 0 ? 1U << part : 0;
        return check;
    }
    struct form form = form_of(output, true, arena);
    check.differs = !hash_equal(hash_bytes(form.bytes, form.size), recorded->digest);
    check.checked = check.reasons || !output->has_absolute_addresses;
    return check;
}

void diff_reasons_text(struct buffer *out, unsigned reasons)
{
    const char *separator = "";
    for (enum output_part part = 0; part <= OUTPUT_OUTCOME; part++) {
        if (reasons >> part & 1) {
            buffer_printf(out, "%s%s", separator, output_part_name(part));
            separator = " ";
        }
    }
}
