// Reads a process's contexts and spare entries into a ledger, and writes a ledger out as spare entries.
//
// Only contexts whose handles last for ever lend, so a handle in the ledger means one thing from when it was first
// seen. A spare entry has no context to show that, so it lends only if it has a stamp, which `borrow_index_carry` puts
// on.
#include "collections/borrow/implied.h"

#include "jitiface/context/walk.h"

// In a spare entry's `from_ask`, beside the time at which it was seen.
#define STAMP (UINT64_C(1) << 55)

struct scan {
    struct borrow_index *lending;
    const struct process *process;
    struct pack pack;
    struct map noted; // For an entry of the pack: 1 + the number of the fact that it confirms when it comes again.
    struct buffer scratch;
    struct arena arena;
};

static uint64_t answer_hash(struct scan *scan, const struct entry *entry, const struct reading *reading)
{
    const uint64_t *answer = entry_answer(entry);
    scan->scratch.size = 0;
    uint64_t *words = buffer_extend(&scan->scratch, entry->answer_words * sizeof *words);
    copy_bytes(words, answer, scan->scratch.size);
    if (reading->attributes)
        words[reading->attributes - answer] &= ~scan->lending->interface->constants.CORINFO_FLG_DONT_INLINE;
    if (reading->cell)
        words[reading->cell - answer] = 0;
    return hash_bytes(words, scan->scratch.size).low;
}

// An entry speaks for the widest rule that takes it, and against any wider one.
static uint32_t note_by_rules(struct scan *scan, const struct entry *entry, uint64_t time)
{
    struct borrow_index *lending = scan->lending;
    struct ledger *ledger = &lending->ledger;
    const struct query_rules *rules = &lending->rules[entry->query];
    struct reading reading = read_answer(lending->interface, rules, entry);
    if (reading.denies_access)
        ledger_dispute(ledger, ledger_insist(ledger, side_topic(TOPIC_DENIAL, 0), entry->query), entry);
    if (reading.attributes)
        ledger_note(ledger, side_topic(TOPIC_NO_INLINE, reading.method),
                    *reading.attributes & lending->interface->constants.CORINFO_FLG_DONT_INLINE, entry, NO_TIME);
    for (unsigned rule = 0; rule < rules->count; rule++) {
        struct hash topic = topic_of(rules, rule, entry_key(entry), &scan->scratch);
        if (entry->status == ENTRY_ANSWERED && !reading.is_private && !(reading.unfit_rules >> rule & 1))
            return ledger_note(ledger, topic, answer_hash(scan, entry, &reading), entry, time);
        ledger_dispute(ledger, topic, entry);
    }
    return 0;
}

static struct hash mark_topic(struct borrow_index *lending, const struct entry *mark)
{
    return ledger_insist(&lending->ledger, side_topic(TOPIC_MARKED, mark->words[0]), mark->query);
}

// A mark of unknown time, or on a handle that may have been reused, leaves the method's attributes in doubt.
static void note_doubtful(struct borrow_index *lending, const struct entry *entry)
{
    if (entry_marked_method(lending->interface, entry))
        ledger_dispute(&lending->ledger, mark_topic(lending, entry), entry);
}

static bool says(const struct entry *entry, uint64_t answer)
{
    return entry->answer_words == 1 && *entry_answer(entry) == answer;
}

static uint32_t note_can_inline(struct borrow_index *lending, const struct entry *entry, uint64_t time)
{
    struct hash topic = side_topic(TOPIC_INLINABLE, entry->words[1]);
    return says(entry, lending->interface->constants.INLINE_PASS) ? ledger_note(&lending->ledger, topic, 0, entry, time)
                                                                  : ledger_dispute(&lending->ledger, topic, entry);
}

// Every other answer depends on the method being compiled.
static uint32_t note_init_class(struct borrow_index *lending, const struct entry *entry, uint64_t time)
{
    uint64_t subject = entry->words[0] ? entry->words[0] : entry->words[2];
    return says(entry, lending->interface->constants.CORINFO_INITCLASS_INITIALIZED) && subject != ROOT_CONTEXT
               ? ledger_note(&lending->ledger, side_topic(TOPIC_INITIALIZED, subject), 0, entry, time)
               : 0;
}

