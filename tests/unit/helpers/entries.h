// Compares entries.
#pragma once

#include "jitiface/context/entry.h"

static inline bool entries_answer_alike(const struct entry *a, const struct entry *b)
{
    return a->status == b->status && a->answer_words == b->answer_words &&
           same_bytes(entry_answer(a), entry_answer(b), a->answer_words * sizeof(uint64_t));
}
