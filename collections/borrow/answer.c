// Finds or derives the answer to one query, as it was at the time of the borrowing compile.
#include "collections/borrow/internal.h"

#include "jitiface/context/walk.h"

enum {
    CELL_OFFSETS = 512,
};

struct borrowing {
    const struct borrow_index *index;
    const struct interface *interface;
    const struct context *context;
    uint64_t time;
    bool is_collectible, made_up;
    struct buffer scratch;
    struct arena *arena;
};

static bool seen_by_now(const struct borrowing *borrowing, const struct fact *fact)
{
    return borrowing->time != NO_TIME && fact->first <= borrowing->time;
}

// A collectible context's handle may have been reused since, so it can trust only what was seen before it.
static const struct fact *consistent_fact(const struct borrowing *borrowing, struct hash reduced)
{
    const struct fact *fact = answer_table_find(&borrowing->index->table, reduced);
    return fact && !fact->conflict && (!borrowing->is_collectible || seen_by_now(borrowing, fact)) ? fact : NULL;
}

static bool holds_now(const struct borrowing *borrowing, const struct fact *fact, enum timing timing)
{
    bool seen_later = borrowing->time != NO_TIME && borrowing->time <= fact->last;
    return (timing == TIMING_ALWAYS || timing == TIMING_EARLY || seen_by_now(borrowing, fact)) &&
           (timing == TIMING_ALWAYS || timing == TIMING_FINAL || seen_later);
}

// A borrowed answer never shows a bad-inlinee mark: the borrowing JIT makes its own.
static bool update_attributes(struct borrowing *borrowing, const struct entry_traits *traits)
{
    const struct answer_table *table = &borrowing->index->table;
    uint64_t dont_inline = borrowing->interface->constants.CORINFO_FLG_DONT_INLINE;
    const struct fact *mark = answer_table_find(table, derived_key(FACT_MARKED, traits->method));
    const struct fact *flag = answer_table_find(table, derived_key(FACT_NO_INLINE, traits->method));
    if (!flag || !flag->conflict)
        return flag && !(mark && mark->conflict && *traits->attributes & dont_inline);
    *traits->attributes &= ~dont_inline;
    borrowing->made_up = true;
    return mark;
}

// Adjusts a copied answer to what the runtime would have told the borrowing compile. Fails where that is not known.
static bool adapt(struct borrowing *borrowing, struct entry *example, struct key key)
{
    struct entry_traits traits = entry_traits_of(borrowing->interface, &borrowing->index->rules[key.query], example);
    if (traits.cell) {
        // Real indirection cells are aligned, so this address is near one and yet none of them.
        *traits.cell += sizeof(uint64_t) * (key.hash % CELL_OFFSETS) + sizeof(uint32_t);
        borrowing->made_up = true;
    }
    // The key ends with the room for nodes, and the answer with how many there are.
    if (key.query == borrowing->interface->known.getTypeLayout->index)
        return entry_answer(example)[example->answer_words - 1] <= key.words[key.count - 1];
    return !traits.attributes || update_attributes(borrowing, &traits);
}

