// Converts between a call's arguments in memory and an entry's words, by the query's plans.
#pragma once

#include "jitiface/context/answers.h"

struct call {
    const struct interface *interface;
    const struct query *query;
    uint64_t *frame;
    const struct answers *earlier; // The compile's answers so far. The length of a GC layout follows from them.
};

// A call's argument, by the name that its line of meaning gives it: ARGUMENT(call, size). The name must be one of
// NAMED_PARAMETERS that the query's hook or rule requires. The bits above a narrow argument hold junk.
#define ARGUMENT(call, name) ((call)->frame[(call)->query->position.name])
#define POINTER_ARGUMENT(call, name) as_pointer(ARGUMENT(call, name))

// Appends the words of one of the query's plans. Fails where an array's length is unknown or past the limit.
bool call_read(const struct call *call, const struct plan *plan, struct buffer *words);

// Fails as `call_read` does. The key's words lie in `scratch`, which this empties first.
static inline bool call_key(const struct call *call, struct buffer *scratch, struct key *key)
{
    const struct query *query = call->query;
    scratch->size = 0;
    if (query->plain_key) {
        uint64_t *words = buffer_extend(scratch, MAX_PLAIN_KEY * sizeof *words);
        for (unsigned i = 0; i < MAX_PLAIN_KEY; i++)
            words[i] = call->frame[1 + i] & query->masks[i];
        scratch->size = query->parameter_count * sizeof *words;
    } else if (!call_read(call, &query->key, scratch)) {
        return false;
    }
    *key = key_of_words(query->index, (const uint64_t *)scratch->bytes, (uint32_t)(scratch->size / sizeof(uint64_t)));
    return true;
}

// Zeroes the structs that the runtime is about to fill in, so that the fields that it leaves alone hold no junk.
void call_clear_outputs(const struct call *call);

// Gives the call the entry's answer. Pointers in it lead into the entry, or into the arena. Fails where the entry does
// not fit the call.
bool call_answer(const struct call *call, const struct entry *entry, struct arena *arena);

// An entry with the key and the answer that the call now holds, or NULL.
struct entry *entry_of_call(const struct call *call, struct arena *arena);
struct entry *entry_of_words(struct key key, const uint64_t *answer, uint32_t answer_words, struct arena *arena);

// The length in bytes of one of the three arrays that come with no count; UINT64_MAX where it cannot be known.
uint64_t length_by_rule(const struct call *call, const struct source *rule, const void *array);

// The room that one item of a PGO schema takes in the data, in bytes.
struct pgo_extent {
    uint64_t size, alignment;
};
struct pgo_extent pgo_extent_of(const struct interface *interface, const void *item);
