// Renumbers handles. In an AOT compile, a handle is a small number that reaches the code through a relocation. In a
// runtime it is a pointer, and the JIT adds offsets to it and writes the sum into the code. So wide values are moved
// far apart, to where nothing else lies, and any number near one of them can be traced back.
#include "jitiface/context/renumbering.h"

#include "jitiface/context/walk.h"
#include "support/process/host_x64.h"
#include "support/random.h"
#include "support/search.h"

enum {
    TAG_BITS = 7,
    LOWEST_HANDLE = 64 << 10,
    NARROW_START = 1 << 20,
    NARROW_GAP = 256,
    NEIGHBOURHOOD = 64 << 10, // Addresses this close move together.
    REACH = 16 << 20,         // The largest offset that is traced back.
};

#define WIDE (UINT64_C(1) << 32)
#define WIDE_START UINT64_C(0x620000000000)

static uint64_t untagged(uint64_t value)
{
    return value & ~(uint64_t)TAG_BITS;
}

static bool is_ahead_of_time(const struct context *context)
{
    return context->flags & CONTEXT_AHEAD_OF_TIME;
}

struct gathering {
    struct renumbering *renumbering;
    const char *query;
    enum entry_part part;
    VECTOR(struct handle_group) found;
};

// An address that is only ever asked about is one that the JIT has computed, or has read from IL or from a static.
static void gather(void *state, const struct visit *visit)
{
    struct gathering *gathering = state;
    enum value_kind kind = visit->step->kind;
    uint64_t value = untagged(*visit->word);
    if (visit->event == VISIT_VALUE && value_is_handle(kind) && value >= LOWEST_HANDLE && value < HOST_ADDRESS_LIMIT &&
        (kind != VALUE_ADDRESS || gathering->part == PART_ANSWER))
        arena_push(gathering->renumbering->arena, &gathering->found,
                   (struct handle_group){value, value, gathering->found.count, true, kind, gathering->query});
}

// Of equal values, the most specific kind comes first, and then the first occurrence.
static int by_value(const void *a, const void *b)
{
    const struct handle_group *x = a, *y = b;
    if (x->first != y->first)
        return x->first < y->first ? -1 : 1;
    return x->kind != y->kind ? (int)x->kind - (int)y->kind : x->moved_first < y->moved_first ? -1 : 1;
}

// A pointer that the code builds from parts cannot be traced back.
static bool can_move(const struct context *context, const struct handle_group *value)
{
    if (is_ahead_of_time(context))
        return value->first <= INT32_MAX || value->first >= WIDE;
    return value->first >= WIDE && (target_info_of(context->process->target)->pointers_are_literal ||
                                    value->kind == VALUE_CURSOR || value->kind == VALUE_HANDLE);
}

static void form_groups(struct renumbering *renumbering, const struct gathering *gathering)
{
    uint64_t previous = 0;
    struct handle_group *last = NULL;
    renumbering->groups.items = arena_new(renumbering->arena, struct handle_group, gathering->found.count);
    vector_each (value, &gathering->found) {
        if (value->first == previous)
            continue;
        previous = value->first;
        if (!can_move(renumbering->context, value)) {
            renumbering->pinned++;
        } else if (last && !is_ahead_of_time(renumbering->context) && last->kind == VALUE_ADDRESS &&
                   value->kind == VALUE_ADDRESS && value->first - last->last <= NEIGHBOURHOOD) {
            last->last = value->first;
        } else {
            last = &renumbering->groups.items[renumbering->groups.count++];
            *last = *value;
        }
    }
}

// The group that holds an old value, or NULL.
static const struct handle_group *group_of(const struct renumbering *renumbering, uint64_t value)
{
    const struct handle_group *groups = renumbering->groups.items;
    size_t at = partition_point(i, renumbering->groups.count, groups[i].last < untagged(value));
    return at < renumbering->groups.count && groups[at].first <= untagged(value) ? &groups[at] : NULL;
}

static int by_new_value(const void *a, const void *b)
{
    return COMPARE((*(struct handle_group *const *)a)->moved_first, (*(struct handle_group *const *)b)->moved_first);
}

// No new number is an old one, so any groups can be left where they were.
static void place_groups(struct renumbering *renumbering, uint64_t seed)
{
    size_t count = renumbering->groups.count;
    struct handle_group **order = arena_new(renumbering->arena, struct handle_group *, count);
    uint64_t random = seed, narrow = NARROW_START, wide = WIDE_START;
    for (size_t i = 0; i < count; i++) {
        size_t other = seed % 2 ? i : random_below(&random, i + 1);
        order[i] = order[other];
        order[other] = &renumbering->groups.items[count - 1 - i];
    }
    for (size_t i = 0; i < count; i++) {
        struct handle_group *group = order[i];
        bool is_wide = group->first >= WIDE;
        uint64_t *next = is_wide ? &wide : &narrow;
        do
            *next += untagged(is_wide ? 2 * REACH + random_below(&random, REACH)
                                      : TAG_BITS + 1 + random_below(&random, NARROW_GAP));
        while (group_of(renumbering, *next));
        group->moved_first = *next;
        *next += group->last - group->first;
    }
    qsort((void *)order, count, sizeof(struct handle_group *), by_new_value);
    renumbering->moved.items = order;
    renumbering->moved.count = count;
}

