// Finds or works out the answer to one question, for the time at which the borrower was compiled.
#include "collections/borrow/implied.h"

#include "jitiface/context/walk.h"

enum {
    CELL_PLACES = 512,
};

struct borrowing {
    const struct borrow_index *lending;
    const struct interface *interface;
    const struct context *context;
    uint64_t time;
    bool is_mortal, made_up;
    struct buffer scratch;
    struct arena *arena;
};

static bool seen_by_now(const struct borrowing *borrowing, const struct fact *fact)
{
    return borrowing->time != NO_TIME && fact->first <= borrowing->time;
}

// A mortal context's handle may since have gone to something else, so it can trust only what was seen before it.
static const struct fact *undisputed(const struct borrowing *borrowing, struct hash topic)
{
    const struct fact *fact = ledger_find(&borrowing->lending->ledger, topic);
    return fact && !fact->rival && (!borrowing->is_mortal || seen_by_now(borrowing, fact)) ? fact : NULL;
}

static bool holds_now(const struct borrowing *borrowing, const struct fact *fact, enum timing timing)
{
    bool seen_later = borrowing->time != NO_TIME && borrowing->time <= fact->last;
    return (timing == TIMING_ALWAYS || timing == TIMING_EARLY || seen_by_now(borrowing, fact)) &&
           (timing == TIMING_ALWAYS || timing == TIMING_FINAL || seen_later);
}

// A borrowed answer never shows a bad-inlinee mark: the borrowing JIT makes its own.
static bool update_attributes(struct borrowing *borrowing, const struct reading *reading)
{
    const struct ledger *ledger = &borrowing->lending->ledger;
    uint64_t dont_inline = borrowing->interface->constants.CORINFO_FLG_DONT_INLINE;
    const struct fact *mark = ledger_find(ledger, side_topic(TOPIC_MARKED, reading->method));
    const struct fact *flag = ledger_find(ledger, side_topic(TOPIC_NO_INLINE, reading->method));
    if (!flag || !flag->rival)
        return flag && !(mark && mark->rival && *reading->attributes & dont_inline);
    *reading->attributes &= ~dont_inline;
    borrowing->made_up = true;
    return mark;
}

// Changes the witness where the borrower would have been told otherwise. Fails where that is not known.
static bool adapt(struct borrowing *borrowing, struct entry *witness, struct key key)
{
    struct reading reading = read_answer(borrowing->interface, &borrowing->lending->rules[key.query], witness);
    if (reading.cell) {
        // Real cells are whole words, so this is near one and yet none of them.
        *reading.cell += sizeof(uint64_t) * (key.hash % CELL_PLACES) + sizeof(uint32_t);
        borrowing->made_up = true;
    }
    if (key.query ==
        borrowing->interface->known.getTypeLayout->index) // Its last words are the room, and the nodes that it took.
        return entry_answer(witness)[witness->answer_words - 1] <= key.words[key.count - 1];
    return !reading.attributes || update_attributes(borrowing, &reading);
}

static const struct entry *copy_answer(struct borrowing *borrowing, struct key key)
{
    const struct ledger *ledger = &borrowing->lending->ledger;
    const struct query_rules *rules = &borrowing->lending->rules[key.query];
    for (unsigned i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->items[i];
        const struct fact *fact = undisputed(borrowing, topic_of(rules, i, key, &borrowing->scratch));
        if (!fact || (rule->assumes_access && ledger_find(ledger, side_topic(TOPIC_DENIAL, 0))))
            continue;
        struct entry *witness = ledger_entry(ledger, fact->witness, borrowing->arena);
        enum timing timing = rule->timing ? rule->timing(borrowing->interface, witness) : TIMING_ALWAYS;
        return holds_now(borrowing, fact, timing) && adapt(borrowing, witness, key) ? witness : NULL;
    }
    return NULL;
}

// For a query whose key is one handle and whose answer is one number.
static bool look_up(struct borrowing *borrowing, const struct query *query, uint64_t handle, uint64_t *answer)
{
    const struct entry *entry =
        query->plain_answer ? copy_answer(borrowing, key_of_words(query->index, &handle, 1)) : NULL;
    *answer = entry ? *entry_answer(entry) : 0;
    return entry != NULL;
}

// The caller matters only for a callee with handlers, which must treat exceptions as the root's module does.
static bool derive_can_inline(struct borrowing *borrowing, const uint64_t *key, uint64_t *answer)
{
    *answer = borrowing->interface->constants.INLINE_PASS;
    const struct fact *definition = undisputed(borrowing, side_topic(TOPIC_DEFINITION, key[1]));
    if (!definition || !undisputed(borrowing, side_topic(TOPIC_INLINABLE, key[1])))
        return false;
    const struct entry *info = ledger_entry(&borrowing->lending->ledger, definition->witness, borrowing->arena);
    return !entry_value(borrowing->interface, info, PART_ANSWER, "EHcount") ||
           entry_value(borrowing->interface, info, PART_ANSWER, "scope") ==
               entry_value(borrowing->interface, borrowing->context->entries[0], PART_ANSWER, "scope");
}

