// The table of rules for borrowing, and the walks that apply it. A query with no row here is borrowed by its whole key,
// as far as the lifetime in its meaning allows.
#include "collections/borrow/rules.h"

#include "jitiface/context/walk.h"

// ECMA-335, II.23.1.16.
enum {
    ELEMENT_TYPE_VAR = 0x13,
    ELEMENT_TYPE_MVAR = 0x1e,
};

static enum timing between(UNUSED const struct interface *interface, UNUSED const struct entry *entry)
{
    return TIMING_BETWEEN;
}

// The answer for a static at a known address changes once, when the class constructor has run.
static enum timing static_field_timing(const struct interface *interface, const struct entry *entry)
{
    if (!entry_value(interface, entry, PART_ANSWER, "fieldLookup.handle"))
        return TIMING_BETWEEN;
    return entry_value(interface, entry, PART_ANSWER, "fieldFlags") & interface->constants.CORINFO_FLG_FIELD_INITCLASS
               ? TIMING_EARLY
               : TIMING_FINAL;
}

// A method is called through an indirection cell until its final code exists.
static enum timing entry_point_timing(const struct interface *interface, const struct entry *entry)
{
    struct visit access = entry_find(interface, entry, PART_ANSWER, "accessType");
    bool direct = access.word ? *access.word == interface->constants.IAT_VALUE
                              : entry_value(interface, entry, PART_ANSWER, "return") != 0;
    return direct ? TIMING_FINAL : TIMING_EARLY;
}

// The runtime refuses until the class's constructor has run.
static enum timing content_timing(const struct interface *interface, const struct entry *entry)
{
    return entry_value(interface, entry, PART_ANSWER, "return") ? TIMING_FINAL : TIMING_EARLY;
}

static enum timing profile_timing(const struct interface *interface, const struct entry *entry)
{
    return entry_value(interface, entry, PART_ANSWER, "count") ? TIMING_BETWEEN : TIMING_EARLY;
}

#define ORIGIN "tokenContext tokenScope token tokenType caller"
#define INSTANTIATION "classInstCount methInstCount"

static const struct rule rules_by_name[] = {
    {KNOWN(resolveToken), "tokenContext", "pTypeSpec pMethodSpec", false, NULL},
    {KNOWN(getMethodInfo), "context", INSTANTIATION, false, NULL},
    {KNOWN(getMethodSig), "parent", INSTANTIATION, false, NULL},
    // Its answer repeats the token's type.
    {KNOWN(getCallInfo), "tokenContext tokenScope token caller", "needsRuntimeLookup accessAllowed", true, NULL},
    {KNOWN(getCallInfo), "", "", false, NULL},
    {KNOWN(getFieldInfo), ORIGIN " access", "fieldAccessor accessAllowed", true, NULL},
    {KNOWN(getFieldInfo), ORIGIN, "accessAllowed", true, static_field_timing},
    {KNOWN(embedGenericHandle), ORIGIN, "needsRuntimeLookup", false, NULL},
    {KNOWN(canAccessClass), ORIGIN, "return", true, NULL},
    {KNOWN(getFunctionEntryPoint), "access", "", false, entry_point_timing},
    {KNOWN(getHelperFtn), "", "", false, entry_point_timing},
    {KNOWN(getStaticFieldContent), "", "", false, content_timing},
    {KNOWN(getStaticFieldCurrentClass), "", "speculative", false, content_timing},
    {KNOWN(getMethodAttribs), "", "", false, NULL},
    {KNOWN(getTypeLayout), "count", "return", false, NULL},
    // If a process gave one answer for all methods or classes, that answer holds for any other.
    {KNOWN(getPgoInstrumentationResults), "method", "count", false, NULL},
    {KNOWN(getPgoInstrumentationResults), "", "", false, profile_timing},
    {KNOWN(getExactClasses), "base room", "", false, NULL},
    {KNOWN(notifyMethodInfoUsage), "method", "", false, NULL},
};

static const struct rule whole_key = {.leaves_out = "", .unless = ""};
static const struct rule whole_key_between = {.leaves_out = "", .unless = "", .timing = between};

// The bits below these say which rules name the step.
enum role_bit {
    ROLE_ACCESS = 1 << MAX_RULES,
    ROLE_ATTRIBUTES = ROLE_ACCESS << 1,
    ROLE_METHOD = ROLE_ACCESS << 2,
    ROLE_CALL_KIND = ROLE_ACCESS << 3,
    ROLE_CELL = ROLE_ACCESS << 4,
};

