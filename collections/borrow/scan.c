// Fills a borrow index from a process's contexts and borrowable answers, and writes one out as borrowable answers.
//
// Collectible contexts are left out, so a handle in the index means one thing from when it was first seen. A borrowable
// answer has no context to show that, so it is used only if `borrow_index_carry` has stamped it.
#include "collections/borrow/implied.h"

#include "jitiface/context/walk.h"

// In a borrowable answer's `from_ask`, beside the time at which it was seen.
#define STAMP (UINT64_C(1) << 55)

struct scan {
    struct borrow_index *index;
    const struct process *process;
    struct pack pack;
    struct map noted; // For an entry of the pack: 1 + the number of the fact that it confirms when it comes again.
    struct buffer scratch;
    struct arena arena;
};

static uint64_t answer_hash(struct scan *scan, const struct entry *entry, const struct entry_traits *traits)
{
    const uint64_t *answer = entry_answer(entry);
    scan->scratch.size = 0;
    uint64_t *words = buffer_extend(&scan->scratch, entry->answer_words * sizeof *words);
    copy_bytes(words, answer, scan->scratch.size);
    if (traits->attributes)
        words[traits->attributes - answer] &= ~scan->index->interface->constants.CORINFO_FLG_DONT_INLINE;
    if (traits->cell)
        words[traits->cell - answer] = 0;
    return hash_bytes(words, scan->scratch.size).low;
}

// Indexes an entry under the first rule that takes it, and as a conflict under each earlier one.
static uint32_t note_by_rules(struct scan *scan, const struct entry *entry, uint64_t time)
{
    struct borrow_index *index = scan->index;
    struct answer_table *table = &index->table;
    const struct query_rules *rules = &index->rules[entry->query];
    struct entry_traits traits = entry_traits_of(index->interface, rules, entry);
    if (traits.denies_access)
        answer_table_add_conflict(table, answer_table_reserve(table, derived_key(FACT_DENIAL, 0), entry->query), entry);
    if (traits.attributes)
        answer_table_add(table, derived_key(FACT_NO_INLINE, traits.method),
                         *traits.attributes & index->interface->constants.CORINFO_FLG_DONT_INLINE, entry, NO_TIME);
    for (unsigned rule = 0; rule < rules->count; rule++) {
        struct hash reduced = reduced_key(rules, rule, entry_key(entry), &scan->scratch);
        if (entry->status == ENTRY_ANSWERED && !traits.is_private && !(traits.unfit_rules >> rule & 1))
            return answer_table_add(table, reduced, answer_hash(scan, entry, &traits), entry, time);
        answer_table_add_conflict(table, reduced, entry);
    }
    return 0;
}

static struct hash mark_key(struct borrow_index *index, const struct entry *mark)
{
    return answer_table_reserve(&index->table, derived_key(FACT_MARKED, mark->words[0]), mark->query);
}

// A mark of unknown time, or on a handle that may have been reused, leaves the method's attributes in doubt.
static void note_doubtful(struct borrow_index *index, const struct entry *entry)
{
    if (entry_marked_method(index->interface, entry))
        answer_table_add_conflict(&index->table, mark_key(index, entry), entry);
}

static bool says(const struct entry *entry, uint64_t answer)
{
    return entry->answer_words == 1 && *entry_answer(entry) == answer;
}

static uint32_t note_can_inline(struct borrow_index *index, const struct entry *entry, uint64_t time)
{
    struct hash reduced = derived_key(FACT_INLINABLE, entry->words[1]);
    return says(entry, index->interface->constants.INLINE_PASS)
               ? answer_table_add(&index->table, reduced, 0, entry, time)
               : answer_table_add_conflict(&index->table, reduced, entry);
}

// Only "initialized" is indexed; every other answer depends on the method being compiled.
static uint32_t note_init_class(struct borrow_index *index, const struct entry *entry, uint64_t time)
{
    uint64_t subject = entry->words[0] ? entry->words[0] : entry->words[2];
    return says(entry, index->interface->constants.CORINFO_INITCLASS_INITIALIZED) && subject != ROOT_CONTEXT
               ? answer_table_add(&index->table, derived_key(FACT_INITIALIZED, subject), 0, entry, time)
               : 0;
}