struct renumbering renumbering_plan(const struct context *context, uint64_t seed, struct arena *arena)
{
    const struct interface *interface = context->process->interface;
    struct renumbering renumbering = {.context = context, .arena = arena};
    struct gathering gathering = {.renumbering = &renumbering};
    for (uint32_t i = 0; i < context->count; i++) {
        gathering.query = interface->queries.items[context->entries[i]->query].name;
        for (gathering.part = PART_KEY; gathering.part <= PART_ANSWER; gathering.part++)
            entry_walk(interface, context->entries[i], gathering.part, gather, &gathering);
    }
    vector_sort(&gathering.found, by_value);
    form_groups(&renumbering, &gathering);
    place_groups(&renumbering, seed);
    return renumbering;
}

static uint64_t forward(const struct renumbering *renumbering, uint64_t value)
{
    const struct handle_group *group = group_of(renumbering, value);
    return group && group->moves ? value - group->first + group->moved_first : value;
}

static uint64_t backward(const struct renumbering *renumbering, uint64_t value)
{
    uint64_t reach = value >= WIDE ? REACH - TAG_BITS - 1 : 0;
    struct handle_group *const *moved = renumbering->moved.items;
    size_t at = partition_point(i, renumbering->moved.count,
                                moved[i]->moved_first + (moved[i]->last - moved[i]->first) + reach < untagged(value));
    if (at == renumbering->moved.count || !moved[at]->moves || value + reach < moved[at]->moved_first)
        return value;
    return value - moved[at]->moved_first + moved[at]->first;
}

// Handles also lie in profile data and in the contents of statics and objects. A wide one is too long to match by
// chance, so it is looked for everywhere: the IL of a stub holds some.
static void renumber_bytes(const struct renumbering *renumbering, const struct visit *visit)
{
    bool holds_data = strcmp(visit->name, "data") == 0 || strcmp(visit->name, "buffer") == 0;
    unsigned width = visit->size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
    for (size_t at = 0; visit->step->kind != VALUE_TEXT && at + width <= visit->size; at++) {
        uint64_t value = read_number(visit->bytes + at, width);
        uint64_t moved =
            value >= WIDE || (holds_data && at % sizeof(uint32_t) == 0) ? forward(renumbering, value) : value;
        if (moved != value) {
            memcpy(visit->bytes + at, &moved, width);
            at += width - 1;
        }
    }
}

static void renumber(void *renumbering, const struct visit *visit)
{
    if (visit->event == VISIT_BYTES)
        renumber_bytes(renumbering, visit);
    else if (visit->event == VISIT_VALUE && (value_is_handle(visit->step->kind) || *visit->word >= WIDE))
        *visit->word = forward(renumbering, *visit->word);
}

struct context renumbering_apply(const struct renumbering *renumbering)
{
    struct context context = *renumbering->context;
    context.entries = arena_new(renumbering->arena, const struct entry *, context.count);
    for (uint32_t i = 0; i < context.count; i++) {
        struct entry *entry = entry_copy(renumbering->context->entries[i], renumbering->arena);
        for (enum entry_part part = PART_KEY; part <= PART_ANSWER; part++)
            entry_walk(context.process->interface, entry, part, renumber, (void *)renumbering);
        entry_rehash(entry);
        context.entries[i] = entry;
    }
    return context;
}

const struct entry *renumbering_answer(const struct renumbering *renumbering, const struct context *context,
                                       struct key key)
{
    if (key.count != 1)
        return NULL;
    uint64_t old = backward(renumbering, key.words[0]);
    for (uint32_t i = 0; i < context->count; i++) {
        if (!entry_has_key(renumbering->context->entries[i], key_of_words(key.query, &old, 1)))
            continue;
        struct entry *entry = entry_copy(context->entries[i], renumbering->arena);
        entry->words[0] = key.words[0];
        entry_rehash(entry);
        return entry;
    }
    return NULL;
}

// A narrow number could be anything, so it is changed only to what the original has in its place.
static void undo_in_bytes(const struct renumbering *renumbering, uint8_t *bytes, size_t size, const uint8_t *original,
                          size_t original_size)
{
    for (size_t at = 0; at < size; at++) {
        for (unsigned width = sizeof(uint32_t); width <= sizeof(uint64_t) && at + width <= size; width *= 2) {
            uint64_t value = read_number(bytes + at, width);
            uint64_t was = at + width <= original_size ? read_number(original + at, width) : 0;
            uint64_t old = value == was ? value : backward(renumbering, value);
            if (old != value && (old == was || value >= WIDE))
                memcpy(bytes + at, &old, width);
        }
    }
}

static void undo_handle(void *renumbering, const struct visit *visit)
{
    if (visit->event == VISIT_VALUE && value_is_handle(visit->step->kind))
        *visit->word = backward(renumbering, *visit->word);
}

void renumbering_undo(const struct renumbering *renumbering, struct output *output, const struct output *original)
{
    for (size_t i = 0; i < MIN(output->blocks.count, original->blocks.count); i++)
        undo_in_bytes(renumbering, output->blocks.items[i].bytes, output->blocks.items[i].size,
                      original->blocks.items[i].bytes, original->blocks.items[i].size);
    undo_in_bytes(renumbering, (uint8_t *)output->other_reports.items, output->other_reports.count * sizeof(uint64_t),
                  (const uint8_t *)original->other_reports.items, original->other_reports.count * sizeof(uint64_t));
    vector_each (relocation, &output->relocations)
        relocation->target = backward(renumbering, relocation->target);
    vector_each (notification, &output->notifications)
        if (notification->plan)
            plan_walk(notification->plan, notification->words, notification->count, undo_handle, (void *)renumbering);
    vector_each (node, &output->inline_tree)
        node->method = backward(renumbering, node->method);
}