// The only value behind a pointer has no name of its own.
static bool names_step(const char *names, const struct step *step)
{
    const char *name = *step->name ? step->name : step[-1].name;
    const char *dot = strrchr(name, '.'), *leaf = dot ? dot + 1 : name;
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] != '\0'))
        if (strlen(leaf) == length && memcmp(names, leaf, length) == 0)
            return true;
    return false;
}

static unsigned special_role(const struct interface *interface, const struct query *query, const struct step *step)
{
    static const struct {
        enum hook hook;
        enum role_bit role;
        const char *name;
    } roles[] = {{HOOK_ATTRIBUTES, ROLE_ATTRIBUTES, "return"},
                 {HOOK_CALL_INFO, ROLE_ATTRIBUTES, "methodFlags"},
                 {HOOK_CALL_INFO, ROLE_METHOD, "hMethod"},
                 {HOOK_CALL_INFO, ROLE_CALL_KIND, "kind"},
                 {HOOK_CALL_INFO, ROLE_CELL, "stubLookup.constLookup.handle"}};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (roles[i].hook == query->traits.hook && strcmp(roles[i].name, step->name) == 0)
            return roles[i].role;
    return names_step(query == interface->known.canAccessClass ? "return" : "accessAllowed", step) ? ROLE_ACCESS : 0;
}

static uint16_t *roles_of(const struct interface *interface, const struct query_rules *rules, enum entry_part part,
                          struct arena *arena)
{
    const struct plan *plan = part == PART_KEY ? &rules->query->key : &rules->query->answer;
    uint16_t *roles = arena_new(arena, uint16_t, plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        unsigned role = part == PART_ANSWER ? special_role(interface, rules->query, &plan->items[i]) : 0;
        for (unsigned rule = 0; rule < rules->count; rule++) {
            const char *names = part == PART_KEY ? rules->items[rule]->leaves_out : rules->items[rule]->unless;
            role |= (unsigned)names_step(names, &plan->items[i]) << rule;
        }
        roles[i] = (uint16_t)role;
    }
    return roles;
}

static void choose_rules(const struct interface *interface, struct query_rules *rules)
{
    const struct traits *traits = &rules->query->traits;
    if (traits->role != ROLE_QUERY || traits->acts)
        return;
    for (size_t i = 0; i < COUNT_OF(rules_by_name); i++)
        if (known_query(interface, rules_by_name[i].query) == rules->query)
            rules->items[rules->count++] = &rules_by_name[i];
    if (traits->lifetime == LIFETIME_PROCESS)
        rules->items[rules->count++] = &whole_key;
    else if (traits->lifetime == LIFETIME_VOLATILE && !rules->count)
        rules->items[rules->count++] = &whole_key_between;
}

const struct query_rules *rules_prepare(const struct interface *interface, struct arena *arena)
{
    struct query_rules *all = arena_new(arena, struct query_rules, interface->queries.count);
    for (size_t i = 0; i < interface->queries.count; i++) {
        all[i].query = &interface->queries.items[i];
        choose_rules(interface, &all[i]);
        all[i].key_roles = roles_of(interface, &all[i], PART_KEY, arena);
        all[i].answer_roles = roles_of(interface, &all[i], PART_ANSWER, arena);
    }
    return all;
}

struct answer_reader {
    const struct interface *interface;
    const struct query_rules *rules;
    struct entry_traits traits;
    bool calls_stub;
};

// Any byte that could be a type variable counts as one.
static bool is_set(const struct visit *visit)
{
    if (visit->event != VISIT_BYTES)
        return visit->event == VISIT_VALUE && *visit->word;
    return memchr(visit->bytes, ELEMENT_TYPE_VAR, visit->size) || memchr(visit->bytes, ELEMENT_TYPE_MVAR, visit->size);
}

