// Fills a borrow index from a process's contexts and borrowable answers.
//
// Collectible contexts are left out, so a handle in the index means one thing from when it was first seen. A borrowable
// answer has no context to show that, so it is used only if `borrow_index_carry` has stamped it.
#include "collections/borrow/internal.h"

#include "jitiface/context/walk.h"

struct scan {
    struct borrow_index *index;
    struct pack pack;
    struct map noted; // For an entry of the pack: 1 + the number of the fact that it confirms when it comes again.
    struct buffer scratch;
    struct arena arena;
};

static void note_time(void *state, const struct process *process, struct placement placement)
{
    struct borrow_index *index = state;
    if (process == index->process)
        map_add(&index->times, placement.context, placement.time % STAMP);
}

bool borrow_index_begin(struct borrow_index *index, struct store *store, const struct process *process,
                        struct error *error)
{
    *index = (struct borrow_index){.process = process, .interface = process->interface};
    index->rules = rules_prepare(process->interface, &index->arena);
    return store_read_placements(store, note_time, index, error);
}

void borrow_index_free(struct borrow_index *index)
{
    if (!index->file.bytes)
        answer_table_free(&index->table);
    buffer_free(&index->file);
    map_free(&index->times);
    arena_free(&index->arena);
}

// An ahead-of-time compiler's handles belong to one of its threads, and a context does not say which.
bool context_can_borrow(const struct context *context)
{
    return !(context->flags & CONTEXT_AHEAD_OF_TIME) && interface_supports(context->process->interface, FOR_BORROWING);
}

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
    entry_list implied = implied_entries(scan->index->interface, entry, &scan->arena);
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
    const struct entry *own_info = implied_method_info(index->interface, context, explicit, &scan->arena);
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

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const struct hint_range *)a)->low, ((const struct hint_range *)b)->low);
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
    vector_sort(&points, compare_ranges);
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

bool borrow_index_scan(struct borrow_index *index, struct store *store, context_filter *skips, void *state,
                       struct error *error)
{
    struct scan scan = {.index = index};
    bool read = true;
    vector_each (stored, &store->packs)
        if (read && stored->process == index->process && (read = store_read_pack(store, stored, &scan.pack, error)))
            note_pack(&scan, stored, skips, state);
    find_hint_ranges(index, &scan.arena);
    pack_free(&scan.pack);
    map_free(&scan.noted);
    buffer_free(&scan.scratch);
    arena_free(&scan.arena);
    return read;
}