static void note_definition(struct borrow_index *lending, const struct entry *info, uint64_t time)
{
    uint64_t signature = entry_value(lending->interface, info, PART_ANSWER, "args.args");
    struct visit code = entry_find(lending->interface, info, PART_ANSWER, "ILCode");
    if (signature)
        ledger_note(&lending->ledger, side_topic(TOPIC_DEFINITION, info->words[0]),
                    hash_more((struct hash){signature, 0}, code.bytes, code.size).low, info, time);
}

// Returns the number of the fact that it confirms, or 0.
static uint32_t note(struct scan *scan, const struct entry *entry, uint64_t time)
{
    struct borrow_index *lending = scan->lending;
    if (entry_marked_method(lending->interface, entry) && time != NO_TIME)
        return ledger_note(&lending->ledger, mark_topic(lending, entry), 0, entry, time);
    note_doubtful(lending, entry);
    if (entry->query == lending->interface->known.getMethodInfo->index && entry->key_words)
        note_definition(lending, entry, time);
    if (entry->query == lending->interface->known.canInline->index && entry->key_words == 2)
        return note_can_inline(lending, entry, time);
    if (entry->query == lending->interface->known.initClass->index && entry->key_words == 3)
        return note_init_class(lending, entry, time);
    if (entry->query == lending->interface->known.haveSameMethodDefinition->index && says(entry, false))
        return 0; // There is one for each pair of methods, and nearly all can be worked out.
    return lending->rules[entry->query].count ? note_by_rules(scan, entry, time) : 0;
}

static uint32_t note_with_implied(struct scan *scan, const struct entry *entry, uint64_t time)
{
    entry_list implied = implied_entries(scan->lending, entry, &scan->arena);
    vector_each (other, &implied)
        note(scan, *other, time);
    return note(scan, entry, time);
}

static void note_context(struct scan *scan, const struct context *context, uint64_t time)
{
    struct borrow_index *lending = scan->lending;
    if (!context_can_borrow(context) || context_is_mortal(context)) {
        for (uint32_t i = 0; i < context->count; i++)
            note_doubtful(lending, context->entries[i]);
        return;
    }
    arena_reset(&scan->arena);
    uint64_t explicit = explicit_context(context);
    const struct entry *own_info = implied_method_info(lending, context, explicit, &scan->arena);
    if (own_info)
        note(scan, own_info, time);
    for (uint32_t i = 1; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        uint64_t noted = time == NO_TIME ? 0 : map_get(&scan->noted, as_word(entry));
        if (noted) {
            ledger_confirm(&lending->ledger, (uint32_t)noted - 1, time);
            continue;
        }
        const struct entry *restated = restate(&lending->rules[entry->query], entry, explicit, &scan->arena);
        uint32_t number = note_with_implied(scan, restated, time);
        if (restated == entry && time != NO_TIME)
            map_put(&scan->noted, as_word(entry), number + 1);
    }
}

static void note_pack(struct scan *scan, const struct stored_pack *stored, context_filter *skips, void *state)
{
    map_clear(&scan->noted);
    for (uint32_t i = 0; i < scan->pack.contexts.count; i++)
        if (!skips || !skips(state, stored->first + i))
            note_context(scan, &scan->pack.contexts.items[i], map_get(&scan->lending->times, stored->first + i));
    vector_each (entry, &scan->pack.entries)
        if ((*entry)->from_ask & STAMP)
            note(scan, *entry, (*entry)->from_ask & ~STAMP);
}

static void note_time(void *state, const struct process *process, struct placement placement)
{
    struct scan *scan = state;
    if (process == scan->process && placement.time % STAMP && !map_get(&scan->lending->times, placement.context))
        map_put(&scan->lending->times, placement.context, placement.time % STAMP);
}

static int compare_ranges(const void *a, const void *b)
{
    uint64_t first = ((const struct hint_range *)a)->low, second = ((const struct hint_range *)b)->low;
    return (first > second) - (first < second);
}

static void find_hint_ranges(struct borrow_index *lending, struct arena *arena)
{
    VECTOR(struct hint_range) points = {0};
    vector_each (fact, &lending->ledger.facts) {
        if (fact->query != lending->interface->known.getRelocTypeHint->index)
            continue;
        const struct entry *entry = fact->rival ? NULL : ledger_entry(&lending->ledger, fact->witness, arena);
        if (!entry || entry->key_words != 1 || entry->answer_words != 1)
            return;
        arena_push(arena, &points, (struct hint_range){entry->words[0], entry->words[0], entry->words[1]});
    }
    if (points.count)
        qsort(points.items, points.count, sizeof *points.items, compare_ranges);
    unsigned count = 0;
    vector_each (point, &points) {
        if (count && lending->hint_ranges[count - 1].hint == point->hint)
            lending->hint_ranges[count - 1].high = point->high;
        else if (count == MAX_HINT_RANGES)
            return;
        else
            lending->hint_ranges[count++] = *point;
    }
    lending->hint_range_count = count;
}