static const struct entry *copy_answer(struct borrowing *borrowing, struct key key)
{
    const struct answer_table *table = &borrowing->index->table;
    const struct query_rules *rules = &borrowing->index->rules[key.query];
    for (unsigned i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->items[i];
        const struct fact *fact = consistent_fact(borrowing, reduced_key(rules, i, key, &borrowing->scratch));
        if (!fact || (rule->assumes_access && answer_table_find(table, derived_key(FACT_DENIAL, 0))))
            continue;
        struct entry *example = answer_table_entry(table, fact->example, borrowing->arena);
        enum timing timing = rule->timing ? rule->timing(borrowing->interface, example) : TIMING_ALWAYS;
        return holds_now(borrowing, fact, timing) && adapt(borrowing, example, key) ? example : NULL;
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
    const struct fact *definition = consistent_fact(borrowing, derived_key(FACT_DEFINITION, key[1]));
    if (!definition || !consistent_fact(borrowing, derived_key(FACT_INLINABLE, key[1])))
        return false;
    const struct entry *info = answer_table_entry(&borrowing->index->table, definition->example, borrowing->arena);
    return !entry_value(borrowing->interface, info, PART_ANSWER, "EHcount") ||
           entry_value(borrowing->interface, info, PART_ANSWER, "scope") ==
               entry_value(borrowing->interface, borrowing->context->entries[0], PART_ANSWER, "scope");
}

static bool derive_init_class(struct borrowing *borrowing, const uint64_t *key, uint64_t *answer)
{
    uint64_t field = key[0], method = key[1], class, attributes;
    const struct fact *fact = consistent_fact(borrowing, derived_key(FACT_INITIALIZED, field ? field : key[2]));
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
    const struct answer_table *table = &borrowing->index->table;
    const struct fact *facts[2];
    bool is_ordinary = false;
    *answer = key[0] == key[1];
    for (int i = 0; i < 2; i++) {
        uint64_t intrinsic;
        facts[i] = consistent_fact(borrowing, derived_key(FACT_DEFINITION, key[i]));
        if (facts[i] && !is_generic(borrowing, answer_table_entry(table, facts[i]->example, borrowing->arena)))
            return true;
        is_ordinary |= look_up(borrowing, borrowing->interface->known.isIntrinsic, key[i], &intrinsic) && !intrinsic;
    }
    return *answer || (is_ordinary && facts[0] && facts[1] && facts[0]->answer != facts[1]->answer);
}

static bool derive_hint(struct borrowing *borrowing, const uint64_t *key, uint64_t *answer)
{
    const struct borrow_index *index = borrowing->index;
    bool has_both_ends = index->hint_range_count == MAX_HINT_RANGES;
    for (unsigned i = 0; i < index->hint_range_count; i++) {
        const struct hint_range *range = &index->hint_ranges[i];
        *answer = range->hint;
        if ((range->low <= *key || (has_both_ends && i == 0)) &&
            (*key <= range->high || (has_both_ends && i == MAX_HINT_RANGES - 1)))
            return true;
    }
    return false;
}

static bool derive(struct borrowing *borrowing, struct key key, uint64_t *answer)
{
    const struct known_queries *known = &borrowing->interface->known;
    const struct {
        const struct query *query;
        uint32_t key_words;
        bool (*derive)(struct borrowing *borrowing, const uint64_t *key, uint64_t *answer);
    } ways[] = {{known->canInline, 2, derive_can_inline},
                {known->haveSameMethodDefinition, 2, derive_same_definition},
                {known->initClass, 3, derive_init_class},
                {known->getRelocTypeHint, 1, derive_hint}};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (ways[i].query->index == key.query && ways[i].query->plain_answer && ways[i].key_words == key.count)
            return ways[i].derive(borrowing, key.words, answer);
    return false;
}

struct borrowed_answer borrow_index_answer(const struct borrow_index *index, const struct context *context,
                                           uint32_t context_number, struct key key, struct arena *arena)
{
    struct borrowing borrowing = {index, index->interface, context, .arena = arena};
    borrowing.time = map_get(&index->times, context_number);
    borrowing.is_collectible = context_is_collectible(context);
    const struct entry *asked = entry_of_words(key, NULL, 0, arena);
    struct key explicit_form =
        entry_key(with_explicit_context(&index->rules[key.query], asked, explicit_context(context), arena));
    const struct entry *found = copy_answer(&borrowing, explicit_form);
    struct borrowed_answer borrowed = {0};
    uint64_t answer;
    if (found)
        borrowed = (struct borrowed_answer){entry_of_words(key, entry_answer(found), found->answer_words, arena),
                                            borrowing.made_up};
    else if (derive(&borrowing, explicit_form, &answer))
        borrowed = (struct borrowed_answer){entry_of_words(key, &answer, 1, arena), true};
    buffer_free(&borrowing.scratch);
    return borrowed;
}
