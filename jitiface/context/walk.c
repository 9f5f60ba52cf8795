// Reads words by a plan, with no memory behind them. plan.h gives the encoding.
#include "jitiface/context/walk.h"

struct walker {
    uint64_t *next, *end;
    visitor *visit;
    void *state;
};

static void report(struct walker *walker, struct visit *visit, unsigned event)
{
    visit->event = event;
    if (walker->visit)
        walker->visit(walker->state, visit);
}

static bool walk_bytes(struct walker *walker, struct visit *visit, uint64_t count)
{
    size_t words = packed_words(count, visit->step->size);
    if (words > (size_t)(walker->end - walker->next))
        return false;
    visit->bytes = (uint8_t *)walker->next;
    visit->size = count * visit->step->size;
    walker->next += words;
    bool terminated = walker->next[-1] >> 8 * (visit->size % sizeof(uint64_t)) == 0;
    report(walker, visit, VISIT_BYTES);
    return terminated;
}

static bool walk_steps(struct walker *walker, const struct step *step, size_t count, const struct visit *outer);

static bool walk_pointer(struct walker *walker, struct visit *visit)
{
    const struct step *step = visit->step;
    bool is_array = step->code >= STEP_ARRAY;
    uint64_t word = *visit->word;
    if (word > (is_array ? (uint64_t)MAX_ENTRY_WORDS * sizeof word : 1))
        return false;
    if (word && is_array && !step->body)
        return walk_bytes(walker, visit, word - 1);
    report(walker, visit, word ? VISIT_OPEN : VISIT_NULL);
    for (uint64_t i = is_array; i < word; i++)
        if (!walk_steps(walker, step + 1, step->body, visit))
            return false;
    if (word)
        report(walker, visit, VISIT_CLOSE);
    return true;
}

static bool walk_steps(struct walker *walker, const struct step *step, size_t count, const struct visit *outer)
{
    bool fits = true;
    for (const struct step *end = step + count; fits && step < end; step += 1 + step->body) {
        if (walker->next == walker->end)
            return false;
        struct visit visit = {.step = step, .word = walker->next++};
        visit.name = *step->name || !outer ? step->name : outer->name;
        visit.parameter = outer ? outer->parameter : step->name;
        if (step->code <= STEP_VALUE8)
            report(walker, &visit, VISIT_VALUE);
        else if (step->code == STEP_CONDITION)
            fits = *visit.word == 0 || (*visit.word == 1 && walk_steps(walker, step + 1, step->body, outer));
        else
            fits = walk_pointer(walker, &visit);
    }
    return fits;
}

bool plan_walk(const struct plan *plan, const uint64_t *words, size_t count, visitor *visit, void *state)
{
    struct walker walker = {(uint64_t *)words, (uint64_t *)words + count, visit, state};
    return (!plan->count || walk_steps(&walker, plan->items, plan->count, NULL)) && walker.next == walker.end;
}

bool entry_walk(const struct interface *interface, const struct entry *entry, enum entry_part part, visitor *visit,
                void *state)
{
    if (entry->query >= interface->queries.count)
        return false;
    const struct query *query = &interface->queries.items[entry->query];
    bool answered = entry->status == ENTRY_ANSWERED && query->traits.role == ROLE_QUERY;
    if (part == PART_ANSWER)
        return answered ? plan_walk(&query->answer, entry_answer(entry), entry->answer_words, visit, state)
                        : entry->answer_words == 0;
    return entry->status == ENTRY_UNDESCRIBED ? entry->key_words == 0
                                              : plan_walk(&query->key, entry->words, entry->key_words, visit, state);
}

bool entry_is_well_formed(const struct interface *interface, const struct entry *entry)
{
    return entry->status <= ENTRY_UNDESCRIBED && entry_walk(interface, entry, PART_KEY, NULL, NULL) &&
           entry_walk(interface, entry, PART_ANSWER, NULL, NULL);
}

static void keep_first_named(void *state, const struct visit *visit)
{
    struct visit *found = state;
    if (!found->word && visit->event <= VISIT_BYTES && strcmp(visit->name, found->name) == 0)
        *found = *visit;
}

struct visit entry_find(const struct interface *interface, const struct entry *entry, enum entry_part part,
                        const char *name)
{
    struct visit found = {.name = name};
    entry_walk(interface, entry, part, keep_first_named, &found);
    return found;
}

uint64_t entry_value(const struct interface *interface, const struct entry *entry, enum entry_part part,
                     const char *name)
{
    const uint64_t *word = entry_find(interface, entry, part, name).word;
    return word ? *word : 0;
}

// An odd module is a dynamic method's scope, and an odd object is one that the GC may move. The content of a field can
// be such an object too.
bool visit_is_private(const struct visit *visit)
{
    enum value_kind kind = visit->step->kind;
    if (visit->event == VISIT_BYTES)
        return visit->step->code == STEP_FILL && kind == VALUE_UNSIGNED && visit->size == sizeof(void *) &&
               *visit->bytes & 1 && read_number(visit->bytes, sizeof(void *)) > UINT32_MAX &&
               visit->step->source.from != SOURCE_GC_LAYOUT;
    if (visit->event != VISIT_VALUE)
        return false;
    return kind == VALUE_CONTEXT ? *visit->word == ROOT_CONTEXT
                                 : (kind == VALUE_MODULE || kind == VALUE_OBJECT) && *visit->word & 1;
}

static void note_if_private(void *found, const struct visit *visit)
{
    *(bool *)found |= visit_is_private(visit);
}

bool entry_is_private(const struct interface *interface, const struct entry *entry, enum entry_part part)
{
    bool found = false;
    entry_walk(interface, entry, part, note_if_private, &found);
    return found;
}
