// Finds names for handles. A context holds only the names that its JIT asked for, so a name is put together from
// whichever parts there are.
#include "collections/tools/dump.h"

#include "jitiface/context/walk.h"
#include "support/escape.h"

enum {
    MAX_TYPE_DEPTH = 4,
    MAX_TYPE_ARGUMENTS = 8,
};

enum fact {
    FACT_NONE,
    FACT_NAME,
    FACT_SHORT_NAME, // Without its namespace.
    FACT_OWNER,
    FACT_ARGUMENT,
};

// The first word of each key is the handle.
static const struct {
    size_t query;
    enum fact fact;
} sources[] = {
    {KNOWN(printClassName), FACT_NAME},
    {KNOWN(printMethodName), FACT_NAME},
    {KNOWN(printFieldName), FACT_NAME},
    {KNOWN(getClassNameFromMetadata), FACT_SHORT_NAME},
    {KNOWN(getMethodNameFromMetadata), FACT_SHORT_NAME},
    {KNOWN(getMethodClass), FACT_OWNER},
    {KNOWN(getFieldClass), FACT_OWNER},
    {KNOWN(getTypeInstantiationArgument), FACT_ARGUMENT},
};

static uint64_t argument_key(uint64_t class, uint64_t index)
{
    return class * MAX_TYPE_ARGUMENTS + index;
}

static void learn(struct handle_names *names, const struct interface *interface, const struct entry *entry,
                  enum fact fact)
{
    uint64_t handle = entry->words[0];
    if (fact == FACT_NAME || fact == FACT_SHORT_NAME) {
        struct visit text = entry_find(interface, entry, PART_ANSWER, fact == FACT_NAME ? "buffer" : "return");
        if (text.size && entry_is_well_formed(interface, entry))
            map_add(&names->names, handle, as_word(text.bytes));
    } else if (fact == FACT_OWNER) {
        map_add(&names->owners, handle, entry_answer(entry)[0]);
    } else if (entry->key_words == 2 && entry->words[1] < MAX_TYPE_ARGUMENTS) {
        map_add(&names->arguments, argument_key(handle, entry->words[1]), entry_answer(entry)[0]);
    }
}

void handle_names_learn(struct handle_names *names, const struct interface *interface,
                        const struct entry *const *entries, size_t count)
{
    LOCAL_ARENA(arena);
    uint8_t *facts = arena_new(&arena, uint8_t, interface->queries.count);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const struct query *query = known_query(interface, sources[i].query);
        if (!query->problem)
            facts[query->index] = sources[i].fact;
    }
    VECTOR(const struct entry *) last_resorts = {0};
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = entries[i];
        enum fact fact = entry->key_words && entry->answer_words ? facts[entry->query] : FACT_NONE;
        if (fact == FACT_SHORT_NAME)
            arena_push(&arena, &last_resorts, entry);
        else if (fact != FACT_NONE)
            learn(names, interface, entry, fact);
    }
    vector_each (entry, &last_resorts)
        learn(names, interface, *entry, FACT_SHORT_NAME);
}

static void append_part(const struct handle_names *names, uint64_t handle, unsigned depth, struct buffer *out)
{
    const char *name = as_pointer(map_get(&names->names, handle));
    escape_line(out, name ? name : "?");
    uint64_t count = 0;
    for (uint64_t argument; depth < MAX_TYPE_DEPTH && count < MAX_TYPE_ARGUMENTS &&
                            (argument = map_get(&names->arguments, argument_key(handle, count)));) {
        buffer_byte(out, count++ ? ',' : '[');
        append_part(names, argument, depth + 1, out);
    }
    buffer_text(out, count ? "]" : "");
}

bool handle_names_append(const struct handle_names *names, uint64_t handle, struct buffer *out)
{
    if (!map_get(&names->names, handle))
        return false;
    uint64_t owner = map_get(&names->owners, handle);
    if (owner && map_get(&names->names, owner)) {
        append_part(names, owner, 0, out);
        buffer_byte(out, ':');
    }
    append_part(names, handle, 0, out);
    return true;
}

void handle_names_free(struct handle_names *names)
{
    map_free(&names->names);
    map_free(&names->owners);
    map_free(&names->arguments);
}
