// Finds the answers that an entry implies. They are indexed like recorded ones, so a recorded answer that differs stops
// both from being borrowed.
#include "collections/borrow/internal.h"

#include "jitiface/context/walk.h"

// Metadata tables, which are the high byte of a token.
enum {
    FIELD_DEFINITION = 0x04,
    METHOD_DEFINITION = 0x06,
};

struct implying {
    const struct interface *interface;
    const struct entry *entry;
    entry_list found;
    struct arena *arena;
};

static void imply(struct implying *implying, const struct query *query, uint64_t handle, uint64_t answer)
{
    if (handle && query->plain_answer && query->key.count == 1)
        arena_push(implying->arena, &implying->found,
                   entry_of_words(key_of_words(query->index, &handle, 1), &answer, 1, implying->arena));
}

static uint64_t value_of(const struct implying *implying, enum entry_part part, const char *name)
{
    return entry_value(implying->interface, implying->entry, part, name);
}

// The methods of an array have the flag, and yet are no intrinsics.
static void imply_by_method_flags(struct implying *implying, uint64_t method, uint64_t flags, bool may_be_of_array)
{
    bool flagged = flags & implying->interface->constants.CORINFO_FLG_INTRINSIC;
    if (!flagged || !may_be_of_array)
        imply(implying, implying->interface->known.isIntrinsic, method, flagged);
}

static void imply_by_class_flags(struct implying *implying, uint64_t class, uint64_t flags)
{
    const struct interface *interface = implying->interface;
    imply(implying, interface->known.isValueClass, class, (flags & interface->constants.CORINFO_FLG_VALUECLASS) != 0);
    imply(implying, interface->known.isIntrinsicType, class,
          (flags & interface->constants.CORINFO_FLG_INTRINSIC_TYPE) != 0);
}

static void imply_by_call(struct implying *implying)
{
    const struct interface *interface = implying->interface;
    uint64_t target = value_of(implying, PART_ANSWER, "hMethod"),
             flags = value_of(implying, PART_ANSWER, "methodFlags");
    imply(implying, interface->known.getMethodAttribs, target, flags);
    imply_by_method_flags(implying, target, flags, true);
    // With a constraint, which makes the key longer, the token need not name the target.
    const struct entry *entry = implying->entry;
    if (entry->key_words != interface->known.getCallInfo->key.items[0].body + 4U)
        return;
    uint64_t class = value_of(implying, PART_KEY, "hClass"),
             class_flags = value_of(implying, PART_ANSWER, "classFlags");
    imply_by_method_flags(implying, value_of(implying, PART_KEY, "hMethod"), flags,
                          class_flags & interface->constants.CORINFO_FLG_ARRAY);
    imply(implying, interface->known.getClassAttribs, class, class_flags);
    imply_by_class_flags(implying, class, class_flags);
}

// A token that defines a member names the class that it is in.
static void imply_by_token(struct implying *implying)
{
    const struct known_queries *known = &implying->interface->known;
    uint64_t table = value_of(implying, PART_KEY, "token") >> 24;
    if (table == FIELD_DEFINITION)
        imply(implying, known->getFieldClass, value_of(implying, PART_ANSWER, "hField"),
              value_of(implying, PART_ANSWER, "hClass"));
    else if (table == METHOD_DEFINITION)
        imply(implying, known->getMethodClass, value_of(implying, PART_ANSWER, "hMethod"),
              value_of(implying, PART_ANSWER, "hClass"));
}

// Each instantiation of a class has static fields of its own.
static void imply_by_field(struct implying *implying)
{
    const struct interface *interface = implying->interface;
    if (value_of(implying, PART_ANSWER, "fieldFlags") & interface->constants.CORINFO_FLG_FIELD_STATIC)
        imply(implying, interface->known.getFieldClass, value_of(implying, PART_KEY, "hField"),
              value_of(implying, PART_KEY, "hClass"));
}

entry_list implied_entries(const struct interface *interface, const struct entry *entry, struct arena *arena)
{
    struct implying implying = {interface, entry, .arena = arena};
    bool is_plain = entry->key_words == 1 && entry->answer_words == 1;
    if (entry->status != ENTRY_ANSWERED)
        return implying.found;
    if (entry->query == interface->known.getCallInfo->index)
        imply_by_call(&implying);
    else if (entry->query == interface->known.getFieldInfo->index)
        imply_by_field(&implying);
    else if (entry->query == interface->known.resolveToken->index)
        imply_by_token(&implying);
    else if (entry->query == interface->known.getMethodAttribs->index && is_plain)
        imply_by_method_flags(&implying, entry->words[0], entry->words[1], true);
    else if (entry->query == interface->known.getClassAttribs->index && is_plain)
        imply_by_class_flags(&implying, entry->words[0], entry->words[1]);
    return implying.found;
}

// A request is the method's information and then its flags. getMethodInfo's answer begins with its result, twice.
const struct entry *implied_method_info(const struct interface *interface, const struct context *context,
                                        uint64_t explicit, struct arena *arena)
{
    const uint32_t flags_words = 2;
    const struct entry *request = context->entries[0];
    if (!explicit || request->answer_words <= flags_words)
        return NULL;
    const uint64_t key[] = {context_method(context), true, explicit};
    uint64_t *answer = arena_new(arena, uint64_t, request->answer_words);
    answer[0] = answer[1] = true;
    memcpy(answer + flags_words, entry_answer(request), (request->answer_words - flags_words) * sizeof *answer);
    const struct entry *entry = entry_of_words(key_of_words(interface->known.getMethodInfo->index, key, COUNT_OF(key)),
                                               answer, request->answer_words, arena);
    return entry_is_well_formed(interface, entry) ? entry : NULL;
}