struct borrow_index *borrow_index_new(struct store *store, const struct process *process, struct error *error)
{
    struct borrow_index *lending = allocate_zeroed(1, sizeof *lending);
    lending->interface = process->interface;
    lending->rules = rules_prepare(process->interface, &lending->arena);
    if (store_read_placements(store, note_time, &(struct scan){.lending = lending, .process = process}, error))
        return lending;
    borrow_index_free(lending);
    return NULL;
}

static bool fill(struct borrow_index *lending, struct store *store, const struct process *process,
                 context_filter *skips, void *state, struct error *error)
{
    struct scan scan = {.lending = lending, .process = process};
    bool read = true;
    vector_each (stored, &store->packs)
        if (read && stored->process == process && (read = store_read_pack(store, stored, &scan.pack, error)))
            note_pack(&scan, stored, skips, state);
    find_hint_ranges(lending, &scan.arena);
    pack_free(&scan.pack);
    map_free(&scan.noted);
    buffer_free(&scan.scratch);
    arena_free(&scan.arena);
    return read;
}

bool borrow_index_fill(struct borrow_index *lending, struct store *store, const struct process *process,
                       struct error *error)
{
    return fill(lending, store, process, NULL, NULL, error);
}

struct borrow_index *borrow_index_load(struct store *store, const struct process *process, struct error *error)
{
    struct borrow_index *lending = borrow_index_new(store, process, error);
    if (!lending || borrow_index_fill(lending, store, process, error))
        return lending;
    borrow_index_free(lending);
    return NULL;
}

size_t borrow_index_size(const struct borrow_index *lending)
{
    return ledger_size(&lending->ledger);
}

void borrow_index_free(struct borrow_index *lending)
{
    if (!lending)
        return;
    if (!lending->adopted.bytes)
        ledger_free(&lending->ledger);
    buffer_free(&lending->adopted);
    map_free(&lending->times);
    arena_free(&lending->arena);
    free(lending);
}

// An ahead-of-time compiler's handles belong to one of its threads, and a context does not say which.
bool context_can_borrow(const struct context *context)
{
    return !(context->flags & CONTEXT_AHEAD_OF_TIME) && interface_supports(context->process->interface, FOR_BORROWING);
}

static bool is_timed(const struct borrow_index *lending, const struct fact *fact)
{
    const struct query_rules *rules = &lending->rules[fact->query];
    return rules->count && rules->items[rules->count - 1]->timing;
}

static bool carry_fact(const struct borrow_index *lending, const struct fact *fact, const struct process *process,
                       struct store_writer *writer, struct arena *arena, struct error *error)
{
    const struct {
        uint32_t place;
        uint64_t time;
    } sightings[] = {{fact->witness, fact->first <= fact->last ? fact->first : NO_TIME},
                     {fact->first < fact->last && is_timed(lending, fact) ? fact->witness : 0, fact->last},
                     {fact->rival, NO_TIME}};
    const struct entry *entries[COUNT_OF(sightings)];
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(sightings); i++) {
        if (!sightings[i].place)
            continue;
        struct entry *entry = ledger_entry(&lending->ledger, sightings[i].place, arena);
        entry->from_ask = STAMP | sightings[i].time;
        entries[count++] = entry;
    }
    return store_writer_add_spare(writer, process, entries, count, error);
}

bool borrow_index_carry(struct store *store, const struct process *process, context_filter *is_kept, void *state,
                        struct store_writer *writer, struct error *error)
{
    struct borrow_index *lending = borrow_index_new(store, process, error);
    bool carried = lending && fill(lending, store, process, is_kept, state, error);
    struct arena arena = {0};
    for (size_t i = 0; carried && i < lending->ledger.facts.count; i++) {
        arena_reset(&arena);
        carried = carry_fact(lending, &lending->ledger.facts.items[i], process, writer, &arena, error);
    }
    arena_free(&arena);
    borrow_index_free(lending);
    return carried;
}