static void read_word(void *state, const struct visit *visit)
{
    struct answer_reader *reader = state;
    struct entry_traits *traits = &reader->traits;
    unsigned role = reader->rules->answer_roles[visit->step - reader->rules->query->answer.items];
    traits->is_private |= visit_is_private(visit);
    if (role && is_set(visit)) {
        traits->unfit_rules |= role % ROLE_ACCESS;
        traits->denies_access |= (role & ROLE_ACCESS) != 0;
    }
    if (role & ROLE_ATTRIBUTES)
        traits->attributes = visit->word;
    else if (role & ROLE_METHOD)
        traits->method = *visit->word;
    else if (role & ROLE_CALL_KIND)
        reader->calls_stub = *visit->word == reader->interface->constants.CORINFO_VIRTUALCALL_STUB;
    else if (role & ROLE_CELL && reader->calls_stub)
        traits->cell = visit->word;
}

struct entry_traits entry_traits_of(const struct interface *interface, const struct query_rules *rules,
                                    const struct entry *entry)
{
    struct answer_reader reader = {.interface = interface, .rules = rules};
    if (rules->query->traits.hook == HOOK_ATTRIBUTES && entry->key_words)
        reader.traits.method = entry->words[0];
    reader.traits.is_private = entry_is_private(interface, entry, PART_KEY);
    entry_walk(interface, entry, PART_ANSWER, read_word, &reader);
    return reader.traits;
}

struct blanking {
    const struct query_rules *rules;
    unsigned rule;
};

static void blank_word(void *state, const struct visit *visit)
{
    const struct blanking *blanking = state;
    unsigned role = blanking->rules->key_roles[visit->step - blanking->rules->query->key.items];
    if (visit->event == VISIT_VALUE && role >> blanking->rule & 1)
        *visit->word = 0;
}

struct hash reduced_key(const struct query_rules *rules, unsigned rule, struct key key, struct buffer *scratch)
{
    scratch->size = 0;
    uint64_t *words = buffer_extend(scratch, (1 + key.count) * sizeof *words);
    words[0] = key.query * MAX_RULES + rule;
    copy_bytes(words + 1, key.words, key.count * sizeof *words);
    if (*rules->items[rule]->leaves_out)
        plan_walk(&rules->query->key, words + 1, key.count, blank_word, &(struct blanking){rules, rule});
    return hash_bytes(words, scratch->size);
}

uint64_t explicit_context(const struct context *context)
{
    const struct interface *interface = context->process->interface;
    uint64_t method = context_method(context);
    if (entry_value(interface, context->entries[0], PART_ANSWER, "args.sigInst.methInstCount"))
        return method;
    struct key key = key_of_words(interface->known.getMethodClass->index, &method, 1);
    for (uint32_t i = 0; i < context->count; i++)
        if (entry_has_key(context->entries[i], key) && context->entries[i]->answer_words == 1)
            return *entry_answer(context->entries[i]) | 1;
    return 0;
}

struct substitution {
    const struct entry *original;
    struct entry *copy;
    uint64_t explicit;
    struct arena *arena;
};

static void substitute_word(void *state, const struct visit *visit)
{
    struct substitution *substitution = state;
    if (visit->event != VISIT_VALUE || visit->step->kind != VALUE_CONTEXT || *visit->word != ROOT_CONTEXT)
        return;
    substitution->copy =
        substitution->copy ? substitution->copy : entry_copy(substitution->original, substitution->arena);
    substitution->copy->words[visit->word - substitution->original->words] = substitution->explicit;
}

const struct entry *with_explicit_context(const struct query_rules *rules, const struct entry *entry, uint64_t explicit,
                                          struct arena *arena)
{
    struct substitution substitution = {entry, NULL, explicit, arena};
    if (explicit)
        plan_walk(&rules->query->key, entry->words, entry->key_words, substitute_word, &substitution);
    if (substitution.copy)
        entry_rehash(substitution.copy);
    return substitution.copy ? substitution.copy : entry;
}

// The recorder adds this answer to the context of a collectible method.
static bool shows_collectible_class(const struct query *type_pointer, const struct entry *entry)
{
    return entry->query == type_pointer->index && entry->answer_words == 1 && !*entry_answer(entry);
}

bool context_is_collectible(const struct context *context)
{
    const struct interface *interface = context->process->interface;
    for (uint32_t i = 0; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        bool has_scope = i == 0 || entry->query == interface->known.getMethodInfo->index;
        if (has_scope ? entry_value(interface, entry, PART_ANSWER, "scope") & 1
                      : shows_collectible_class(interface->known.getRuntimeTypePointer, entry))
            return true;
    }
    return false;
}