static bool derive_init_class(struct borrowing *borrowing, const uint64_t *key, uint64_t *answer)
{
    uint64_t field = key[0], method = key[1], class, attributes;
    const struct fact *fact = undisputed(borrowing, side_topic(TOPIC_INITIALIZED, field ? field : key[2]));
    bool initialized = fact && seen_by_now(borrowing, fact);
    *answer = initialized ? borrowing->interface->constants.CORINFO_INITCLASS_INITIALIZED
                          : borrowing->interface->constants.CORINFO_INITCLASS_NOT_REQUIRED;
    // No call of a method runs the constructor of a class that is `beforefieldinit`.
    return initialized || (!field && look_up(borrowing, borrowing->interface->known.getMethodClass, method, &class) &&
                           look_up(borrowing, borrowing->interface->known.getClassAttribs, class, &attributes) &&
                           attributes & borrowing->interface->constants.CORINFO_FLG_BEFOREFIELDINIT);
}

static bool is_generic(const struct borrowing *borrowing, const struct entry *info)
{
    return entry_value(borrowing->interface, info, PART_ANSWER, "args.sigInst.classInstCount") ||
           entry_value(borrowing->interface, info, PART_ANSWER, "args.sigInst.methInstCount");
}

// Two methods have one definition only if both are instantiations, with the same signature and IL. The runtime gives
// some intrinsics other IL for each instantiation.
static bool derive_same_definition(struct borrowing *borrowing, const uint64_t *key, uint64_t *answer)
{
    const struct ledger *ledger = &borrowing->lending->ledger;
    const struct fact *facts[2];
    bool is_ordinary = false;
    *answer = key[0] == key[1];
    for (int i = 0; i < 2; i++) {
        uint64_t intrinsic;
        facts[i] = undisputed(borrowing, side_topic(TOPIC_DEFINITION, key[i]));
        if (facts[i] && !is_generic(borrowing, ledger_entry(ledger, facts[i]->witness, borrowing->arena)))
            return true;
        is_ordinary |= look_up(borrowing, borrowing->interface->known.isIntrinsic, key[i], &intrinsic) && !intrinsic;
    }
    return *answer || (is_ordinary && facts[0] && facts[1] && facts[0]->answer != facts[1]->answer);
}

static bool derive_hint(struct borrowing *borrowing, const uint64_t *key, uint64_t *answer)
{
    const struct borrow_index *lending = borrowing->lending;
    bool has_both_ends = lending->hint_range_count == MAX_HINT_RANGES;
    for (unsigned i = 0; i < lending->hint_range_count; i++) {
        const struct hint_range *range = &lending->hint_ranges[i];
        *answer = range->hint;
        if ((range->low <= *key || (has_both_ends && i == 0)) &&
            (*key <= range->high || (has_both_ends && i == MAX_HINT_RANGES - 1)))
            return true;
    }
    return false;
}

static bool derive(struct borrowing *borrowing, struct key key, uint64_t *answer)
{
    const struct borrow_index *lending = borrowing->lending;
    const struct {
        const struct query *query;
        uint32_t key_words;
        bool (*derive)(struct borrowing *borrowing, const uint64_t *key, uint64_t *answer);
    } ways[] = {{lending->interface->known.canInline, 2, derive_can_inline},
                {lending->interface->known.haveSameMethodDefinition, 2, derive_same_definition},
                {lending->interface->known.initClass, 3, derive_init_class},
                {lending->interface->known.getRelocTypeHint, 1, derive_hint}};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (ways[i].query->index == key.query && ways[i].query->plain_answer && ways[i].key_words == key.count)
            return ways[i].derive(borrowing, key.words, answer);
    return false;
}

struct borrowed_answer borrow_index_answer(const struct borrow_index *lending, const struct context *context,
                                           uint32_t index, struct key key, struct arena *arena)
{
    struct borrowing borrowing = {
        lending,       lending->interface, context, map_get(&lending->times, index), context_is_mortal(context),
        .arena = arena};
    const struct entry *question = entry_of_words(key, NULL, 0, arena);
    struct key restated = entry_key(restate(&lending->rules[key.query], question, explicit_context(context), arena));
    const struct entry *found = copy_answer(&borrowing, restated);
    struct borrowed_answer loan = {0};
    uint64_t answer;
    if (found)
        loan = (struct borrowed_answer){entry_of_words(key, entry_answer(found), found->answer_words, arena),
                                        borrowing.made_up};
    else if (derive(&borrowing, restated, &answer))
        loan = (struct borrowed_answer){entry_of_words(key, &answer, 1, arena), true};
    buffer_free(&borrowing.scratch);
    return loan;
}