static void note_definition(struct borrow_index *index, const struct entry *info, uint64_t time)
{
    uint64_t signature = entry_value(index->interface, info, PART_ANSWER, "args.args");
    struct visit code = entry_find(index->interface, info, PART_ANSWER, "ILCode");
    if (signature)
        answer_table_add(&index->table, derived_key(FACT_DEFINITION, info->words[0]),
                         hash_more((struct hash){signature, 0}, code.bytes, code.size).low, info, time);
}

// Returns the number of the fact that it confirms, or 0.
static uint32_t note(struct scan *scan, const struct entry *entry, uint64_t time)
{
    struct borrow_index *index = scan->index;
    if (entry_marked_method(index->interface, entry) && time != NO_TIME)
        return answer_table_add(&index->table, mark_key(index, entry), 0, entry, time);
    note_doubtful(index, entry);
    if (entry->query == index->interface->known.getMethodInfo->index && entry->key_words)
        note_definition(index, entry, time);
    if (entry->query == index->interface->known.canInline->index && entry->key_words == 2)
        return note_can_inline(index, entry, time);
    if (entry->query == index->interface->known.initClass->index && entry->key_words == 3)
        return note_init_class(index, entry, time);
    if (entry->query == index->interface->known.haveSameMethodDefinition->index && says(entry, false))
        return 0; // There is one for each pair of methods, and nearly all can be worked out.
    return index->rules[entry->query].count ? note_by_rules(scan, entry, time) : 0;
}

static uint32_t note_with_implied(struct scan *scan, const struct entry *entry, uint64_t time)
{
    entry_list implied = implied_entries(scan->index, entry, &scan->arena);
    vector_each (other, &implied)
        note(scan, *other, time);
    return note(scan, entry, time);
}

static void note_context(struct scan *scan, const struct context *context, uint64_t time)
{
    struct borrow_index *index = scan->index;
    if (!context_can_borrow(context) || context_is_collectible(context)) {
        for (uint32_t i = 0; i < context->count; i++)
            note_doubtful(index, context->entries[i]);
        return;
    }
    arena_reset(&scan->arena);
    uint64_t explicit = explicit_context(context);
    const struct entry *own_info = implied_method_info(index, context, explicit, &scan->arena);
    if (own_info)
        note(scan, own_info, time);
    for (uint32_t i = 1; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        uint64_t noted = time == NO_TIME ? 0 : map_get(&scan->noted, as_word(entry));
        if (noted) {
            answer_table_confirm(&index->table, (uint32_t)noted - 1, time);
            continue;
        }
        const struct entry *explicit_form =
            with_explicit_context(&index->rules[entry->query], entry, explicit, &scan->arena);
        uint32_t number = note_with_implied(scan, explicit_form, time);
        if (explicit_form == entry && time != NO_TIME)
            map_put(&scan->noted, as_word(entry), number + 1);
    }
}

static void note_pack(struct scan *scan, const struct stored_pack *stored, context_filter *skips, void *state)
{
    map_clear(&scan->noted);
    for (uint32_t i = 0; i < scan->pack.contexts.count; i++)
        if (!skips || !skips(state, stored->first + i))
            note_context(scan, &scan->pack.contexts.items[i], map_get(&scan->index->times, stored->first + i));
    vector_each (entry, &scan->pack.entries)
        if ((*entry)->from_ask & STAMP)
            note(scan, *entry, (*entry)->from_ask & ~STAMP);
}

static void note_time(void *state, const struct process *process, struct placement placement)
{
    struct scan *scan = state;
    if (process == scan->process && placement.time % STAMP && !map_get(&scan->index->times, placement.context))
        map_put(&scan->index->times, placement.context, placement.time % STAMP);
}

static int compare_ranges(const void *a, const void *b)
{
    uint64_t first = ((const struct hint_range *)a)->low, second = ((const struct hint_range *)b)->low;
    return (first > second) - (first < second);
}

static void find_hint_ranges(struct borrow_index *index, struct arena *arena)
{
    VECTOR(struct hint_range) points = {0};
    vector_each (fact, &index->table.facts) {
        if (fact->query != index->interface->known.getRelocTypeHint->index)
            continue;
        const struct entry *entry = fact->conflict ? NULL : answer_table_entry(&index->table, fact->example, arena);
        if (!entry || entry->key_words != 1 || entry->answer_words != 1)
            return;
        arena_push(arena, &points, (struct hint_range){entry->words[0], entry->words[0], entry->words[1]});
    }
    if (points.count)
        qsort(points.items, points.count, sizeof *points.items, compare_ranges);
    unsigned count = 0;
    vector_each (point, &points) {
        if (count && index->hint_ranges[count - 1].hint == point->hint)
            index->hint_ranges[count - 1].high = point->high;
        else if (count == MAX_HINT_RANGES)
            return;
        else
            index->hint_ranges[count++] = *point;
    }
    index->hint_range_count = count;
}

struct borrow_index *borrow_index_new(struct store *store, const struct process *process, struct error *error)
{
    struct borrow_index *index = allocate_zeroed(1, sizeof *index);
    index->interface = process->interface;
    index->rules = rules_prepare(process->interface, &index->arena);
    if (store_read_placements(store, note_time, &(struct scan){.index = index, .process = process}, error))
        return index;
    borrow_index_free(index);
    return NULL;
}

static bool fill(struct borrow_index *index, struct store *store, const struct process *process, context_filter *skips,
                 void *state, struct error *error)
{
    struct scan scan = {.index = index, .process = process};
    bool read = true;
    vector_each (stored, &store->packs)
        if (read && stored->process == process && (read = store_read_pack(store, stored, &scan.pack, error)))
            note_pack(&scan, stored, skips, state);
    find_hint_ranges(index, &scan.arena);
    pack_free(&scan.pack);
    map_free(&scan.noted);
    buffer_free(&scan.scratch);
    arena_free(&scan.arena);
    return read;
}

bool borrow_index_fill(struct borrow_index *index, struct store *store, const struct process *process,
                       struct error *error)
{
    return fill(index, store, process, NULL, NULL, error);
}

struct borrow_index *borrow_index_load(struct store *store, const struct process *process, struct error *error)
{
    struct borrow_index *index = borrow_index_new(store, process, error);
    if (!index || borrow_index_fill(index, store, process, error))
        return index;
    borrow_index_free(index);
    return NULL;
}

size_t borrow_index_size(const struct borrow_index *index)
{
    return answer_table_size(&index->table);
}

void borrow_index_free(struct borrow_index *index)
{
    if (!index)
        return;
    if (!index->adopted.bytes)
        answer_table_free(&index->table);
    buffer_free(&index->adopted);
    map_free(&index->times);
    arena_free(&index->arena);
    free(index);
}

// An ahead-of-time compiler's handles belong to one of its threads, and a context does not say which.
bool context_can_borrow(const struct context *context)
{
    return !(context->flags & CONTEXT_AHEAD_OF_TIME) && interface_supports(context->process->interface, FOR_BORROWING);
}

static bool is_timed(const struct borrow_index *index, const struct fact *fact)
{
    const struct query_rules *rules = &index->rules[fact->query];
    return rules->count && rules->items[rules->count - 1]->timing;
}

static bool carry_fact(const struct borrow_index *index, const struct fact *fact, const struct process *process,
                       struct store_writer *writer, struct arena *arena, struct error *error)
{
    const struct {
        uint32_t offset;
        uint64_t time;
    } sightings[] = {{fact->example, fact->first <= fact->last ? fact->first : NO_TIME},
                     {fact->first < fact->last && is_timed(index, fact) ? fact->example : 0, fact->last},
                     {fact->conflict, NO_TIME}};
    const struct entry *entries[COUNT_OF(sightings)];
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(sightings); i++) {
        if (!sightings[i].offset)
            continue;
        struct entry *entry = answer_table_entry(&index->table, sightings[i].offset, arena);
        entry->from_ask = STAMP | sightings[i].time;
        entries[count++] = entry;
    }
    return store_writer_add_borrowable(writer, process, entries, count, error);
}

bool borrow_index_carry(struct store *store, const struct process *process, context_filter *is_kept, void *state,
                        struct store_writer *writer, struct error *error)
{
    struct borrow_index *index = borrow_index_new(store, process, error);
    bool carried = index && fill(index, store, process, is_kept, state, error);
    struct arena arena = {0};
    for (size_t i = 0; carried && i < index->table.facts.count; i++) {
        arena_reset(&arena);
        carried = carry_fact(index, &index->table.facts.items[i], process, writer, &arena, error);
    }
    arena_free(&arena);
    borrow_index_free(index);
    return carried;
}
